// Spells the values that most columns hold straight into bytes. Making a string of each took a third of a dump.
import type { WireWriter } from '../formats/wire.ts';
import type { LogicalType } from '../types.ts';
import { EXACT_DIGITS } from './types.ts';
import type { Stored } from './values.ts';

const [OTHER, TEXT, INTEGER, DECIMAL, FLOAT, BOOLEAN] = [0, 1, 2, 3, 4, 5];

/** Any day that every year has. */
const USUAL_DATE = /[1-9]\d{3}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30))/.source;
const USUAL_TIME = /[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?/.source;

const SURELY_VALID: Partial<Record<LogicalType['kind'], RegExp>> = {
  date: new RegExp(`^${USUAL_DATE}$`),
  timestamp: new RegExp(`^${USUAL_DATE}${USUAL_TIME}$`),
  timestamptz: new RegExp(`^${USUAL_DATE}${USUAL_TIME}(?:Z|\\+00:00)$`),
};

const STEPS: Partial<Record<LogicalType['kind'], number>> = {
  text: TEXT,
  integer: INTEGER,
  float: FLOAT,
  boolean: BOOLEAN,
};

const MOST_UNITS = 10 ** EXACT_DIGITS;
/** A float that needs more places is left to its `Speller`. */
const FLOAT_SCALE = 6;

const wide = new BigInt64Array(1);
const halves = new Int32Array(wide.buffer);
const LOW = new Uint8Array(Uint16Array.of(1).buffer)[0] === 1 ? 0 : 1;

/** Several times as fast as `Number`. */
function toNumber(value: bigint): number {
  wide[0] = value;
  return (halves[1 - LOW] as number) * 2 ** 32 + ((halves[LOW] as number) >>> 0);
}

export class UsualValues {
  private readonly step: number;
  private readonly pattern: RegExp | undefined;
  private readonly scale: number;
  private readonly unit: number;
  private readonly mostUnits: number;

  constructor(type: LogicalType) {
    const { precision = Infinity, scale = 0 } = type.kind === 'decimal' ? type : {};
    const isShortDecimal = precision <= EXACT_DIGITS;
    this.pattern = SURELY_VALID[type.kind];
    this.step = isShortDecimal ? DECIMAL : (STEPS[type.kind] ?? OTHER);
    this.scale = this.step === FLOAT ? FLOAT_SCALE : scale;
    this.unit = Number(`1e${this.scale}`);
    this.mostUnits = isShortDecimal ? Number(`1e${precision}`) : MOST_UNITS;
  }

  /** Writes just what the type's `Speller` would give, or else nothing, and gives false. */
  write(value: Stored, writer: WireWriter): boolean {
    const { step } = this;
    if (typeof value === 'string') {
      if (step !== TEXT && !this.pattern?.test(value)) return false;
      writer.text(value);
      return true;
    }
    if (typeof value === 'object') return false;
    const isWhole = typeof value === 'bigint';
    const number = isWhole ? toNumber(value) : value;
    if (step === BOOLEAN && isWhole && (number === 0 || number === 1)) {
      writer.text(number === 1 ? 'true' : 'false');
      return true;
    }
    if (step !== DECIMAL && step !== (isWhole ? INTEGER : FLOAT)) return false;
    let { scale } = this;
    let units = Math.round(number * this.unit);
    // Both are whole numbers that a float holds, so their quotient is the float nearest to the decimal.
    if (!(Math.abs(units) < this.mostUnits) || units / this.unit !== number || (step === FLOAT && units === 0))
      return false;
    for (; step === FLOAT && scale > 0 && Math.trunc(units / 10) * 10 === units; scale--) units /= 10;
    writer.decimal(units, scale);
    return true;
  }
}
