import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { renderSql } from '../../src/language/sql/render.ts';

const DATE = { source: '$$since', value: { type: 'datetime', text: '2024-01-31T10:00:00.500+01:00' } };
const render = (sql) =>
  renderSql(
    { $syntax: 'sql', parts: sql.split('?').flatMap((part, index) => (index ? [DATE, part] : part)) },
    'sqlite',
  );

const sqlite = new Sqlite(':memory:');
sqlite.exec(`CREATE TABLE t (place TEXT, at DATETIME); INSERT INTO t VALUES
  ('before', '2024-01-31 10:00:00'), ('before', '2024-01-31T09:00:00'), ('before', '2024-01-31 09:00:00+00'),
  ('same', '2024-01-31 10:00:00.500000'), ('same', '2024-01-31 10:00:00.5'), ('same', '2024-01-31 09:00:00.5+00'),
  ('after', '2024-01-31 10:00:01'), ('after', '2024-01-31T11:00:00'), ('after', '2024-01-31 09:30:00+00'), ('none', NULL)`);

test.each([
  ["at > '?'", ['after']],
  ['t.[at]>=?', ['same', 'after']],
  ["'?' > main.t.at", ['before']],
  ["at BETWEEN '?' AND '?'", ['same']],
  ["NOT at NOT BETWEEN '2000' AND ?", ['before', 'same']],
])('in SQLite, %s holds however a row spells its date', (condition, places) => {
  const found = sqlite
    .prepare(render(`SELECT place FROM t WHERE ${condition}`))
    .pluck()
    .all();
  expect(found).toEqual(places.flatMap((place) => [place, place, place]));
});

test.each([
  "UPDATE t SET at = '?'",
  "SELECT datetime(at) > '?'",
  "SELECT at <> '?'",
  "SELECT '?' > CASE WHEN 1 THEN at END",
  "SELECT at > '?' || 'x'",
])('a date is left as it is in %s', (sql) => expect(render(sql)).toBe(sql.replace('?', DATE.value.text)));
