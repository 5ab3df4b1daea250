// Conversions that are asked for by name, and the tests of whether they would work.

import { Failure } from '../../../common/failure.ts';
import { holds } from '../conversion.ts';
import { formatDate, formatParts } from '../date-format.ts';
import { parseDate, tryParseDate } from '../date-parse.ts';
import { Decimal, isNumberText, PRECISION } from '../decimal.ts';
import { type Context, type Form, type FunctionDeclaration, strict, truth } from '../declaration.ts';
import { checkedBigint, checkedInteger, decimalToDouble, readLeadingNumber } from '../numbers.ts';
import { unchanged } from '../operators.ts';
import { decimalType } from '../sql/arithmetic.ts';
import { constant, type SqlForm } from '../sql/call.ts';
import { formatDateSql } from '../sql/date-format.ts';
import { parseDateSql, tryParseDateSql } from '../sql/date-parse.ts';
import { isNumberSql, readNumberSql } from '../sql/number-text.ts';
import { roundDecimalSql, toExact } from '../sql/rounding.ts';
import { NoSqlForm, type Sql, truthOf } from '../sql/value.ts';
import { isText, type Natives, type Type } from '../types.ts';

const FORMAT_SECOND: Form['literals'] = { 1: formatParts };

/** The form for a number, or that for text, of which only the leading number counts. */
function fromNumberOrText<Gives extends 'integer' | 'bigint' | 'decimal'>(
  [type = 'null']: readonly Type[],
  gives: Gives,
  convert: (number: Decimal, option: number | undefined) => Natives[Gives],
): Form[] {
  if (type === 'double')
    return [strict(['double', 'integer?'], gives, (value, option) => convert(Decimal.fromDouble(value), option))];
  return [
    isText(type)
      ? strict(['string', 'integer?'], gives, (text, option) => convert(readLeadingNumber(text), option))
      : strict(['decimal', 'integer?'], gives, convert),
  ];
}

const whole = (number: Decimal, truncate = 0): bigint =>
  number.round(0, holds(truncate) ? 'truncate' : 'nearest').units;

function toDate(this: Context, text: string, format: string | undefined): bigint {
  return parseDate(text, format, this);
}

function isDate(this: Context, text: string, format: string | undefined): number {
  try {
    return truth(tryParseDate(text, format, this) !== undefined);
  } catch (error) {
    // An offset can move a date out of the calendar.
    if (format === undefined && error instanceof Failure) return 0;
    throw error;
  }
}

const wholeSql: SqlForm = (sql, value, truncate?: Sql) => {
  const direction = truncate && constant(truncate, 'integer', 'flag') ? 'trunc' : 'round';
  const to = { type: sql.gives };
  return isText(value.type) ? readNumberSql(sql, value, to, 'leading', direction) : toExact(sql, value, to, direction);
};

const decimalSql: SqlForm = (sql, value, places?: Sql) => {
  const scale = places && constant(places, 'integer', 'scale');
  if (value.type === 'decimal') return roundDecimalSql(sql, value, scale ?? value.scale, 'round');
  if (scale === undefined && isText(value.type)) return readNumberSql(sql, value, { type: 'decimal' }, 'leading');
  if (scale === undefined || scale < 0) throw new NoSqlForm('It needs a scale of 0 or more.');
  const to = decimalType(PRECISION, scale);
  return isText(value.type) ? readNumberSql(sql, value, to, 'leading') : toExact(sql, value, to);
};

const formatOf = (format: Sql | undefined): string | undefined => format && constant(format, 'string', 'format');

const toDateSql: SqlForm = (sql, value, format?: Sql) => {
  const written = formatOf(format);
  return value.type === 'datetime' ? value : parseDateSql(sql, value, written);
};

const isDateSql: SqlForm = (sql, given, format?: Sql) => {
  const [value, written] = [sql.share(given), formatOf(format)];
  const date = value.type === 'datetime' ? value : tryParseDateSql(sql, value, written);
  return truthOf(`CASE WHEN ${value} IS NOT NULL THEN ${date} IS NOT NULL END`);
};

