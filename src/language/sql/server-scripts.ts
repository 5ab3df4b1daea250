// Divides scripts as the tools of MySQL, SQL Server and Oracle do.
import type { SqlRules } from './dialect.ts';
import { tokenize } from './lexer.ts';
import { isSignificant, spelling, type Token } from './token.ts';

const MYSQL_ROUTINE =
  /^(BEGIN NOT ATOMIC|(CREATE|ALTER)( (?!TABLE|VIEW|INDEX)\S*)* (PROCEDURE|FUNCTION|TRIGGER|EVENT))\b/;
const PLSQL =
  /^(DECLARE|BEGIN|< <|CREATE (OR REPLACE )?((NON)?EDITIONABLE )?(PROCEDURE|FUNCTION|TRIGGER|PACKAGE|TYPE))(\s|$)/;
const BEGINS_TRANSACTION = /^BEGIN( (TRANSACTION|TRAN|WORK))?$/;
const HEAD_TOKENS = 16;

const headOf = (statement: Token[]): string => statement.slice(0, HEAD_TOKENS).map(spelling).join(' ');

export function isBlock(statement: Token[]): boolean {
  const head = headOf(statement);
  if (/^(COMMIT|ROLLBACK) /.test(head)) return !/^\w+ (TRANSACTION|TRAN|WORK)$/.test(head);
  return statement.some((token) => spelling(token) === ';') || (/^BEGIN /.test(head) && !BEGINS_TRANSACTION.test(head));
}

function lineAround(sql: string, { start }: Token): { before: string; rest: string } {
  const end = sql.indexOf('\n', start);
  return {
    before: sql.slice(sql.lastIndexOf('\n', start) + 1, start),
    rest: sql.slice(start, end < 0 ? undefined : end),
  };
}

function standsAlone(sql: string, token: Token, pattern: RegExp): boolean {
  const { before, rest } = lineAround(sql, token);
  return before.trim() === '' && pattern.test(rest);
}

/** Statements share variables, so a batch goes whole. GO ends it. */
function batches(sql: string, tokens: Token[]): Token[][] {
  const found: Token[][] = [[]];
  for (const token of tokens) {
    if (spelling(token) === 'GO' && standsAlone(sql, token, /^GO\s*(--.*)?$/is)) found.push([]);
    else found.at(-1)?.push(token);
  }
  // MERGE needs its semicolon, and a lone COMMIT must be known for one.
  return found.map((batch) =>
    /^(BEGIN|COMMIT|ROLLBACK)( TRAN\w*)? ;$/.test(headOf(batch)) ? batch.slice(0, -1) : batch,
  );
}

/** PL/SQL keeps its semicolons, and runs to a line that is only a slash. */
function oracleStatements(sql: string, tokens: Token[]): Token[][] {
  const found: Token[][] = [[]];
  for (const token of tokens) {
    const statement = found.at(-1) as Token[];
    const word = spelling(token);
    const ends =
      word === '/'
        ? standsAlone(sql, token, /^\/\s*$/)
        : word === ';' && !(PLSQL.test(headOf(statement)) && !BEGINS_TRANSACTION.test(headOf(statement)));
    if (ends) found.push([]);
    else statement.push(token);
  }
  return found;
}

/** How a word changes the depth of BEGIN and CASE. The other compound statements stand inside those. */
function nesting(word: string, previous: string, next: string): number {
  if (previous === '.' || previous === '@') return 0;
  if (word === 'BEGIN' || (word === 'CASE' && previous !== 'END')) return 1;
  return word === 'END' && !/^(IF|LOOP|WHILE|REPEAT|FOR)$/.test(next) ? -1 : 0;
}

/** A routine's body is known by its BEGIN and END, or by a DELIMITER line before it. */
function mysqlStatements(sql: string, tokens: Token[]): Token[][] {
  const found: Token[][] = [[]];
  let [delimiter, skipTo, depth] = [';', 0, 0];
  for (const [index, token] of tokens.entries()) {
    if (token.start < skipTo) continue;
    const statement = found.at(-1) as Token[];
    const word = spelling(token);
    if (word === 'DELIMITER' && statement.length === 0) {
      const { rest } = lineAround(sql, token);
      [delimiter, skipTo] = [rest.split(/\s+/)[1] || ';', token.start + rest.length];
      continue;
    }
    // It may end a word, as in END$$.
    const at =
      word === '' || depth > 0
        ? -1
        : sql.slice(token.start, token.start + word.length + delimiter.length - 1).indexOf(delimiter);
    if (at >= 0) {
      if (at > 0) statement.push({ ...token, text: token.text.slice(0, at) });
      skipTo = token.start + at + delimiter.length;
      found.push([]);
      continue;
    }
    statement.push(token);
    const change = delimiter === ';' ? nesting(word, spelling(tokens[index - 1]), spelling(tokens[index + 1])) : 0;
    const head = () => headOf(statement.length === 1 ? tokens.slice(index, index + 3) : statement);
    if (change !== 0 && MYSQL_ROUTINE.test(head())) depth = Math.max(0, depth + change);
  }
  return found;
}

const DIVIDERS = { mysql: mysqlStatements, mssql: batches, oracle: oracleStatements };

export function serverStatements(sql: string, rules: SqlRules, scripts: keyof typeof DIVIDERS): Token[][] {
  const tokens = tokenize(sql, rules).filter((token) => isSignificant(token) || token.unclosed);
  return DIVIDERS[scripts](sql, tokens).filter((statement) => statement.length > 0);
}
