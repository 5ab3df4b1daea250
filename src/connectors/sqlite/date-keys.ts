// SQLite holds a date as text, so a key matches only as it was spelt: with a T or a space, a Z, or more zeros.
import type { Database as Sqlite } from 'better-sqlite3';
import { quoteName } from '../../language/sql/token.ts';
import { type Layout, writtenColumns } from '../loading/layout.ts';
import { nameList } from '../loading/sql-text.ts';
import type { RowStatements, Values } from './row-statements.ts';

const MOMENT = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.(\d*?)0*)?(Z|[+-]\d\d(?::\d\d)?)?$/;
const FRACTION_DIGITS = [0, 3, 6];
const UTC = ['', 'Z', '+00:00'];
const SPELLINGS = 2 * FRACTION_DIGITS.length * UTC.length;

function spellingsOf(value: Values[number]): Values {
  const [, day, time, digits = '', zone = ''] = MOMENT.exec(String(value)) ?? [];
  if (!day) return Array(SPELLINGS).fill(value);
  const spellings = [];
  for (const length of FRACTION_DIGITS) {
    const clock = digits || length > 0 ? `${time}.${digits.padEnd(length, '0')}` : time;
    for (const utc of UTC) {
      const rest = clock + (UTC.includes(zone) ? utc : zone);
      spellings.push(`${day} ${rest}`, `${day}T${rest}`);
    }
  }
  return spellings;
}

/** Gives each row the key of the stored row that has the same dates, if there is one. */
export function matchingDates(sqlite: Sqlite, table: string, layout: Layout, statements: RowStatements): RowStatements {
  const columns = writtenColumns(layout);
  const key = columns.flatMap(({ name, source }, at) =>
    layout.key.includes(name) ? { name, at, isDate: source.type.kind.startsWith('timestamp') } : [],
  );
  const dates = key.filter(({ isDate }) => isDate);
  if (dates.length === 0 || !sqlite.prepare(`SELECT 1 FROM ${table}`).get()) return statements;
  const finder = (spellings: number) => {
    const tests = key.map(({ name, isDate }) => `${quoteName(name)} IN (${Array(isDate ? spellings : 1).fill('?')})`);
    const names = nameList(dates.map(({ name }) => name));
    return sqlite.prepare<[Values], Values>(`SELECT ${names} FROM ${table} WHERE ${tests.join(' AND ')}`).raw();
  };
  const [same, alike] = [finder(1), finder(SPELLINGS)];
  function respelt(rows: Values): Values {
    for (let start = 0; start < rows.length; start += columns.length) {
      const values = key.map(({ at }) => rows[start + at] ?? null);
      if (same.get(values)) continue;
      const stored = alike.get(values.flatMap((value, index) => (key[index]?.isDate ? spellingsOf(value) : [value])));
      if (stored) for (const [index, { at }] of dates.entries()) rows[start + at] = stored[index] ?? null;
    }
    return rows;
  }
  const { one, many } = statements;
  return { ...statements, one: (row) => one(respelt(row)), many: many && ((rows) => many(respelt(rows))) };
}
