import { quoteText } from '../../language/sql/literal.ts';
import { quoteName } from '../../language/sql/token.ts';
import { isTextual } from '../servers/narrowing.ts';
import type { Comparing } from '../servers/session.ts';
import type { MysqlColumn } from './types.ts';

const ORDERS_BY_BYTES = /^utf8mb4_(nopad|0900)_bin$/;

export const MYSQL_COMPARING: Comparing<MysqlColumn> = {
  ordersTextByBytes: true,
  operand(column, isOrdered) {
    const name = quoteName(column.name);
    const isOwnOrder = !isTextual(column) || (!column.members && ORDERS_BY_BYTES.test(column.collation ?? ''));
    return isOrdered && !isOwnOrder ? `CAST(CONVERT(${name} USING utf8mb4) AS BINARY)` : name;
  },
  literal(text, { type: { kind } }) {
    if (kind === 'binary') return `X'${text.slice(2)}'`;
    // In quotes, a number would be compared as a float.
    return kind === 'integer' || kind === 'decimal' ? text : quoteText(text);
  },
  limit: (count) => `LIMIT ${count}`,
};
