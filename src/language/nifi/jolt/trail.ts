// What a Jolt spec can refer to as it walks down its input: the keys it has matched, and the values under them.
import { Failure } from '../../../common/failure.ts';
import { quoted } from '../../expression/limits.ts';
import { isContainer, type Json, type JsonObject, textOfJson } from '../json/value.ts';

export interface Trail {
  /** The key, then what each `*` matched. */
  captures: string[];
  value: Json | undefined;
  /** How many of its children have matched so far. */
  matches: number;
  up: Trail | undefined;
}

export type Lookup<Result> = (trail: Trail) => Result | undefined;

export function below(up: Trail | undefined, captures: string[], value: Json | undefined): Trail {
  return { captures, value, matches: 0, up };
}

export function badSpec(cause: string, fix = "Check it against Jolt's syntax."): never {
  throw new Failure(`The Jolt specification ${cause}.`, fix);
}

export function specObject(spec: Json | undefined): JsonObject {
  return spec instanceof Map ? spec : badSpec('has something else where an object is needed');
}

function climb(trail: Trail, levels: number): Trail {
  let found: Trail | undefined = trail;
  for (let level = 0; found && level < levels; level++) found = found.up;
  return found ?? badSpec(`looks ${levels} levels up, which is above the top of the input`, 'Lower the number.');
}

export function member(container: Json | undefined, key: string): Json | undefined {
  if (container instanceof Map) return container.get(key);
  return Array.isArray(container) && /^\d+$/.test(key) ? container[Number(key)] : undefined;
}

export function keysOf(container: Json | undefined): string[] {
  return isContainer(container) ? Array.from<string | number, string>(container.keys(), String) : [];
}

const LARGEST_GAP = 100_000;

/** An array is filled out with nulls. A key that is no index is ignored there. */
export function setMember(container: Json | undefined, key: string, value: Json): void {
  if (container instanceof Map) container.set(key, value);
  if (!Array.isArray(container) || !/^\d+$/.test(key)) return;
  if (Number(key) > container.length + LARGEST_GAP)
    badSpec(`writes to index ${key}, more than 100,000 past the array's end`, 'Use it as a key.');
  while (container.length < Number(key)) container.push(null);
  container[Number(key)] = value;
}

export const unescaped = (text: string): string => text.replace(/\\(.)/gs, '$1');

/** Splits at a mark that is neither escaped, nor in brackets, nor in a function's quotes. */
export function splitAt(text: string, mark: string): string[] {
  const pieces = [''];
  let depth = 0;
  for (const [token] of text.matchAll(mark === ',' ? /'[^']*'|\\.|./gs : /\\.|./gs)) {
    depth += Number('(['.includes(token)) - Number(')]'.includes(token));
    if (token === mark && depth === 0) pieces.push('');
    else pieces[pieces.length - 1] += token;
  }
  return pieces;
}

/** Text in which `&`, `&1` and `&(1,2)` stand for matched keys. */
export function keyTemplate(text: string): Lookup<string> {
  const pieces = Array.from(
    text.matchAll(/&(?:(\d+)|\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?|(?:\\.?|[^&\\])+/gs),
    ([token, bare, levels = bare, capture = 0]) => {
      if (!token.startsWith('&')) return unescaped(token);
      return (trail: Trail) =>
        climb(trail, Number(levels ?? 0)).captures[Number(capture)] ??
        badSpec(`has ${token}, but that key has no such "*"`);
    },
  );
  return (trail) => pieces.reduce<string>((key, piece) => key + (typeof piece === 'string' ? piece : piece(trail)), '');
}

/** `@`, `@name`, `@1` or `@(1,a.b[0])`: a value of the input. */
export function valueReference(text: string): Lookup<Json> {
  const inner = text.startsWith('@(')
    ? (/^@\((.*)\)$/s.exec(text)?.[1] ?? badSpec(`does not close ${quoted(text)}`))
    : text.slice(1);
  const [, levels = 0, path = inner] = /^(\d+)\s*(?:,\s*|$)(.*)/s.exec(inner) ?? [];
  const steps = pathSteps(path);
  return (trail) =>
    steps.reduce<Json | undefined>(
      (value, { key }) => {
        const name = key(trail);
        return name === undefined ? undefined : member(value, name);
      },
      climb(trail, Number(levels)).value,
    );
}

export interface PathStep {
  /** An index that is empty means the array's end. */
  isIndex: boolean;
  key: Lookup<string>;
}

function stepKey(text: string, isIndex: boolean): Lookup<string> {
  if (isIndex && /^#\d+$/.test(text)) return (trail) => String(climb(trail, Number(text.slice(1))).matches);
  if (!text.startsWith('@')) return keyTemplate(text);
  const read = valueReference(text);
  return (trail) => {
    const value = read(trail);
    return value === undefined || isContainer(value) ? undefined : (textOfJson(value) ?? undefined);
  };
}

const LAST_INDEX = /(?<!\\)\[((?:[^[\]()]|\([^()]*\))*)\]$/;

/** `a.&1[#2].@(1,id)[]` */
export function pathSteps(path: string): PathStep[] {
  return splitAt(path, '.').flatMap((piece) => {
    const steps: PathStep[] = [];
    let rest = piece;
    for (let index = LAST_INDEX.exec(rest); index; index = LAST_INDEX.exec(rest)) {
      steps.unshift({ isIndex: true, key: stepKey(index[1] as string, true) });
      rest = rest.slice(0, index.index);
    }
    return rest === '' ? steps : [{ isIndex: false, key: stepKey(rest, false) }, ...steps];
  });
}
