// SQLite compares dates as text, in which `2024-01-31 23:00` comes before `2024-01-31T01:00`.
import { HOLE, isSignificant, spelling, standardText, type Token } from './token.ts';

const ISO = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)?$/;
/** Over one letter for each token: N is a name, V a lone value, and the others are as in `LETTERS`. */
const COLUMN_BEFORE = /(?<![.C])((?:N\.)*N)(?:[<>]=?|TB|B|T?B.A)$/;
const COLUMN_AFTER = /^([<>]=?)((?:N\.)*N)(?![.(])/;
const LETTERS: Record<string, string> = { BETWEEN: 'B', AND: 'A', NOT: 'T', COLLATE: 'C', CASE: 'x', END: 'x' };
const REACH = 12;

function letterOf(token: Token): string {
  if (token.text.includes(HOLE)) return [HOLE, `'${HOLE}'`].includes(token.text) ? 'V' : 'x';
  if (token.kind === 'symbol') return token.text.charAt(0);
  return LETTERS[spelling(token)] ?? (token.kind === 'word' || token.kind === 'name' ? 'N' : 'x');
}

/** For each value that is said to be above or below a column, that column. */
export function comparedColumns(all: Token[]): Map<Token, string> {
  const tokens = all.filter(isSignificant);
  const shape = tokens.map(letterOf).join('');
  const columns = new Map<Token, string>();
  for (const { index } of shape.matchAll(/(?<!\|)V(?!\|)/g)) {
    const before = COLUMN_BEFORE.exec(shape.slice(Math.max(0, index - REACH), index));
    const [, sign = '', after = ''] = COLUMN_AFTER.exec(shape.slice(index + 1, index + REACH)) ?? [];
    const start = before ? index - before[0].length : index + 1 + sign.length;
    const column = tokens.slice(start, start + (before?.[1] ?? after).length);
    if (column.length > 0) columns.set(tokens[index] as Token, column.map(standardText).join(''));
  }
  return columns;
}

/** SQL that spells a date as each row of the column does. Undefined if the date is not ISO 8601. */
export function speltLike(column: string, date: string): string | undefined {
  const [, day, time, digits = '', zone = 'Z'] = ISO.exec(date) ?? [];
  const instant = Date.parse(`${day}T${time}${zone}`);
  if (Number.isNaN(instant)) return undefined;
  const fraction = `.${digits}`.replace(/\.?0*$/, '');
  const inUtc = `${new Date(instant).toISOString().slice(0, 19).replace('T', ' ')}${fraction}+00`;
  const padded = `${day} ${time}.${digits.padEnd(9, '0')}`;
  const onClock = `substr('${padded}', 1, max(length(${column}), ${19 + fraction.length}))`;
  return ` CASE WHEN substr(${column}, 11, 1) <> ' ' THEN '${date}' WHEN ${column} LIKE '%+00' THEN '${inUtc}' ELSE ${onClock} END `;
}