export const conversionFunctions: FunctionDeclaration[] = [
  {
    name: 'TO_CHAR',
    signature: 'TO_CHAR(value [, date_format])',
    summary: 'A number or a date as text.',
    example: { expression: "TO_CHAR(TO_DATE('2024-01-31'), 'DD MON YYYY')", result: '31 Jan 2024' },
    forms: () => [unchanged('string'), strict(['datetime', 'string'], 'string', formatDate, FORMAT_SECOND)],
    sql: (sql, value, format?: Sql) =>
      format ? formatDateSql(sql, value, constant(format, 'string', 'format')) : value,
  },
  {
    name: 'TO_DATE',
    signature: 'TO_DATE(text [, format])',
    summary: 'The date that the text spells. Text that does not fit is an error.',
    example: { expression: "TO_DATE('20240131', 'YYYYMMDD')", result: '2024-01-31T00:00:00.000Z' },
    forms: ([type]) => [
      type === 'datetime'
        ? strict(['datetime', 'string?'], 'datetime', (date) => date)
        : strict(['string', 'string?'], 'datetime', toDate, FORMAT_SECOND),
    ],
    sql: toDateSql,
  },
  {
    name: 'IS_DATE',
    signature: 'IS_DATE(text [, format])',
    summary: '1 if TO_DATE can read the text, else 0.',
    example: { expression: "IS_DATE('2023-02-29', 'YYYY-MM-DD')", result: '0' },
    forms: ([type]) => [
      type === 'datetime'
        ? strict(['datetime', 'string?'], 'integer', () => 1)
        : strict(['string', 'string?'], 'integer', isDate, FORMAT_SECOND),
    ],
    sql: isDateSql,
  },
  {
    name: 'TO_DECIMAL',
    signature: 'TO_DECIMAL(value [, scale])',
    summary: 'An exact number, rounded to the scale. Of text, the number that it starts with, or 0.',
    example: { expression: "TO_DECIMAL('12.345 kg', 2)", result: '12.35' },
    forms: (types) =>
      fromNumberOrText(types, 'decimal', (number, scale) => number.round(scale ?? number.scale).checked()),
    sql: decimalSql,
  },
  {
    name: 'TO_INTEGER',
    signature: 'TO_INTEGER(value [, truncate])',
    summary: 'A 32-bit integer, rounded unless `truncate` is true. Of text, the number that it starts with, or 0.',
    example: { expression: "TO_INTEGER('-15.68')", result: '-16' },
    forms: (types) => fromNumberOrText(types, 'integer', (number, truncate) => checkedInteger(whole(number, truncate))),
    sql: wholeSql,
  },
  {
    name: 'TO_BIGINT',
    signature: 'TO_BIGINT(value [, truncate])',
    summary: 'As TO_INTEGER, with 64 bits.',
    example: { expression: "TO_BIGINT('9007199254740993.9', TRUE)", result: '9007199254740993' },
    forms: (types) => fromNumberOrText(types, 'bigint', (number, truncate) => checkedBigint(whole(number, truncate))),
    sql: wholeSql,
  },
  {
    name: 'TO_FLOAT',
    signature: 'TO_FLOAT(value)',
    summary: 'A double. Of text, the number that it starts with, or 0.',
    example: { expression: "TO_FLOAT('1.5e3')", result: '1500' },
    forms: ([type = 'null']) => [
      isText(type)
        ? strict(['string'], 'double', (text) => decimalToDouble(readLeadingNumber(text)))
        : unchanged('double'),
    ],
    sql: (sql, value) => (isText(value.type) ? readNumberSql(sql, value, { type: 'double' }, 'leading') : value),
  },
  {
    name: 'IS_NUMBER',
    signature: 'IS_NUMBER(text)',
    summary: '1 if the whole text is a number, blanks around it aside, else 0.',
    example: { expression: "IS_NUMBER('123abc')", result: '0' },
    forms: () => [strict(['string'], 'integer', (text) => truth(isNumberText(text.trim())))],
    sql: (_, text) => truthOf(isNumberSql(text)),
  },
];
