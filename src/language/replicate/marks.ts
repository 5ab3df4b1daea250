// REPLICATE_LASTMODTIME() and REPLICATE_NEXTINTERVAL(), by which a SELECT writes its own incremental filter.
import { tokenize } from '../sql/lexer.ts';
import { isSignificant, nameOf, spelling, type Token } from '../sql/token.ts';
import { rewriteCalls } from './calls.ts';
import { REPLICATE_RULES } from './select.ts';

const [LAST, NEXT] = ['REPLICATE_LASTMODTIME', 'REPLICATE_NEXTINTERVAL'];

const wordsOf = (sql: string): Token[] => tokenize(sql, REPLICATE_RULES).filter(isSignificant);

export const usesNextInterval = (sql: string): boolean => wordsOf(sql).some((token) => spelling(token) === NEXT);

export const usesMark = (sql: string): boolean =>
  wordsOf(sql).some((token) => spelling(token) === LAST || spelling(token) === NEXT);

/** `last` and `next` are SQL. */
export function withMarks(sql: string, last: string, next = 'NULL'): string {
  return rewriteCalls(sql, (name) => (name === LAST ? last : name === NEXT ? next : undefined));
}

/** The column in `column >= REPLICATE_LASTMODTIME()`, and whether the result has it under that name. */
export function markedColumn(sql: string): { name: string; isSelected: boolean } | undefined {
  const tokens = wordsOf(sql);
  const at = tokens.findIndex((token) => spelling(token) === LAST);
  const before = tokens.slice(0, Math.max(at, 0));
  const place = before.findLastIndex(({ text }) => !/^[>=]+$/.test(text));
  const column = before[place];
  if (!column || before[place + 1]?.text[0] !== '>' || !['word', 'name'].includes(column.kind)) return undefined;
  const name = nameOf(column);
  const list = tokens.slice(0, tokens.findIndex((token) => spelling(token) === 'FROM') + 1);
  const isItem = (token: Token, index: number) =>
    (token.text === '*' || nameOf(token).toLowerCase() === name.toLowerCase()) &&
    /^(,|FROM)$/.test(spelling(list[index + 1]));
  return { name, isSelected: list.some(isItem) };
}
