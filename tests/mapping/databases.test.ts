import { describe, expect, test } from 'vitest';
import { hasMariadb, mariadbDatabase } from '../support/mariadb.ts';
import { hasPostgres, postgresDatabase, postgresTest } from '../support/postgres.ts';
import { csv, mappingProject } from './support.ts';

const TABLES = `
  CREATE TABLE items (id integer PRIMARY KEY, name text NOT NULL, price decimal(8,2), added date);
  INSERT INTO items VALUES (1, 'bolt', 1.10, '2024-01-01'), (2, 'nut', 0.50, '2024-02-01'), (3, 'gear', 9.00, NULL);
  CREATE TABLE audit (note text)`;

const SERVERS = [...(hasPostgres ? ['postgres'] : []), ...(hasMariadb ? ['mariadb'] : [])];

describe.each(['sqlite', 'duckdb', ...SERVERS])('on %s', (system) => {
  async function prepared(body, files = {}) {
    const server = await { postgres: postgresDatabase, mariadb: mariadbDatabase }[system]?.();
    const url = server?.url ?? `${system}:test.db`;
    const made = mappingProject(body, { ...files, 'millrace.yaml': `connections: {db: "${url}"}` });
    expect((await made.millrace('query', 'db', TABLES)).code).toBe(0);
    return made;
  }

  test('an update strategy inserts, updates, deletes and rejects, and constraints reject', async () => {
    const made = await prepared(
      `
      steps:
        rows: {source: {file: in.csv}}
        marked: {from: rows, update_strategy: op}
        items:
          from: marked
          target:
            connection: db
            table: ITEMS
            columns: [id, name]
            pre_sql: INSERT INTO audit VALUES ('before')
            post_sql: INSERT INTO audit SELECT concat('after ', count(*)) FROM items
        copy: {from: marked, target: {file: out.csv}}
      max_errors: 0$ParamErrors`,
      { 'in.csv': csv('op,id,name', '0,4,cog', '1,1,screw', '2,2,', '3,5,no', '0,3,twin', '1,9,absent') },
    );
    const state = 'SELECT concat(id, name) FROM items UNION ALL SELECT note FROM audit ORDER BY 1';
    expect((await made.attempt('--param', 'ParamErrors=0')).error).toMatch(/"items" rejected line 6 of in.csv/);
    expect(await made.query(state)).toEqual(['1bolt', '2nut', '3gear']);
    expect(made.has('out.csv')).toBe(false);

    expect(await made.run('--param', 'ParamErrors=1')).toMatchObject({ rowsRead: 6, rowsWritten: 5, rowsRejected: 2 });
    expect(await made.query(state)).toEqual(['1screw', '3gear', '4cog', 'after 3', 'before']);
    expect(made.lines('out.csv')).toEqual(['op,id,name', '0,4,cog', '0,3,twin']);
  });

  test('filters, queries, SQL for each row and every mode', async () => {
    const made = await prepared(`
      parameters: {name: {type: string, default: "o'gear"}}
      steps:
        some: {source: {connection: db, table: items, where: "id < 3 AND name <> '$$name'", order_by: id desc}}
        dearer: {from: some, sql: {connection: db, query: "SELECT name AS dearer FROM items WHERE price > ?price? AND (added IS NULL OR added < ?added?) ORDER BY id"}}
        a: {from: dearer, target: {file: a.csv}}
        fresh: {from: some, target: {connection: db, table: fresh, mode: truncate}}
        asked: {source: {connection: db, query: "SELECT id + 1, upper(name) FROM items WHERE id > 1", columns: {id: integer, name: string(3)}}}
        upserted: {from: asked, target: {connection: db, table: items, mode: upsert}}
        one: {source: {connection: db, query: "SELECT 1 AS id, 'x' AS name"}}
        custom: {from: one, target: {connection: db, table: items, mode: update, update_sql: "UPDATE items SET name = concat(name, :TU.name) WHERE id = :TU.id"}}
        none: {source: {connection: db, query: "SELECT id, price FROM items WHERE id > 9"}}
        cheap: {from: none, filter: price < 1}
        deleted: {from: cheap, target: {connection: db, table: items, mode: delete}}`);
    await made.run();
    expect(made.lines('a.csv')).toEqual([
      'id,name,price,added,dearer',
      '2,nut,0.50,2024-02-01,bolt',
      '2,nut,0.50,2024-02-01,gear',
      '1,bolt,1.10,2024-01-01,gear',
    ]);
    expect(await made.query('SELECT id, name FROM items UNION ALL SELECT -id, name FROM fresh ORDER BY 1')).toEqual([
      '-2|nut',
      '-1|bolt',
      '1|boltx',
      '2|nut',
      '3|NUT',
      '4|GEA',
    ]);
  });
});

