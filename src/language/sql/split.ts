import { SQL_RULES, type SqlDialect, type SqlRules } from './dialect.ts';
import { tokenize } from './lexer.ts';
import { isBlock, serverStatements } from './server-scripts.ts';
import { isSignificant, spelling, type Token } from './token.ts';

export interface Statement {
  /** Without its semicolon, or the comments around it. */
  text: string;
  /** Where it starts, counted from 1. */
  line: number;
  /** Its first word, in upper case. */
  keyword: string;
  /** Set if it is a program of statements, so that its first word does not tell what it does. */
  isBlock?: true;
}

const TRIGGER_HEAD = /^(EXPLAIN (QUERY PLAN )?)?CREATE (TEMP |TEMPORARY )?TRIGGER /;

/** Whether `word`, coming after `statement`, starts a body whose semicolons do not end the statement. */
function opensBody(word: string, statement: Token[], rules: SqlRules): boolean {
  if (word === 'ATOMIC') return spelling(statement.at(-1)) === 'BEGIN' && spelling(statement[0]) === 'CREATE';
  return word === 'BEGIN' && rules.triggerBodies && TRIGGER_HEAD.test(statement.slice(0, 7).map(spelling).join(' '));
}

/** The significant tokens of each statement that has any. */
function tokensByStatement(sql: string, rules: SqlRules): Token[][] {
  if (rules.scripts) return serverStatements(sql, rules, rules.scripts);
  const statements: Token[][] = [];
  let statement: Token[] = [];
  let parentheses = 0;
  let inBody = false;
  for (const token of tokenize(sql, rules)) {
    // An unclosed comment would hide the statements after it, so it is left for the database to see.
    if (!isSignificant(token) && !token.unclosed) continue;
    const word = spelling(token);
    if (word === ';' && parentheses === 0 && !inBody) {
      statements.push(statement);
      statement = [];
      continue;
    }
    if (word === '(') parentheses++;
    else if (word === ')' && parentheses > 0) parentheses--;
    // The END of a CASE never follows a semicolon.
    else if (word === 'END' && [';', 'ATOMIC'].includes(spelling(statement.at(-1)))) inBody = false;
    else inBody ||= opensBody(word, statement, rules);
    statement.push(token);
  }
  return [...statements, statement].filter((tokens) => tokens.length > 0);
}

export interface LexedStatement {
  /** Without spaces and comments. */
  tokens: Token[];
  start: number;
  end: number;
  line: number;
}

export function lexStatements(sql: string, rules: SqlRules): LexedStatement[] {
  let line = 1;
  let counted = 0;
  return tokensByStatement(sql, rules).map((tokens) => {
    const { start } = tokens[0] as Token;
    const last = tokens.at(-1) as Token;
    for (; counted < start; counted++) if (sql[counted] === '\n') line++;
    return { tokens, start, end: last.start + last.text.length, line };
  });
}

export function splitStatements(sql: string, dialect: SqlDialect): Statement[] {
  return lexStatements(sql, SQL_RULES[dialect]).map(({ tokens, start, end, line }) => ({
    text: sql.slice(start, end),
    line,
    keyword: spelling(tokens.find(({ kind }) => kind === 'word')),
    ...(SQL_RULES[dialect].scripts && isBlock(tokens) && { isBlock: true as const }),
  }));
}
