// What databases spell differently in SQL that is written for all of them.

import { SQL_RULES, type SqlDialect } from '../../language/sql/dialect.ts';
import { quoteNameFor } from '../../language/sql/token.ts';
import { displayName, type TableName } from '../database.ts';

export function nameIn(dialect: SqlDialect, name: string): string {
  return quoteNameFor(name, SQL_RULES[dialect]);
}

export function tableIn(dialect: SqlDialect, { schema, name }: TableName): string {
  return displayName({ schema: schema && nameIn(dialect, schema), name: nameIn(dialect, name) });
}

/** NULL counts as the least value. The databases that cannot be told so take it so. */
export function orderIn(dialect: SqlDialect, names: string[], direction: 'ASC' | 'DESC'): string {
  const nulls = /^(mysql|mssql)/.test(dialect) ? '' : direction === 'ASC' ? ' NULLS FIRST' : ' NULLS LAST';
  return names.length > 0 ? `ORDER BY ${names.map((name) => `${name} ${direction}${nulls}`).join(', ')}` : '';
}

export function pageIn(dialect: SqlDialect, size: number, offset: number): string {
  const hasLimit = dialect !== 'mssql' && dialect !== 'oracle';
  return hasLimit ? `LIMIT ${size} OFFSET ${offset}` : `OFFSET ${offset} ROWS FETCH NEXT ${size} ROWS ONLY`;
}