test('a column that the table lacks fails the session, and no database keeps a row', async () => {
  const made = mappingProject(
    `
    steps:
      rows: {source: {file: in.csv}}
      a: {from: rows, target: {connection: "duckdb:a.duckdb", table: t}}
      b: {from: rows, target: {connection: db, table: items}}`,
    { 'in.csv': csv('id,nmae', '7,x') },
  );
  await made.millrace('query', 'db', TABLES);
  expect((await made.attempt()).error).toMatch(
    /"b" failed. The table "items" has no column "nmae". Did you mean "name"/,
  );
  expect(await made.query("SELECT count(*) FROM duckdb_tables() WHERE table_name = 't'", 'duckdb:a.duckdb')).toEqual([
    '0',
  ]);
});

postgresTest('values that no expression reads arrive as they were, and a reject names its key', async () => {
  const { url, query } = await postgresDatabase(`
    CREATE TABLE a (id int PRIMARY KEY, n numeric, f real, b boolean, z timestamptz, u uuid, j jsonb, l int[], y bytea, t text);
    INSERT INTO a VALUES (1, 123456789012345678901234567890123456789012.5, 0.1, true, '2024-06-01 12:00:00.123456+02', gen_random_uuid(), '{"a": 1}', '{1,2}', '\\x00ff', ''),
                         (2, 'NaN', 'NaN', false, 'infinity', NULL, NULL, NULL, NULL, E'a,"\\n'), (0, 1, 1, true, NULL, NULL, NULL, NULL, NULL, NULL);
    CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql AS 'SELECT n * 2'`);
  const made = mappingProject(`
    max_errors: 1
    steps:
      a: {source: {connection: "${url}", table: a}}
      e: {from: a, expression: {x: "IIF(b, 2, 4) / id"}}
      called: {from: e, sql: {connection: "${url}", query: "SELECT twice(?id?)"}}
      b: {from: called, target: {connection: "${url}", table: b}}`);
  await made.run();
  const columns = 'id, n, f, b, z, u, j, l, y, t';
  expect(await query(`SELECT ${columns} FROM b ORDER BY id`)).toEqual(
    await query(`SELECT ${columns} FROM a WHERE id > 0 ORDER BY id`),
  );
  expect(await query('SELECT x::int, twice FROM b ORDER BY id')).toEqual([
    { x: '2', twice: '2' },
    { x: '2', twice: '4' },
  ]);
  expect(made.rejects()).toEqual([expect.stringMatching(/^e,the row of a with id = 0,/)]);
});

postgresTest('a query with no rows still gives a new table its types', async () => {
  const { url, query } = await postgresDatabase('CREATE TABLE a (id int, price numeric(8,2), day date)');
  await mappingProject(`
    steps:
      a: {source: {connection: "${url}", query: SELECT * FROM a}}
      b: {from: a, target: {connection: "${url}", table: b}}`).run();
  const types = await query(
    "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'b'::regclass AND attnum > 0 ORDER BY attnum",
  );
  expect(types.map(({ format_type }) => format_type)).toEqual(['integer', 'numeric(8,2)', 'date']);
});

test("a query's endless dates stay endless", async () => {
  const made = mappingProject(`
    steps:
      a: {source: {connection: "file:.", query: "SELECT 'infinity'::DATE AS a, '-infinity'::DATE AS b, 'infinity'::TIMESTAMP AS c"}}
      b: {from: a, target: {file: out.csv}}`);
  await made.run();
  expect(made.lines('out.csv')).toEqual(['a,b,c', 'infinity,-infinity,infinity']);
});
