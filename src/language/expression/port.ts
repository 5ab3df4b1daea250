// Gives a value the type that its port declares.
import { Failure } from '../../common/failure.ts';
import { conversion } from './conversion.ts';
import { Decimal, PRECISION } from './decimal.ts';
import { type Operation, strict } from './declaration.ts';
import { callOf, convertIn, type Dialect } from './dialect.ts';
import { readNumber } from './numbers.ts';
import { resolveCall } from './overloads.ts';
import { readNumberSql } from './sql/number-text.ts';
import { toExact } from './sql/rounding.ts';
import { converted, type Typed } from './typed-tree.ts';
import { type ColumnType, describeType, isText } from './types.ts';

const whole = (value: number): Typed => ({ kind: 'literal', type: 'integer', value });

/** Rounds to the scale, and refuses what then has too many digits. */
function fitting(precision: number, scale: number): Operation {
  const to = { type: 'decimal', precision, scale } as const;
  const limit = 10n ** BigInt(precision);
  const rounded = (value: Decimal): Decimal => {
    const units = value.unitsAt(scale);
    if (units < limit && units > -limit) return new Decimal(units, scale);
    throw new Failure(`${value} does not fit the type decimal(${precision},${scale}).`, 'Declare a greater precision.');
  };
  return {
    name: `decimal(${precision},${scale})`,
    forms: () => [
      strict(['decimal'], 'decimal', rounded),
      strict(['double'], 'decimal', (value) => rounded(Decimal.fromDouble(value))),
      strict(['string'], 'decimal', (text) => rounded(readNumber(text))),
    ],
    sql: (sql, value) => (isText(value.type) ? readNumberSql(sql, value, to, 'whole') : toExact(sql, value, to)),
    // Not computed ahead, as a constant would take the precision of its own digits.
    volatile: true,
  };
}

/** A number is rounded to the places that there is room for, and any other text is cut. */
function fittingText(value: Typed, length: number): Typed {
  const cut = (text: Typed): Typed => callOf('SUBSTR', text, whole(1), whole(length));
  return cut(
    value.type === 'decimal' || value.type === 'double'
      ? resolveCall(shortening(length), [converted(value, 'string')])
      : value,
  );
}

function shortening(length: number): Operation {
  function shorten(text: string): string {
    const point = text.indexOf('.');
    if (text.length <= length || point < 0 || point > length || text.includes('e')) return text;
    return String(readNumber(text).round(Math.max(0, length - point - 1)));
  }
  return {
    name: `string(${length})`,
    forms: () => [strict(['string'], 'string', shorten)],
    sql(sql, given) {
      const text = sql.share(given);
      const point = `instr(${text}, '.')`;
      const cases = Array.from({ length: Math.min(length + 1, PRECISION) }, (_, index) => {
        const scale = Math.min(Math.max(0, length - index - 1), PRECISION - 1);
        const rounded = `CAST(TRY_CAST(${text} AS DECIMAL(${PRECISION},${scale})) AS VARCHAR)`;
        return `WHEN ${index + 1} THEN ${scale === 0 ? rounded : `rtrim(rtrim(${rounded}, '0'), '.')`}`;
      });
      const fits = `strlen(${text}) <= ${length} OR contains(${text}, 'e')`;
      return `CASE WHEN ${fits} THEN ${text} ELSE COALESCE(CASE ${point} ${cases.join(' ')} END, ${text}) END`;
    },
  };
}

/** The longest text of a decimal or a double. */
const LONGEST_NUMBER = PRECISION + 3;

/** A string's `precision` is its length. It throws a Failure where no value could convert, as a date to a number. */
export function toPort(value: Typed, { type, precision, scale }: ColumnType, dialect: Dialect = {}): Typed {
  if (!conversion(value.type, type)) {
    throw new Failure(
      `The value is ${describeType(value.type)}, where ${describeType(type)} is needed.`,
      'Convert it with TO_CHAR, TO_DATE or TO_DECIMAL, or correct the declared type.',
    );
  }
  if (type === 'decimal' && dialect.lowPrecision) return convertIn(dialect, value, 'double');
  if (type === 'decimal' && (precision !== undefined || scale !== undefined)) {
    const number =
      dialect.lenientNumbers && value.type === 'string' ? callOf('TO_DECIMAL', value, whole(scale ?? 0)) : value;
    return resolveCall(fitting(precision ?? PRECISION, scale ?? 0), [number]);
  }
  if (type !== 'string' || precision === undefined) return convertIn(dialect, value, type);
  return fittingText(precision < LONGEST_NUMBER ? value : converted(value, 'string'), precision);
}
