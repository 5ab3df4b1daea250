import { SQL_RULES, type SqlDialect } from './dialect.ts';
import { tokenize } from './lexer.ts';
import { nameOf, quoteNameFor } from './token.ts';

/** Rewrites each `[Name]` in the database's own quotes, and leaves the brackets of arrays alone. */
export function quoteBrackets(sql: string, dialect: SqlDialect): string {
  if (!/[["`]/.test(sql)) return sql;
  const rules = SQL_RULES[dialect];
  return tokenize(sql, rules)
    .map((token) => (token.kind === 'name' && !token.unclosed ? quoteNameFor(nameOf(token), rules) : token.text))
    .join('');
}
