// SQLite's columns hold any kind of value, so a condition lets through whatever it cannot judge.

import { quoteText } from '../../language/sql/literal.ts';
import { quoteName } from '../../language/sql/token.ts';
import { momentOf } from '../loading/moments.ts';
import type { Condition, Selection } from '../selection.ts';
import type { Column } from '../types.ts';

const isMoment = ({ type }: Column): boolean => /^(date|timestamp)/.test(type.kind);

function conditionSql({ operator, values }: Condition, column: Column): string | undefined {
  const name = quoteName(column.name);
  const [first = ''] = values;
  const compared = (left: string, list: string[]) => `${left} ${operator} (${list.join(', ')})`;
  if (values.some((value) => value.includes('\0'))) return undefined;
  // Numbers sort before all text, and blobs after it.
  if (column.type.kind === 'integer') return `${compared(name, values)} OR ${name} >= ''`;
  if (column.type.kind === 'uuid' && operator === 'in')
    return compared(name, values.flatMap((value) => [value.toLowerCase(), value.toUpperCase()]).map(quoteText));
  if (column.type.kind === 'text')
    return `${compared(`${name} COLLATE BINARY`, values.map(quoteText))} OR ${name} < '' OR ${name} >= x''`;
  if (!isMoment(column) || operator === 'in' || !/^\d{4}-/.test(first) || momentOf(first)?.era !== '') return undefined;
  // However its time and zone are spelt, a value starts with a date that is two days off at most.
  const day = quoteText(first.slice(0, 10));
  return operator.startsWith('>')
    ? `${name} >= coalesce(date(${day}, '-2 days'), '') OR ${name} < '0'`
    : `${name} < coalesce(date(${day}, '+3 days'), 'A')`;
}

function orderSql(column: Column): string {
  const name = quoteName(column.name);
  if (isMoment(column)) return `unixepoch(${name}, 'subsec'), replace(${name}, 'T', ' ')`;
  return column.type.kind === 'decimal' ? `CAST(${name} AS NUMERIC)` : `${name} COLLATE BINARY`;
}

export function sqliteClauses({ where, orderBy, limit }: Selection, columns: Column[]): string {
  const named = (name: string) => columns.find((column) => column.name === name) as Column;
  const conditions = where.flatMap((condition) => {
    const sql = conditionSql(condition, named(condition.column));
    return sql ? `(${sql}${condition.orNull ? ` OR ${quoteName(condition.column)} IS NULL` : ''})` : [];
  });
  return [
    conditions.length > 0 ? ` WHERE ${conditions.join(' AND ')}` : '',
    orderBy === undefined ? '' : ` ORDER BY ${orderSql(named(orderBy))}`,
    limit === undefined ? '' : ` LIMIT ${limit}`,
  ].join('');
}
