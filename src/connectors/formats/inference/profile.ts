import type { LogicalType } from '../../types.ts';
import { MINUS, POINT, ZERO } from '../bytes.ts';
import { type Shape, shapeOf } from './shapes.ts';

/** The most that PostgreSQL declares. */
const MOST_DIGITS = 1000;
/** Room for tomorrow's larger values, up to the next width that SQLite or DuckDB stores differently. */
const PRECISIONS = [15, 18, 38];
const scratch = Buffer.alloc(MOST_DIGITS + 2);

/** The one type that a run of values shares, when each is spelt as wire CSV spells it. */
export class Profile {
  kind: Shape | 'number' | 'empty' = 'empty';
  wholeDigits = 0;
  scale = 0;
  past64Bits = false;
  /** Whether a point was seen that cannot separate thousands, as that of 1.234 can. */
  provesPoint = false;

  /** Takes a value in, or answers false and stays as it was. */
  accept(bytes: Buffer, start: number, end: number): boolean {
    const { kind } = this;
    if (kind === 'number') return this.acceptNumber(bytes, start, end);
    if (kind !== 'empty') return shapeOf(bytes, start, end) === kind;
    this.kind = this.acceptNumber(bytes, start, end) ? 'number' : (shapeOf(bytes, start, end) ?? 'empty');
    return this.kind !== 'empty';
  }

  acceptText(text: string): boolean {
    if (text.length >= scratch.length) return false;
    // Nothing outside ASCII has a place in these types.
    for (let at = 0; at < text.length; at++) scratch[at] = Math.min(text.charCodeAt(at), 0x80);
    return this.accept(scratch, 0, text.length);
  }

  copy(): Profile {
    return Object.assign(new Profile(), this);
  }

  get type(): LogicalType {
    const { kind, scale } = this;
    if (kind !== 'number') return { kind: kind === 'empty' ? 'text' : kind };
    if (scale === 0 && !this.past64Bits) return { kind: 'integer', bits: 64 };
    const precision = PRECISIONS.find((digits) => digits >= this.wholeDigits + scale);
    return precision ? { kind: 'decimal', precision, scale } : { kind: 'decimal' };
  }

  private acceptNumber(bytes: Buffer, start: number, end: number): boolean {
    const first = bytes[start] === MINUS ? start + 1 : start;
    let point = end;
    let anyDigit = 0;
    for (let at = first; at < end; at++) {
      const digit = (bytes[at] as number) - ZERO;
      if (digit >>> 0 <= 9) anyDigit |= digit;
      else if (digit === POINT - ZERO && point === end) point = at;
      else return false;
    }
    const whole = point - first;
    const startsWithZero = bytes[first] === ZERO;
    // A database would give back 007 as 7, and -0 as 0.
    if (whole <= 0 || (startsWithZero && whole > 1) || (anyDigit === 0 && first > start)) return false;
    if (point === end - 1 || end - first > MOST_DIGITS) return false;

    if (point < end) {
      const scale = end - point - 1;
      if (scale > this.scale) this.scale = scale;
      if (scale !== 3 || whole > 3 || startsWithZero) this.provesPoint = true;
    } else if (whole >= 19 && !this.past64Bits) {
      this.past64Bits =
        whole > 19 || exceeds(bytes, first, first > start ? '9223372036854775808' : '9223372036854775807');
    }
    if (whole > this.wholeDigits) this.wholeDigits = whole;
    return true;
  }
}

function exceeds(bytes: Buffer, start: number, limit: string): boolean {
  for (let index = 0; index < limit.length; index++) {
    const difference = (bytes[start + index] as number) - limit.charCodeAt(index);
    if (difference !== 0) return difference > 0;
  }
  return false;
}
