// Decides whether a value survives the move to another type. Databases would round or cut it in silence.
import { isJson } from '../../common/json.ts';
import type { LogicalType } from '../types.ts';
import { isEndless, isTimeOfDay, momentOf, secondDigits } from './moments.ts';
import { digitsOf, floatHolds, integerHolds, isNonFinite, isPlainNumber, spell } from './numbers.ts';

/** Gives the text to write, or undefined if the value would not arrive exactly. */
export type Converter = (text: string) => string | undefined;

/** A type, with the limits that logical types do not tell apart. */
export interface Target {
  type: LogicalType;
  /** Fewer digits after the point of a second than the usual six. */
  secondDigits?: number;
  /** An integer's real size, where `type` is the next larger one. */
  integer?: { bits: number; signed: boolean };
}

export const INTEGER_DIGITS = { 16: 5, 32: 10, 64: 19 };
const BOOLEAN = /^(t|f|true|false|0|1)$/i;

export const isTrue = (text: string): boolean => text[0] === 't' || text[0] === 'T' || text === '1';

/** Whether every value of one type is a value of the other. */
function alwaysFits(from: LogicalType, target: Target): boolean {
  const to = target.type;
  if (target.secondDigits !== undefined || target.integer) return false;
  switch (to.kind) {
    case 'integer':
    case 'float':
      return from.kind === to.kind && from.bits <= to.bits;
    case 'decimal': {
      const [whole, scale] = [(to.precision ?? Infinity) - (to.scale ?? 0), to.scale ?? 0];
      if (from.kind === 'integer') return scale >= 0 && INTEGER_DIGITS[from.bits] <= whole;
      if (from.kind !== 'decimal') return false;
      if (to.precision === undefined) return true;
      return (from.scale ?? 0) <= scale && (from.precision ?? Infinity) - (from.scale ?? 0) <= whole;
    }
    case 'text':
      if (to.length === undefined) return from.kind !== 'boolean';
      return from.kind === 'text' && (from.length ?? Infinity) <= to.length;
    default:
      return from.kind === to.kind;
  }
}

function toNumber(from: LogicalType, convert: Converter): Converter {
  if (from.kind === 'boolean') return (text) => convert(isTrue(text) ? '1' : '0');
  if (from.kind === 'integer' || from.kind === 'decimal' || from.kind === 'float') return convert;
  return (text) => (isPlainNumber(text) || isNonFinite(text) ? convert(text) : undefined);
}

function toInteger({ bits, signed }: { bits: number; signed: boolean }): Converter {
  const surelyFits = new RegExp(`^(?!$)\\d{0,${Math.floor((bits - 1) * Math.log10(2))}}$`);
  return (text) => {
    if (surelyFits.test(text)) return text;
    const digits = digitsOf(text);
    return digits?.fraction === '' && integerHolds(spell(digits), bits, signed) ? spell(digits) : undefined;
  };
}

function toDecimal(precision: number | undefined, scale = 0): Converter {
  const simple = precision !== undefined && scale > 0 && precision > scale;
  const surelyFits = simple ? new RegExp(`^-?\\d{1,${precision - scale}}(\\.\\d{1,${scale}})?$`) : undefined;
  return (text) => {
    if (surelyFits?.test(text)) return text;
    const digits = digitsOf(text);
    if (!digits) return text === 'NaN' || (precision === undefined && isNonFinite(text)) ? text : undefined;
    if (precision === undefined) return /e/i.test(text) ? spell(digits) : text;
    // PostgreSQL allows a scale below zero, and one above the precision.
    const scaled = digitsOf(`${spell(digits)}e${scale}`);
    return scaled?.fraction === '' && scaled.whole.length <= precision ? spell(digits) : undefined;
  };
}

function toMoment(kind: 'date' | 'timestamp' | 'timestamptz', mostDigits: number): Converter {
  return (text) => {
    const moment = momentOf(text);
    if (!moment) return isEndless(text) ? text : undefined;
    const { date, time = '00:00:00', zone, era } = moment;
    if (secondDigits(time) > mostDigits) return undefined;
    if (kind === 'timestamptz') return zone ? text : `${date} ${time}+00${era}`;
    // A time with no zone stands for UTC, so any other offset would be lost.
    if (/[1-9]/.test(zone ?? '')) return undefined;
    if (kind === 'timestamp') return moment.time && !zone ? text : `${date} ${time}${era}`;
    return /[1-9]/.test(time) ? undefined : date + era;
  };
}

const IS_HEX = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\da-f]/i.test(String.fromCharCode(code))));

/** By table, as a pattern guesses wrong at every other digit and takes three times as long. */
function isUuid(text: string): boolean {
  if (text.length !== 36 || text[8] !== '-' || text[13] !== '-' || text[18] !== '-' || text[23] !== '-') return false;
  let digits = 0;
  for (let at = 0; at < 36; at++) digits += IS_HEX[text.charCodeAt(at)] ?? 0;
  return digits === 32;
}

export const only =
  (holds: (text: string) => boolean): Converter =>
  (text) =>
    holds(text) ? text : undefined;

/** What each value must pass on its way to the target. Undefined when every value fits as it is. */
export function converterFor(from: LogicalType, target: Target): Converter | undefined {
  if (alwaysFits(from, target)) return undefined;
  const { type: to, secondDigits: mostDigits = 6 } = target;
  switch (to.kind) {
    case 'boolean':
      return only((text) => BOOLEAN.test(text));
    case 'integer':
      return toNumber(from, toInteger(target.integer ?? { bits: to.bits, signed: true }));
    case 'decimal':
      return toNumber(from, toDecimal(to.precision, to.scale));
    case 'float':
      return toNumber(
        from,
        only((text) => isNonFinite(text) || floatHolds(text, to.bits)),
      );
    case 'text': {
      const { length = Infinity } = to;
      const short = only((text) => text.length <= length || [...text].length <= length);
      return from.kind === 'boolean' ? (text) => short(String(isTrue(text))) : short;
    }
    case 'binary':
      return only((text) => text.length % 2 === 0 && /^\\x[\da-f]*$/i.test(text));
    case 'time':
      return only((text) => isTimeOfDay(text) && secondDigits(text) <= mostDigits);
    case 'uuid':
      return only(isUuid);
    case 'json':
      return from.kind === 'boolean' ? (text) => String(isTrue(text)) : only(isJson);
    default:
      return toMoment(to.kind, mostDigits);
  }
}
