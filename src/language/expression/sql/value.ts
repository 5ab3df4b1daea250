// A piece of DuckDB SQL, with what is known of its value.
import { quoteText } from '../../sql/literal.ts';
import { writeBytes } from '../bytes.ts';
import { writeDate } from '../date-text.ts';
import { type Decimal, PRECISION, QUOTIENT_SCALE } from '../decimal.ts';
import type { ColumnType, Native, Type } from '../types.ts';

/** DuckDB cannot reproduce the meaning, and the message says why. */
export class NoSqlForm extends Error {}

const SQL_TYPES: Record<Exclude<Type, 'decimal'>, string> = {
  null: 'VARCHAR',
  untyped: 'VARCHAR',
  string: 'VARCHAR',
  integer: 'INTEGER',
  bigint: 'BIGINT',
  double: 'DOUBLE',
  datetime: 'TIMESTAMP',
  binary: 'BLOB',
};

const MOST_DIGITS: Partial<Record<Type, number>> = { integer: 10, bigint: 19, decimal: PRECISION };

function scaleOf({ type, precision, scale }: ColumnType): number {
  return type === 'decimal' ? (scale ?? (precision === undefined ? QUOTIENT_SCALE : 0)) : 0;
}

export function sqlType(column: ColumnType): string {
  const { type, precision = PRECISION } = column;
  return type === 'decimal' ? `DECIMAL(${precision},${scaleOf(column)})` : SQL_TYPES[type];
}

interface Facts {
  /** The same as a BOOLEAN, where the value is a truth. */
  test?: string;
  /** The value, where it is the same in every row. */
  constant?: Native;
  /** A tighter bound on a number's size than its digits give. */
  limit?: number;
  /** The text is one CASE with an ELSE. */
  isLadder?: boolean;
}

/** Its text has exactly the DuckDB type that `sqlType` names, and needs no brackets as an operand. */
export class Sql {
  readonly type: Type;
  /** Of a whole number too, so that arithmetic that cannot overflow goes unchecked. */
  readonly precision: number;
  readonly scale: number;

  constructor(
    readonly text: string,
    column: ColumnType,
    readonly facts: Facts = {},
  ) {
    this.type = column.type;
    this.precision = column.precision ?? MOST_DIGITS[column.type] ?? 0;
    this.scale = scaleOf(column);
  }

  get wholeDigits(): number {
    return this.precision - this.scale;
  }

  /** The value as a condition. */
  get test(): string {
    return this.facts.test ?? `(${this.text} <> 0)`;
  }

  get columnType(): ColumnType {
    const { type, precision, scale } = this;
    return type === 'decimal' ? { type, precision, scale } : { type: type === 'null' ? 'string' : type };
  }

  toString(): string {
    return this.text;
  }
}

export function cast(value: Sql | string, to: ColumnType): Sql {
  const isAlready = value instanceof Sql && sqlType(value) === sqlType(to);
  return isAlready ? new Sql(value.text, to, value.facts) : new Sql(`CAST(${value} AS ${sqlType(to)})`, to);
}

export function truthOf(test: string): Sql {
  return new Sql(`CAST(${test} AS INTEGER)`, { type: 'integer', precision: 1 }, { test: `(${test})` });
}

export function textLiteral(text: string): string {
  const literal = quoteText(text);
  // A NUL would end the statement.
  return text.includes('\0') ? `(${literal.replaceAll('\0', "' || chr(0) || '")})` : literal;
}

const digitsOf = (whole: number | bigint): number => String(whole).replace('-', '').length;

function written(value: NonNullable<Native>, type: Type): Sql {
  switch (type) {
    case 'integer':
    case 'bigint': {
      const column = { type, precision: digitsOf(value as number | bigint) };
      return type === 'integer' && (value as number) >= 0 ? new Sql(`${value}`, column) : cast(`${value}`, column);
    }
    case 'decimal': {
      const { units, scale } = value as Decimal;
      const precision = Math.max(digitsOf(units), scale);
      if (precision > PRECISION) throw new NoSqlForm(`A number has more than ${PRECISION} digits.`);
      return cast(`'${value}'`, { type, precision, scale });
    }
    case 'double':
      return cast(`'${value}'`, { type });
    case 'datetime':
      return cast(`'${writeDate(value as bigint, undefined)}'`, { type });
    case 'binary':
      return new Sql(`unhex('${writeBytes(value as Uint8Array).slice(2)}')`, { type });
    default:
      return new Sql(textLiteral(value as string), { type });
  }
}

export function literal(value: Native, type: Type): Sql {
  // A bare NULL is left without a type, as it must fit anywhere.
  if (type === 'null') return new Sql('NULL', { type }, { constant: null });
  const sql = value === null ? cast('NULL', { type, precision: 1 }) : written(value, type);
  return new Sql(sql.text, sql, { constant: value });
}

export function sqlLiteral(value: Native, type: Type): string {
  return literal(value, type).text;
}
