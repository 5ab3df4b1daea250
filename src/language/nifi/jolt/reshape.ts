// Jolt's default, remove, cardinality and sort. The first three change their input in place.
import { copyJson, type Json, removeAll, rootOf } from '../json/value.ts';
import { alternatives, byPrecedence, firstMatch, specKey } from './keys.ts';
import { badSpec, below, keysOf, member, setMember, specObject } from './trail.ts';

export type Transform = (input: Json) => Json;

/** These operations have no `&`. */
const NO_TRAIL = below(undefined, [], null);

export function defaults(spec: Json | undefined): Transform {
  const rules = [...specObject(spec)]
    .map(([written, value]) => {
      const name = written.replace(/\[\]$/, '');
      const names = name.split('|');
      const rank = name === '*' ? Infinity : names.length;
      return {
        names,
        rank,
        value,
        isList: name !== written,
        inner: value instanceof Map ? defaults(value) : undefined,
      };
    })
    .sort((left, right) => left.rank - right.rank || 0);
  return (given) => {
    const input = given ?? new Map();
    for (const { names, rank, value, isList, inner } of rules) {
      const keys = rank === 1 ? names : keysOf(input).filter((key) => rank === Infinity || names.includes(key));
      for (const key of keys) {
        const present = member(input, key) ?? null;
        if (inner) setMember(input, key, inner(present ?? (isList ? [] : null)));
        else if (present === null) setMember(input, key, copyJson(value));
      }
    }
    return input;
  };
}

export function remove(spec: Json | undefined): Transform {
  const rules = alternatives(specObject(spec)).map(([key, value]) => {
    if (value !== '' && !(value instanceof Map))
      badSpec(`gives "${key}" a value`, 'To remove a key, write "" as its value.');
    return { key: specKey(key), inner: value === '' ? undefined : remove(value) };
  });
  return (input) => {
    const parent = rootOf(input);
    const doomed = keysOf(input).filter((key) => {
      const matching = rules.filter((rule) => rule.key.match(key, NO_TRAIL));
      for (const { inner } of matching) inner?.(member(input, key) ?? null);
      return matching.some(({ inner }) => !inner);
    });
    removeAll(doomed.map((key) => ({ parent, key: Array.isArray(input) ? Number(key) : key, value: null })));
    return input;
  };
}

export function cardinality(spec: Json | undefined): Transform {
  if (spec === 'ONE') return (input) => (Array.isArray(input) ? (input[0] ?? null) : input);
  if (spec === 'MANY') return (input) => (Array.isArray(input) ? input : input === null ? [] : [input]);
  if (!(spec instanceof Map)) return badSpec('has a cardinality other than "ONE" or "MANY"');
  const own = spec.has('@') ? cardinality(spec.get('@')) : undefined;
  const rules = alternatives(spec)
    .filter(([key]) => key !== '@')
    .map(([key, value]) => ({ key: specKey(key), inner: cardinality(value) }))
    .sort(byPrecedence);
  return (given) => {
    const input = own ? own(given) : given;
    for (const key of keysOf(input)) {
      const [rule] = firstMatch(rules, key, NO_TRAIL) ?? [];
      if (rule) setMember(input, key, rule.inner(member(input, key) ?? null));
    }
    return input;
  };
}

/** Keys that start with `~` come first. */
export function sorted(input: Json): Json {
  if (Array.isArray(input)) return input.map(sorted);
  if (!(input instanceof Map)) return input;
  const keys = [...input.keys()]
    .sort()
    .sort((left, right) => Number(right.startsWith('~')) - Number(left.startsWith('~')));
  return new Map(keys.map((key) => [key, sorted(input.get(key) ?? null)]));
}
