import { expect, test } from 'vitest';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { csv, mappingProject, outputsOf } from './support.ts';

test('a column that is empty in one place keeps its numbers, and one that is text there keeps its spelling', async () => {
  const made = mappingProject(
    `
    steps:
      both: {source: {file: "in/*.csv"}}
      sorted: {from: both, sort: [amount]}
      out: {from: sorted, target: {file: both.csv}}
      wide: {source: {file: wide.csv}}
      long: {from: wide, normalize: {columns: {sales: [q1, q2]}}}
      most: {from: long, aggregate: {columns: {most: MAX(sales)}}}
      top: {from: most, target: {file: most.csv}}`,
    {
      'in/a.csv': csv('amount,code,flag', '10,1.10,TRUE', '9,1.1,FALSE'),
      'in/b.csv': csv('amount,code,flag', ',2.a,maybe'),
      'wide.csv': csv('id,q1,q2', '1,9,', '2,10,'),
    },
  );
  await made.run();
  expect(made.lines('both.csv').slice(1)).toEqual(['9,1.1,FALSE', '10,1.10,TRUE', ',2.a,maybe']);
  expect(made.lines('most.csv')).toEqual(['most', '10']);
});

test('numbers with N/A among them are still ordered as numbers, and codes as text', async () => {
  const { outputs } = await outputsOf(
    { rows: csv('a,b,code', '9,10,9', 'N/A,-,A1', '100,20,100', '-5,NULL,20') },
    {
      sorted: '{from: rows, sort: [a]}',
      codes: '{from: rows, sort: [code]}',
      top: '{from: rows, rank: {top: 1, of: a}}',
      _known: `{from: rows, filter: "a != 'N/A' AND b != 'NULL'"}`,
      above: '{from: _known, filter: a > b}',
      ends: '{from: rows, aggregate: {columns: {a: MAX(a), b: MAX(b), c: MIN(b), gap: "MAX(a, code = \'A1\')"}}}',
      most: '{from: _known, aggregate: {columns: {a: MAX(a), code: MAX(code)}}}',
    },
  );
  expect(outputs).toEqual({
    sorted: 'a,b,code -5,NULL,20 9,10,9 100,20,100 N/A,-,A1',
    codes: 'a,b,code 100,20,100 -5,NULL,20 9,10,9 N/A,-,A1',
    top: 'a,b,code,RANKINDEX 100,20,100,1',
    above: 'a,b,code 100,20,100',
    ends: 'a,b,c,gap 100,20,10,N/A',
    most: 'a,code 100,9',
  });
});

test("so are SQLite's numbers with an empty string among them, unless the column is text", async () => {
  const made = mappingProject(`
    steps:
      rows: {source: {connection: db, table: t}}
      most: {from: rows, aggregate: {columns: {n: MAX(n), code: MAX(code)}}}
      out: {from: most, target: {file: out.csv}}`);
  const table = "CREATE TABLE t (n NUMERIC, code TEXT); INSERT INTO t VALUES (9, '9'), ('', ''), (100, '100')";
  await made.millrace('query', 'db', table);
  await made.run();
  expect(made.lines('out.csv')[1]).toBe('100,9');
});

test('rows are appended below a last line that has no end, and to an empty file below a header', async () => {
  const made = mappingProject(
    `
    steps:
      rows: {source: {file: in.csv}}
      cut: {from: rows, target: {file: cut.txt, mode: append, delimited: {}}}
      empty: {from: rows, target: {file: empty.txt, mode: append, delimited: {header: true}}}`,
    { 'in.csv': csv('id,name', '1,a'), 'cut.txt': '0,x', 'empty.txt': '' },
  );
  await made.run();
  expect([made.read('cut.txt'), made.read('empty.txt')]).toEqual(['0,x\n1,a\n', 'id,name\n1,a\n']);
});

postgresTest("an instant stays itself, whatever the workflow's zone and the server's", async () => {
  const db = await postgresDatabase(`
    DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET timezone = ''America/New_York''', current_database()); END $$;
    CREATE TABLE events (id int PRIMARY KEY, at timestamptz);
    INSERT INTO events VALUES (1, '2024-10-27 00:30Z'), (2, '2024-10-27 01:30Z'), (3, '2024-01-01 12:00Z');
    CREATE TABLE loaded (id int, zoned timestamptz, wall timestamp);
    CREATE TABLE bound AS SELECT id, NULL::timestamptz AS at FROM events`);
  const made = mappingProject(
    `
    steps:
      events: {source: {connection: db, table: events, order_by: [id]}}
      again: {source: {connection: db, table: events}}
      pairs: {from: [events, again], join: {on: [at]}}
      paired: {from: pairs, target: {file: pairs.csv, columns: [id]}}
      groups: {from: events, aggregate: {by: [at], columns: {v: {variable: id}, n: COUNT(*)}}}
      grouped: {from: groups, target: {file: groups.csv, columns: [n]}}
      single: {from: events, filter: id != 2}
      computed: {from: single, expression: {zoned: "IIF(id > 0, at)", wall: "IIF(id > 0, at)"}}
      load: {from: computed, target: {connection: db, table: loaded, columns: [id, zoned, wall]}}
      set:
        from: single
        target: {connection: db, table: bound, mode: update, update_sql: "UPDATE bound SET at = :TU.at WHERE id = :TU.id"}`,
    {
      'millrace.yaml': `connections: {db: "${db.url}"}`,
      'workflows/w.yaml': 'workflow: w\ntimezone: Europe/Paris\ntasks: {s: {session: m}}',
    },
  );
  await made.run();
  expect(made.lines('pairs.csv')).toEqual(['id', '1', '2', '3']);
  expect(made.lines('groups.csv')).toEqual(['n', '1', '1', '1']);
  const same = `SELECT (zoned = e.at)::text AS zoned, (b.at = e.at)::text AS bound, wall::text
    FROM loaded JOIN events e USING (id) JOIN bound b USING (id) ORDER BY id`;
  expect(await db.query(same)).toEqual([
    { zoned: 'true', bound: 'true', wall: '2024-10-27 02:30:00' },
    { zoned: 'true', bound: 'true', wall: '2024-01-01 13:00:00' },
  ]);
});

postgresTest('intervals, and numbers too long to compute with, sort and rank by their size', async () => {
  const long = `1.${'1'.repeat(40)}`;
  const db = await postgresDatabase(`CREATE TABLE t (id int, n numeric, span interval); INSERT INTO t VALUES
    (1, -${long}2, '1 hour'), (2, -${long}, '9 days'), (3, 20, '10 days'), (4, 100, '1 year 2 mons')`);
  const made = mappingProject(
    `
    steps:
      rows: {source: {connection: db, query: SELECT * FROM t ORDER BY id DESC}}
      by_n: {from: rows, sort: [n]}
      n: {from: by_n, target: {file: n.csv, columns: [id]}}
      by_span: {from: rows, rank: {bottom: 4, of: span}}
      span: {from: by_span, target: {file: span.csv, columns: [id]}}`,
    { 'millrace.yaml': `connections: {db: "${db.url}"}` },
  );
  await made.run();
  for (const name of ['n.csv', 'span.csv']) expect(made.lines(name).join(), name).toBe('id,1,2,3,4');
});
