// Jolt's shift: copies values of the input to paths of a new document.
import { copyJson, isContainer, type Json, textOfJson } from '../json/value.ts';
import { alternatives, byPrecedence, firstMatch, specKey } from './keys.ts';
import {
  badSpec,
  below,
  keysOf,
  keyTemplate,
  member,
  type PathStep,
  pathSteps,
  setMember,
  specObject,
  type Trail,
  unescaped,
  valueReference,
} from './trail.ts';

/** The output is the one element of `holder`. */
type Apply = (trail: Trail, data: Json, holder: Json[]) => void;

function write(steps: PathStep[], trail: Trail, data: Json, holder: Json[]): void {
  const keys = steps.map(({ key }) => key(trail));
  if (keys.some((key, index) => key === undefined || (steps[index]?.isIndex && !/^\d*$/.test(key)))) return;
  let container: Json = holder;
  let key = '0';
  for (const [index, { isIndex }] of steps.entries()) {
    const next: Json = member(container, key) ?? (isIndex ? [] : new Map());
    if (isIndex ? !Array.isArray(next) : !(next instanceof Map)) return;
    setMember(container, key, next);
    container = next;
    key = Array.isArray(next) && keys[index] === '' ? String(next.length) : (keys[index] as string);
  }
  // Several values that reach one place become an array.
  const present = member(container, key) ?? null;
  if (Array.isArray(present)) present.push(copyJson(data));
  else setMember(container, key, present === null ? copyJson(data) : [present, copyJson(data)]);
}

function compileLeaf(spec: Json): Apply {
  const paths = [spec ?? []]
    .flat()
    .map((path) => (typeof path === 'string' ? pathSteps(path) : badSpec('has an output path that is not text')));
  return (trail, data, holder) => {
    for (const steps of paths) write(steps, trail, data, holder);
  };
}

const compileAny = (spec: Json): Apply => (spec instanceof Map ? compileBranch(spec) : compileLeaf(spec));

/** `$` gives a key, `#` a constant and `@` a value. None of them uses up a key of the input. */
function compileSpecial(written: string, spec: Json): Apply {
  const apply = compileAny(spec);
  if (written.startsWith('@')) {
    const read = valueReference(written);
    return (trail, _, holder) => {
      const value = read(trail);
      if (value === undefined && written !== '@') return;
      apply(below(trail, trail.captures, spec instanceof Map ? value : trail.value), value ?? null, holder);
      if (spec instanceof Map) trail.matches++;
    };
  }
  const read = written.startsWith('$') ? keyTemplate(`&${written.slice(1)}`) : () => unescaped(written.slice(1));
  return (trail, _, holder) => {
    const text = read(trail) ?? '';
    apply(below(trail, [text], trail.value), text, holder);
  };
}

function compileBranch(spec: Json): Apply {
  const entries = alternatives(specObject(spec));
  const isSpecial = ([key]: [string, Json]): boolean => /^[@$#]/.test(key);
  const specials = entries.filter(isSpecial).map(([key, value]) => compileSpecial(key, value));
  const rules = entries
    .filter((entry) => !isSpecial(entry))
    .map(([key, value]) => ({ key: specKey(key), apply: compileAny(value) }))
    .sort(byPrecedence);
  const literals = rules.flatMap(({ key }) => key.literal ?? []);
  const byLiteral = new Map(rules.map((rule) => [rule.key.literal, rule]));
  const computed = rules.filter(({ key }) => key.literal === undefined);
  // Jolt follows the spec's order, unless a literal could also match a pattern: then the input's.
  const overlaps = computed.some(({ key }) =>
    literals.some((name) => key.written.includes('&') || key.match(name, below(undefined, [], null))),
  );
  return (trail, data, holder) => {
    for (const special of specials) special(trail, data, holder);
    const visit = (key: string, value: Json | undefined): void => {
      const literal = byLiteral.get(key);
      const [rule, captures] = literal ? [literal, [key]] : (firstMatch(computed, key, trail) ?? []);
      if (!rule || !captures) return;
      rule.apply(below(trail, captures, value), value ?? null, holder);
      trail.matches++;
    };
    // Below a scalar, the keys of the spec are matched against its text.
    if (!isContainer(data)) return data === null ? undefined : visit(textOfJson(data) ?? '', undefined);
    const others = computed.length === 0 ? [] : keysOf(data).filter((key) => overlaps || !byLiteral.has(key));
    for (const key of overlaps ? others : [...literals, ...others]) {
      const value = member(data, key);
      if (value !== undefined) visit(key, value);
    }
  };
}

export function shift(spec: Json | undefined): (input: Json) => Json {
  const apply = compileBranch(specObject(spec));
  return (input) => {
    const holder: Json[] = [null];
    apply(below(undefined, ['root'], input), input, holder);
    return holder[0] ?? null;
  };
}
