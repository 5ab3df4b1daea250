// Jolt's modify-overwrite, modify-default and modify-define: they compute values in place.
import { suggest } from '../../../common/nearest.ts';
import { tryJson } from '../json/parse.ts';
import { copyJson, isContainer, type Json } from '../json/value.ts';
import { alternatives, byPrecedence, firstMatch, specKey } from './keys.ts';
import { MODIFY_FUNCTIONS } from './modify-functions.ts';
import type { Transform } from './reshape.ts';
import {
  badSpec,
  below,
  keysOf,
  type Lookup,
  member,
  setMember,
  specObject,
  splitAt,
  type Trail,
  valueReference,
} from './trail.ts';

/** Overwrite, write over null, or write only what is missing. A key may start with one, to differ from its spec. */
type Manner = '+' | '~' | '_';

const mayWrite = (manner: Manner, present: Json | undefined): boolean =>
  manner === '+' || present === undefined || (manner === '~' && present === null);

function compileArgument(written: string): Lookup<Json> {
  const text = written.trim();
  if (text.startsWith('@')) return valueReference(text);
  const value = /^'.*'$/s.test(text) ? text.slice(1, -1) : (tryJson(text) ?? text);
  return () => value;
}

function compileValue(spec: Json): Lookup<Json> {
  if (typeof spec !== 'string' || !/^[=@^]/.test(spec)) return () => spec;
  if (spec.startsWith('@')) return valueReference(spec);
  // NiFi gives a spec no context for `^` to read.
  if (spec.startsWith('^')) return () => undefined;
  const [, name = '', list] = /^=(\w+)\s*(?:\((.*)\))?\s*$/s.exec(spec) ?? badSpec(`has the malformed call ${spec}`);
  const work =
    MODIFY_FUNCTIONS.get(name) ??
    badSpec(`calls the unknown function "${name}"`, suggest(name, MODIFY_FUNCTIONS.keys()));
  const args = list?.trim() ? splitAt(list, ',').map(compileArgument) : [valueReference('@')];
  return (trail) => {
    const values = args.map((read) => read(trail));
    return work(values.length === 1 && values[0] === undefined ? [] : values.map((value) => value ?? null));
  };
}

/** Gives the new value of the trail's last key, or undefined to leave it. */
function compileRule(spec: Json, manner: Manner): Lookup<Json> {
  if (spec instanceof Map && spec.size > 0) {
    const apply = compileBranch(spec, manner);
    const isList = [...spec.keys()].some((key) => /^\[\d+\]/.test(key));
    const makesKeys = [...spec.keys()].some((key) => !/[*&]|\?$/.test(key));
    return (trail) => {
      if (trail.value == null && makesKeys && mayWrite(manner, trail.value)) trail.value = isList ? [] : new Map();
      apply(trail);
      return trail.value;
    };
  }
  // Of a list, the first that gives a value.
  const choices = (Array.isArray(spec) && spec.length > 0 ? spec : [spec]).map(compileValue);
  return (trail) => {
    for (const read of mayWrite(manner, trail.value) ? choices : []) {
      const value = read(trail);
      if (value !== undefined) return copyJson(value);
    }
    return undefined;
  };
}

function compileBranch(spec: Json | undefined, manner: Manner): (trail: Trail) => void {
  const rules = alternatives(specObject(spec))
    .map(([written, value]) => {
      const [, own, name = '', optional] = /^([+~_](?=.))?(.*?)((?<!\\)\?)?$/s.exec(written) ?? [];
      return {
        key: specKey(name.replace(/^\[(\d+|\*)\]$/, '$1')),
        optional,
        compute: compileRule(value, (own as Manner) ?? manner),
      };
    })
    .sort(byPrecedence);
  const literals = new Set(rules.flatMap(({ key }) => key.literal ?? []));
  return (trail) => {
    const container = trail.value;
    if (!isContainer(container)) return;
    for (const key of [...literals, ...keysOf(container).filter((each) => !literals.has(each))]) {
      const [rule, captures = []] = firstMatch(rules, key, trail) ?? [];
      const present = member(container, key);
      const value =
        rule?.optional && present === undefined ? undefined : rule?.compute(below(trail, captures, present));
      if (value !== undefined) setMember(container, key, value);
    }
  };
}

export function modify(spec: Json | undefined, manner: Manner): Transform {
  const apply = compileBranch(spec, manner);
  return (input) => {
    // Jolt holds the document under a key of its own, which specs reach by climbing one level more.
    apply(below(below(undefined, ['root'], new Map([['root', input]])), ['root'], input));
    return input;
  };
}
