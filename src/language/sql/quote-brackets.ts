import { SQL_RULES, type SqlDialect } from './dialect.ts';
import { tokenize } from './lexer.ts';
import { standardText } from './token.ts';

/** Rewrites each `[Name]` as `"Name"`, and leaves the brackets of arrays alone. */
export function quoteBrackets(sql: string, dialect: SqlDialect): string {
  return tokenize(sql, SQL_RULES[dialect]).map(standardText).join('');
}
