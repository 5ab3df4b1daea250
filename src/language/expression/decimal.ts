import { Failure } from '../../common/failure.ts';

/** As in DuckDB's widest DECIMAL. */
export const PRECISION = 38;
/** A double holds any number of so many digits. */
export const DOUBLE_DIGITS = 15;
export const QUOTIENT_SCALE = 18;
/** Bounds the work that text such as `1e999999999` could cause. It covers every double. */
const MOST_DIGITS_READ = 1000;
const NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;

/** `nearest` takes a half away from zero. */
export type Rounding = 'nearest' | 'truncate' | 'ceiling' | 'floor';

const powers: bigint[] = [];
function tenTo(exponent: number): bigint {
  powers[exponent] ??= 10n ** BigInt(exponent);
  return powers[exponent];
}

const magnitude = (units: bigint): bigint => (units < 0n ? -units : units);

function divideUnits(dividend: bigint, divisor: bigint, rounding: Rounding): bigint {
  const quotient = dividend / divisor;
  const remainder = dividend % divisor;
  if (remainder === 0n || rounding === 'truncate') return quotient;
  const negative = dividend < 0n !== divisor < 0n;
  const awayFromZero =
    rounding === 'nearest' ? magnitude(remainder) * 2n >= magnitude(divisor) : negative === (rounding === 'floor');
  return awayFromZero ? quotient + (negative ? -1n : 1n) : quotient;
}

/** An exact half goes to the even neighbour, as in DuckDB's `decimal_division`. */
function quotientOf(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  const excess = magnitude(dividend % divisor) * 2n - magnitude(divisor);
  if (excess < 0n || (excess === 0n && quotient % 2n === 0n)) return quotient;
  return quotient + (dividend < 0n !== divisor < 0n ? -1n : 1n);
}

/** Most numbers are a few plain digits, which a double gathers exactly and far quicker than BigInt reads them. */
function shortNumber(text: string): Decimal | undefined {
  const start = text[0] === '-' ? 1 : 0;
  if (text.length > DOUBLE_DIGITS || text.length === start) return undefined;
  let units = 0;
  let scale = 0;
  for (let at = start; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit >= 0 && digit <= 9) units = units * 10 + digit;
    else if (text[at] === '.' && scale === 0 && at < text.length - 1) scale = text.length - 1 - at;
    else return undefined;
  }
  return new Decimal(BigInt(start ? -units : units), scale);
}

export const isNumberText = (text: string): boolean => NUMBER.test(text);

export function divisionByZero(): never {
  throw new Failure('The expression divides by zero.', 'Guard the division, as in IIF(b = 0, NULL, a / b).');
}

/** An exact number: `units` × 10^-`scale`. DuckDB holds its decimals the same way. */
export class Decimal {
  constructor(
    readonly units: bigint,
    readonly scale: number = 0,
  ) {}

  /** Undefined unless the whole text is a number. */
  static parse(text: string): Decimal | undefined {
    const short = shortNumber(text);
    if (short) return short;
    const match = NUMBER.exec(text);
    if (!match) return undefined;
    const [, sign = '', whole = '', fraction = '', exponent = '0'] = match;
    const scale = fraction.length - Number(exponent);
    if (Math.abs(scale) > MOST_DIGITS_READ || whole.length > MOST_DIGITS_READ) {
      throw new Failure(`A number has more than ${MOST_DIGITS_READ} digits.`, 'Keep such a value as text.');
    }
    return Decimal.scaled(BigInt(sign + whole + fraction), scale);
  }

  /** The shortest decimal that reads back as this finite double. */
  static fromDouble(value: number): Decimal {
    return Decimal.parse(String(value)) as Decimal;
  }

  private static scaled(units: bigint, scale: number): Decimal {
    return scale < 0 ? new Decimal(units * tenTo(-scale)) : new Decimal(units, scale);
  }

  plus(other: Decimal): Decimal {
    const scale = Math.max(this.scale, other.scale);
    return new Decimal(this.unitsAt(scale) + other.unitsAt(scale), scale).checked();
  }

  negated(): Decimal {
    return new Decimal(-this.units, this.scale);
  }

  /** Exact up to 38 digits. Past that the fraction is rounded, or repeated products would grow without end. */
  times(other: Decimal): Decimal {
    const product = new Decimal(this.units * other.units, this.scale + other.scale);
    if (product.scale <= PRECISION && magnitude(product.units) < tenTo(PRECISION)) return product;
    const wholeDigits = Math.max(0, String(magnitude(product.units)).length - product.scale);
    return product.checked().round(PRECISION - wholeDigits);
  }

  /** Rounded to 18 places, or to as many as the dividend needs if that is more. */
  dividedBy(other: Decimal): Decimal {
    if (other.units === 0n) divisionByZero();
    const dividend = this.scale > QUOTIENT_SCALE ? this.trimmed() : this;
    const scale = Math.max(QUOTIENT_SCALE, dividend.scale);
    return new Decimal(quotientOf(dividend.unitsAt(scale + other.scale), other.units), scale).checked();
  }

  /** With the sign of the dividend. */
  remainder(other: Decimal): Decimal {
    if (other.units === 0n) divisionByZero();
    const scale = Math.max(this.scale, other.scale);
    return new Decimal(this.unitsAt(scale) % other.unitsAt(scale), scale);
  }

  /** Negative `places` work left of the point. */
  round(places: number, rounding: Rounding = 'nearest'): Decimal {
    if (places >= this.scale) return this;
    const kept = Math.max(places, -2 * MOST_DIGITS_READ - 1);
    return Decimal.scaled(divideUnits(this.units, tenTo(this.scale - kept), rounding), kept);
  }

  compare(other: Decimal): number {
    const scale = Math.max(this.scale, other.scale);
    const left = this.unitsAt(scale);
    const right = other.unitsAt(scale);
    return left < right ? -1 : left > right ? 1 : 0;
  }

  /** Itself, unless it has more than 38 digits before the point. */
  checked(): Decimal {
    if (magnitude(this.units) < tenTo(PRECISION + this.scale)) return this;
    throw new Failure(
      `The result has more than ${PRECISION} digits before the point, which is too large for a decimal.`,
      'Use TO_FLOAT if an approximate result will do.',
    );
  }

  /** Every digit, with no exponent and no trailing zeros. */
  toString(): string {
    const text = this.toFixed(this.scale);
    if (this.scale === 0) return text;
    let end = text.length;
    while (text[end - 1] === '0') end--;
    return text.slice(0, text[end - 1] === '.' ? end - 1 : end);
  }

  /** With exactly so many places. */
  toFixed(scale: number): string {
    const units = this.unitsAt(scale);
    if (scale === 0) return String(units);
    const digits = String(magnitude(units)).padStart(scale + 1, '0');
    return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  }

  trimmed(): Decimal {
    let { units, scale }: { units: bigint; scale: number } = this;
    for (; scale > 0 && units % 10n === 0n; scale--) units /= 10n;
    return new Decimal(units, scale);
  }

  /** Rounded, if the scale is less than its own. */
  unitsAt(scale: number): bigint {
    if (scale === this.scale) return this.units;
    return scale > this.scale ? this.units * tenTo(scale - this.scale) : this.round(scale).units;
  }
}
