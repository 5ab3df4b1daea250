// PostgreSQL's text cannot hold NUL or half of a surrogate pair. Each travels as U+0001 and its code, as does U+0001.
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: these are the characters in question
import { types } from 'pg';

const UNSTORABLE = /[\x00\x01\p{Surrogate}]/gu;
const MAYBE_UNSTORABLE = /[\x00\x01\ud800-\udfff]/;
const ESCAPED = /\x01([0-9a-f]{4})/g;
const [INT8, TEXT] = [20, 25];

export function storable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(storable);
  if (typeof value !== 'string' || !MAYBE_UNSTORABLE.test(value)) return value;
  return value.replace(UNSTORABLE, (unit) => `\x01${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function restored(text: string): string {
  return text.replace(ESCAPED, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** Every bigint in the store is a count or a time, and so fits a number. */
export function getTypeParser(type: number): (text: string) => unknown {
  if (type === INT8) return Number;
  return type === TEXT ? restored : types.getTypeParser(type);
}
