// RecordPath, compiled to closures. A record is a JSON object.
import { suggest } from '../../../common/nearest.ts';
import { quoted, remembering } from '../../expression/limits.ts';
import { COMPARISONS, compareJson } from '../json/numbers.ts';
import { parseJson } from '../json/parse.ts';
import { isContainer, type Json } from '../json/value.ts';
import { checkArguments, PropertyError, parsed } from '../syntax.ts';
import { type Field, fieldOf, memberOf } from './field.ts';
import { pathFunctions, type Zoned } from './functions.ts';
import { parse } from './record-path.generated.js';

export { type Field, setField } from './field.ts';

interface Call {
  name: string;
  args: Tree[];
  offset: number;
}

type Tree =
  | { kind: 'literal'; json: string }
  | { kind: 'comparison'; left: Tree; operator: string; right: Tree }
  | { kind: 'path'; start: 'root' | 'here' | Call; steps: Step[] };

type Step =
  | { kind: 'self' | 'parent' | 'all' }
  | { kind: 'child'; name: string }
  | { kind: 'descendants'; name: string | null }
  | { kind: 'keys'; names: string[] }
  | { kind: 'ranges'; ranges: [number, number][] }
  | { kind: 'filter'; test: Tree };

interface Scope {
  root: Field;
  host: Zoned;
}

type Select = (here: Field, scope: Scope) => Field[];

export interface RecordPath {
  /** The field's name, if the path is just `/name`. */
  topField: string | undefined;
  /** `here` is what `.` means: by default the record. */
  select(record: Json, host: Zoned, here?: Field): Field[];
}

function members(field: Field): Field[] {
  if (!isContainer(field.value)) return [];
  return Array.from<[string | number, Json], Field>(field.value.entries(), ([key, value]) =>
    memberOf(field, key, value),
  );
}

function child(field: Field, name: string): Field[] {
  const { value } = field;
  return value === null || value instanceof Map ? [memberOf(field, name, value?.get(name))] : [];
}

function descendants(field: Field, name: string | null, found: Field[]): Field[] {
  for (const member of members(field)) {
    if (name === null ? typeof member.key === 'string' : member.key === name) found.push(member);
    descendants(member, name, found);
  }
  return found;
}

function range(field: Field, bounds: [number, number]): Field[] {
  const list = field.value;
  if (!Array.isArray(list)) return [];
  const [from = 0, to = 0] = bounds.map((index) => (index < 0 ? index + list.length : index));
  const start = Math.max(from, 0);
  return list.slice(start, Math.max(to + 1, 0)).map((value, index) => memberOf(field, start + index, value));
}

function compileStep(step: Step): Select {
  switch (step.kind) {
    case 'self':
      return (field) => [field];
    case 'parent':
      return ({ parent }) => (parent ? [parent] : []);
    case 'all':
      return members;
    case 'child':
      return (field) => child(field, step.name);
    case 'keys':
      return (field) => step.names.flatMap((name) => child(field, name));
    case 'descendants':
      return (field) => descendants(field, step.name, []);
    case 'ranges':
      return (field) => step.ranges.flatMap((bounds) => range(field, bounds));
    case 'filter': {
      const test = compile(step.test);
      return (field, scope) => (test(field, scope).some(({ value }) => value === true) ? [field] : []);
    }
  }
}

/** `anchored(anchor, path)` reads the path as if each record at the anchor were the root. */
function anchored(anchor: Select, path: Select): Select {
  return (here, scope) =>
    anchor(here, scope)
      .flatMap((field) => (Array.isArray(field.value) ? members(field) : [field]))
      .flatMap((root) => path(root, { root, host: scope.host }));
}

function compileCall(call: Call): Select {
  const { name, offset } = call;
  const declared = pathFunctions.get(name);
  if (!declared && name !== 'anchored')
    throw new PropertyError(
      offset,
      `RecordPath has no function "${name}".`,
      suggest(name, [...pathFunctions.keys(), 'anchored']),
    );
  checkArguments(declared?.signature ?? 'anchored(anchor, path)', call);
  const args = call.args.map(compile);
  const [subject, ...others] = args as [Select, ...Select[]];
  if (!declared) return anchored(subject, others[0] as Select);
  if ('all' in declared) return (here, scope) => [fieldOf(declared.all(args.map((read) => read(here, scope))), name)];
  return (here, scope) => {
    const given = others.map((read) => read(here, scope)[0]?.value ?? null);
    return subject(here, scope).map((field) => fieldOf(declared.each(field, given, scope.host), field.name));
  };
}

function compile(tree: Tree): Select {
  if (tree.kind === 'literal') {
    const value = parseJson(tree.json);
    return () => [fieldOf(value)];
  }
  if (tree.kind === 'comparison') {
    const [left, right] = [compile(tree.left), compile(tree.right)];
    const holds = COMPARISONS[tree.operator] as (order: number) => boolean;
    const plain = (value: Json): Json => (typeof value === 'boolean' ? String(value) : value);
    return (here, scope) => {
      const other = plain(right(here, scope)[0]?.value ?? null);
      return [fieldOf(left(here, scope).some(({ value }) => holds(compareJson(plain(value), other))))];
    };
  }
  const { start } = tree;
  const first: Select =
    start === 'root' ? (_, { root }) => [root] : start === 'here' ? (here) => [here] : compileCall(start);
  const steps = tree.steps.map(compileStep);
  return (here, scope) => {
    let fields = first(here, scope);
    for (const step of steps)
      fields = fields.length === 1 ? step(fields[0] as Field, scope) : fields.flatMap((field) => step(field, scope));
    return fields;
  };
}

/** Throws a Failure for a bad path. */
export const recordPath = remembering((text): RecordPath => {
  const tree = parsed<Tree>(
    parse,
    text,
    `The RecordPath ${quoted(text)}`,
    'A path looks like /address/city or /orders[*][./total > 10].',
  );
  const select = compile(tree);
  const [only, more] = tree.kind === 'path' && tree.start === 'root' ? tree.steps : [];
  return {
    topField: only?.kind === 'child' && !more ? only.name : undefined,
    select(record, host, here) {
      const root = fieldOf(record, 'root');
      return select(here ?? root, { root, host });
    },
  };
});
