// JSONPath, compiled to closures.
import { Failure } from '../../../common/failure.ts';
import { suggest } from '../../../common/nearest.ts';
import { quoted, remembering } from '../../expression/limits.ts';
import { javaPattern } from '../java/pattern.ts';
import { parsed } from '../syntax.ts';
import { parseJson } from './parse.ts';
import { parse } from './path.generated.js';
import { PATH_FUNCTIONS, RELATIONS } from './path-operations.ts';
import {
  childrenOf,
  descendantsOf,
  elementsAt,
  isContainer,
  type Json,
  type Place,
  rootOf,
  textOfJson,
} from './value.ts';

interface PathTree {
  kind: 'path';
  steps: Step[];
  call: { name: string; args: Operand[] } | null;
  isRelative?: boolean;
}

type Operand = PathTree | { kind: 'literal'; json: string };

type Step =
  | { kind: 'all' | 'descend' }
  | { kind: 'names'; names: string[] }
  | { kind: 'indexes'; indexes: number[] }
  | { kind: 'slice'; from: number | null; to: number | null }
  | { kind: 'filter'; test: Test };

type Test =
  | { kind: 'either' | 'both'; tests: Test[] }
  | { kind: 'not'; test: Test }
  | { kind: 'exists'; left: Operand }
  | { kind: 'pattern'; left: Operand; pattern: string; flags: string }
  | { kind: 'relation'; left: Operand; operator: string; right: Operand };

export interface JsonPath {
  /** Whether it selects the outermost array, or each of its elements. */
  isOutermost: boolean;
  places(document: Json): Place[];
  /** Undefined if the path is missing. A path with a wildcard, a filter or a slice gives an array. */
  read(document: Json): Json | undefined;
}

type Reader<Result> = (current: Json, root: Json) => Result;

function compileTest(test: Test): Reader<boolean> {
  if (test.kind === 'not') {
    const holds = compileTest(test.test);
    return (current, root) => !holds(current, root);
  }
  if ('tests' in test) {
    const tests = test.tests.map(compileTest);
    return (current, root) => tests[test.kind === 'both' ? 'every' : 'some']((holds) => holds(current, root));
  }
  const left = compileOperand(test.left);
  if (test.kind === 'exists') {
    const isList = test.left.kind === 'path' && !test.left.steps.every(isDefinite);
    return (current, root) => {
      const value = left(current, root);
      return isList && Array.isArray(value) ? value.length > 0 : value !== undefined;
    };
  }
  if (test.kind === 'pattern') {
    const pattern = javaPattern(test.pattern, test.flags);
    return (current, root) =>
      [left(current, root)]
        .flat()
        .some((value) => value != null && !isContainer(value) && pattern.matches(textOfJson(value) ?? ''));
  }
  const right = compileOperand(test.right);
  const relation = RELATIONS[test.operator] as (typeof RELATIONS)[string];
  return (current, root) => relation(left(current, root), right(current, root));
}

function compileStep(step: Step, isAfterDescent: boolean): (place: Place, root: Json) => Place[] {
  switch (step.kind) {
    case 'all':
      return childrenOf;
    case 'descend':
      return (place) => descendantsOf(place);
    case 'indexes':
      return (place) => elementsAt(place, step.indexes);
    case 'slice':
      return (place) =>
        Array.isArray(place.value) ? childrenOf(place).slice(step.from ?? 0, step.to ?? undefined) : [];
    case 'names':
      return (parent) => {
        const found: Place[] = [];
        for (const key of step.names) {
          const value = parent.value instanceof Map ? parent.value.get(key) : undefined;
          if (value !== undefined) found.push({ value, key, parent });
        }
        return found;
      };
    case 'filter': {
      const holds = compileTest(step.test);
      // A filter tests an array's elements, but an object itself.
      return (place, root) => {
        if (Array.isArray(place.value))
          return childrenOf(place).filter(
            ({ value }) => !(isAfterDescent && value instanceof Map) && holds(value, root),
          );
        return place.value instanceof Map && holds(place.value, root) ? [place] : [];
      };
    }
  }
}

const MOST_PLACES = 10_000_000;

function compileSteps(steps: Step[]): Reader<Place[]> {
  const selectors = steps.map((step, index) => compileStep(step, steps[index - 1]?.kind === 'descend'));
  return (current, root) => {
    let places = [rootOf(current)];
    for (const select of selectors) {
      const next: Place[] = [];
      for (const place of places) {
        for (const found of select(place, root)) next.push(found);
        if (next.length > MOST_PLACES)
          throw new Failure('The JSONPath finds more than 10,000,000 values.', 'Make it narrower.');
      }
      places = next;
    }
    return places;
  };
}

function isDefinite(step: Step): boolean {
  return (step.kind === 'names' && step.names.length === 1) || (step.kind === 'indexes' && step.indexes.length === 1);
}

function compileValues(steps: Step[]): Reader<Json | undefined> {
  const last = steps.at(-1);
  // Several names at the end give one object that holds them.
  const picked = last?.kind === 'names' && last.names.length > 1 ? last : undefined;
  const leading = picked ? steps.slice(0, -1) : steps;
  const select = compileSteps(leading);
  const pick = picked && compileStep(picked, false);
  const firstOpen = leading.findIndex((step) => !isDefinite(step));
  const stem = compileSteps(leading.slice(0, Math.max(firstOpen, 0)));
  return (current, root) => {
    const places = select(current, root);
    const values = pick
      ? places
          .map((place) => new Map(pick(place, root).map(({ key, value }) => [String(key), value])))
          .filter(({ size }) => size > 0)
      : places.map(({ value }) => value);
    if (firstOpen < 0) return values[0];
    return values.length > 0 || stem(current, root).length > 0 ? values : undefined;
  };
}

function compileOperand(operand: Operand): Reader<Json | undefined> {
  if (operand.kind === 'literal') {
    const value = parseJson(operand.json);
    return () => value;
  }
  const { steps, call, isRelative } = operand;
  const values = compileValues(steps);
  const read: Reader<Json | undefined> = (current, root) => values(isRelative ? current : root, root);
  if (!call) return read;
  const work = PATH_FUNCTIONS.get(call.name);
  if (!work) throw new Failure(`JSONPath has no function "${call.name}".`, suggest(call.name, PATH_FUNCTIONS.keys()));
  const args = call.args.map(compileOperand);
  // As in Jayway, a function after a wildcard or a filter works on each match, and after `..` on them all.
  const isEach = !steps.every(isDefinite) && !steps.some(({ kind }) => kind === 'descend');
  return (current, root) => {
    const value = read(current, root);
    const given = args.map((each) => each(current, root) ?? null);
    if (isEach && Array.isArray(value)) return value.map((item) => work(item, given) ?? null);
    return value === undefined ? undefined : work(value, given);
  };
}

export const jsonPath = remembering((text): JsonPath => {
  const tree = parsed<PathTree>(
    parse,
    text,
    `The JSONPath ${quoted(text)}`,
    "A path looks like $.orders[0].id or $['first name'].",
  );
  const select = compileSteps(tree.steps);
  const read = compileOperand(tree);
  return {
    isOutermost: !tree.call && tree.steps.length < 2 && tree.steps.every(({ kind }) => kind === 'all'),
    places: (document) => select(document, document),
    read: (document) => read(document, document),
  };
});
