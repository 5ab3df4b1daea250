// Text that rises in a way that its bytes do not: INV-10 follows INV-9, and 01/02/2024 follows 31/01/2024.
import { respellDate } from '../../connectors/formats/inference/date-spelling.ts';
import { microsecondsOf } from '../rows/microseconds.ts';

const YEAR_NOT_FIRST = /^(\d\d?[-./ ](\d\d?|\p{L}{3,})|\p{L}{3,},? \d\d?,?)[-./ ]+\w/u;
const TWELVE_HOURS = /:\d\d\s?[ap]m\b/i;
/** A number that is padded, or is as long as a date and far from gaining a digit, rises as text. */
const KEEPS_ITS_LENGTH = /^0|^[1-4]\d{7}/;
const YEAR = /^(19|20)\d\d$/;
const DATE_FORMATS = (['dmy', 'mdy', 'ymd'] as const).map((order) => ({ order, shortYear: true }));

export function compareValues<Value extends bigint | number | string>(first: Value, second: Value): number {
  return first < second ? -1 : Number(first > second);
}

/** Text is ranked by its bytes, as databases are asked to. */
export const textRank = (text: string): string =>
  /^[\0-\x7f]*$/.test(text) ? text : Buffer.from(text).toString('latin1');

/** How every later value begins. */
export function commonStart(text: string): string | undefined {
  if (YEAR_NOT_FIRST.test(text) || TWELVE_HOURS.test(text)) return undefined;
  const numbers = [...text.matchAll(/\d+/g)];
  const counter = numbers.find(
    ([digits], index) => !KEEPS_ITS_LENGTH.test(digits) && !(YEAR.test(digits) && index < numbers.length - 1),
  );
  return counter ? text.slice(0, counter.index) || undefined : text;
}

/** The order of two dates in each of the ways that both can be read. */
function dateOrders(first: string, second: string): number[] {
  // Nobody means the year 2031 by 31-JAN-24.
  return DATE_FORMATS.filter(({ order }) => order !== 'ymd' || /^\d+\D\d/.test(first)).flatMap((format) => {
    const [a, b] = [first, second].map((text) => microsecondsOf(respellDate(text, format, true) ?? ''));
    return a === undefined || b === undefined ? [] : compareValues(a, b);
  });
}

/** The same for other text: 1.10 may be a version or a fraction. */
function counterOrders(first: string, second: string): number[] {
  // Ids such as ULIDs have digits here and there, and rise as their bytes do.
  const isId = first.length === second.length && /^\w+$/.test(first);
  if (isId || first.replace(/\d+/g, '0') !== second.replace(/\d+/g, '0'))
    return [compareValues(textRank(first), textRank(second))];
  const padded = (text: string) => text.replace(/\d+/g, (digits) => digits.padStart(first.length + second.length, '0'));
  const asFractions = /^\d+\.\d+$/.test(first) ? [compareValues(Number(first), Number(second))] : [];
  return [compareValues(padded(first), padded(second)), ...asFractions];
}

/** Positive if `first` came later. Zero if that cannot be told, as of 01/02/24 and 02/01/24. */
export function compareRising(first: string, second: string): number {
  const [a, b] = [microsecondsOf(first), microsecondsOf(second)];
  if (a !== undefined && b !== undefined) return compareValues(a, b);
  const asDates = dateOrders(first, second);
  // A date in a spelling that is not known here, such as one with French months, has no order.
  const isDate = asDates.length > 0 || (YEAR_NOT_FIRST.test(first) && /\p{L}/u.test(first));
  const [order = 0, ...others] = isDate ? asDates : counterOrders(first, second);
  return others.every((other) => other === order) ? order : 0;
}
