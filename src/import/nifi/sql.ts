// NiFi pastes an expression's value into SQL. Here it stays a value, or the name of a table.
import { splitProperty } from '../../language/nifi/pieces.ts';
import { SQL_RULES } from '../../language/sql/dialect.ts';
import { tokenize } from '../../language/sql/lexer.ts';
import { HOLE, isSignificant, spelling } from '../../language/sql/token.ts';

const BEFORE_VALUE =
  /^([<>=!]+|[-+*/]|LIKE|LIMIT|OFFSET|TOP|BETWEEN|THEN|ELSE|FROM|JOIN|INTO|UPDATE|TABLE|TRUNCATE|EXISTS)$/;

/** The first expression that stands where it may be a piece of SQL. */
export function fragmentIn(sql: string): string | undefined {
  const pieces = splitProperty(sql, 'expressions');
  const expressions = pieces.filter(({ kind }) => kind !== 'text').map(({ text }) => text);
  const holed = pieces.map(({ kind, text }) => (kind === 'text' ? text : HOLE)).join('');
  if (expressions.length === 0 || holed.trim() === HOLE) return undefined;
  const words: string[] = [];
  for (const token of tokenize(holed, SQL_RULES.postgres)) {
    const [first] = expressions.splice(0, token.text.split(HOLE).length - 1);
    if (!isSignificant(token)) continue;
    const previous = words.at(-1) ?? '';
    const isValue =
      BEFORE_VALUE.test(previous) ||
      (previous === 'AND' && words.at(-3) === 'BETWEEN') ||
      (/^[(,]$/.test(previous) && words.includes('VALUES'));
    if (first && !/['"`\]]$/.test(token.text) && !(token.text === HOLE && isValue)) return first;
    words.push(spelling(token));
  }
  return undefined;
}
