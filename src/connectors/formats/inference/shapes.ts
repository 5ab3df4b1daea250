// Recognises, in bytes, the values that wire CSV spells in a fixed shape.
import { COLON, LETTER_T, MINUS, PLUS, POINT, SPACE, ZERO } from '../bytes.ts';

export type Shape = 'boolean' | 'date' | 'time' | 'timestamp' | 'timestamptz' | 'uuid';

const LETTER_Z = 0x5a;
const DAYS_IN_MONTH = [0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
/** Larger than any part of a date, so that one comparison refuses both it and a part that is out of range. */
const NOT_DIGITS = 1_000_000;
const IS_HEX = Uint8Array.from({ length: 256 }, (_, byte) => Number(/[0-9a-f]/.test(String.fromCharCode(byte))));

function twoDigits(bytes: Buffer, at: number): number {
  const tens = ((bytes[at] as number) - ZERO) >>> 0;
  const ones = ((bytes[at + 1] as number) - ZERO) >>> 0;
  return tens > 9 || ones > 9 ? NOT_DIGITS : tens * 10 + ones;
}

function startsWithDate(bytes: Buffer, at: number): boolean {
  if (bytes[at + 4] !== MINUS || bytes[at + 7] !== MINUS) return false;
  const year = twoDigits(bytes, at) * 100 + twoDigits(bytes, at + 2);
  const month = twoDigits(bytes, at + 5);
  const day = twoDigits(bytes, at + 8);
  if (year === 0 || year > 9999 || month > 12 || day === 0 || day > (DAYS_IN_MONTH[month] as number)) return false;
  return month !== 2 || day < 29 || (year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0));
}

/** The end of `HH:MM:SS` and up to six more digits, or -1. */
function endOfTime(bytes: Buffer, at: number, end: number): number {
  if (end - at < 8 || bytes[at + 2] !== COLON || bytes[at + 5] !== COLON) return -1;
  if (twoDigits(bytes, at) > 23 || twoDigits(bytes, at + 3) > 59 || twoDigits(bytes, at + 6) > 59) return -1;
  if (at + 8 === end || bytes[at + 8] !== POINT) return at + 8;
  let after = at + 9;
  while (after < end && ((bytes[after] as number) - ZERO) >>> 0 <= 9) after++;
  return after > at + 9 && after <= at + 15 ? after : -1;
}

function isOffset(bytes: Buffer, at: number, end: number): boolean {
  if (end - at === 1) return bytes[at] === LETTER_Z;
  if (end - at < 3 || (bytes[at] !== PLUS && bytes[at] !== MINUS) || twoDigits(bytes, at + 1) > 14) return false;
  return end - at === 3 || (end - at === 6 && bytes[at + 3] === COLON && twoDigits(bytes, at + 4) <= 59);
}

function isUuid(bytes: Buffer, start: number): boolean {
  let hexDigits = 0;
  for (let at = start; at < start + 36; at++) hexDigits += IS_HEX[bytes[at] as number] as number;
  const dashes = bytes[start + 8] === MINUS && bytes[start + 13] === MINUS && bytes[start + 18] === MINUS;
  return hexDigits === 32 && dashes && bytes[start + 23] === MINUS;
}

export function spells(bytes: Buffer, start: number, word: string): boolean {
  for (let index = 0; index < word.length; index++) if (bytes[start + index] !== word.charCodeAt(index)) return false;
  return true;
}

export function shapeOf(bytes: Buffer, start: number, end: number): Shape | undefined {
  const length = end - start;
  if (length === 4) return spells(bytes, start, 'true') ? 'boolean' : undefined;
  if (length === 5) return spells(bytes, start, 'false') ? 'boolean' : undefined;
  if (length === 36) return isUuid(bytes, start) ? 'uuid' : undefined;
  if (length < 10 || !startsWithDate(bytes, start)) return endOfTime(bytes, start, end) === end ? 'time' : undefined;
  if (length === 10) return 'date';
  const separator = bytes[start + 10];
  const timeEnd = separator === SPACE || separator === LETTER_T ? endOfTime(bytes, start + 11, end) : -1;
  if (timeEnd === end) return 'timestamp';
  return timeEnd > 0 && isOffset(bytes, timeEnd, end) ? 'timestamptz' : undefined;
}
