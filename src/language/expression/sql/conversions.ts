// The conversions that happen without being asked for, in SQL.
import { DEFAULT_DATE_FORMAT } from '../date-format.ts';
import { isNumber, isText } from '../types.ts';
import { reason, type SqlForm } from './call.ts';
import { formatDateSql } from './date-format.ts';
import { parseDateSql } from './date-parse.ts';
import { doubleText, exactText, fixedText, readNumberSql } from './number-text.ts';
import { decimalToDoubleSql, toExact } from './rounding.ts';
import { cast, literal, NoSqlForm, Sql } from './value.ts';

export const convertSql: SqlForm = (sql, value) => {
  const { type: from } = value;
  const to = { type: sql.gives };
  if (from === 'null') return literal(null, to.type);
  if (from === 'untyped' || to.type === 'untyped')
    throw new NoSqlForm('A value with no type takes its type row by row.');
  if (isText(from)) {
    if (isNumber(to.type)) return readNumberSql(sql, value, to, 'whole');
    return to.type === 'binary' ? `encode(${value})` : parseDateSql(sql, value, undefined);
  }
  if (from === 'datetime') return formatDateSql(sql, value, sql.context.dateFormat ?? DEFAULT_DATE_FORMAT);
  if (from === 'binary') {
    const bytes = sql.share(value);
    return sql.required(new Sql(`TRY(decode(${bytes}))`, to), [bytes], reason`The binary value is not UTF-8 text.`);
  }
  if (to.type === 'string') return from === 'double' ? doubleText(sql, value) : exactText(value);
  if (to.type === 'double') return from === 'decimal' ? decimalToDoubleSql(sql, value) : cast(value, to);
  if (to.type !== 'decimal') return toExact(sql, value, to);
  if (from === 'double') throw new NoSqlForm('A double has no fixed scale.');
  return cast(value, { type: 'decimal', precision: value.precision, scale: 0 });
};

/** A decimal column prints with its scale. */
export const spellingSql: SqlForm = (sql, value) =>
  sql.gives === 'string' ? fixedText(value) : convertSql(sql, value);
