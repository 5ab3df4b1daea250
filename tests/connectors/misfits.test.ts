import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { postgresTest } from '../support/postgres.ts';
import { DATABASES, failureOf, files, replicate, store } from '../support/stores.ts';

// The destination's column, the source's, a value that fits, and one that the database would change or refuse.
const NARROWER = [
  ['postgres mariadb duckdb', 'decimal(6,2)', 'decimal(9,3)', '1.250', '1.255'],
  ['postgres mariadb duckdb', 'decimal(4,2)', 'integer', '99', '100'],
  ['postgres mariadb duckdb', 'integer', 'decimal(9,1)', '2.0', '1.5'],
  ['postgres mariadb duckdb', 'smallint', 'bigint', '-32768', '32768'],
  ['postgres mariadb duckdb', 'float4', 'double', '0.1', '0.123456789'],
  ['postgres mariadb duckdb sqlite', 'float8', 'bigint', '9007199254740992', '9007199254740993'],
  ['postgres mariadb duckdb', 'date', 'timestamp', '2020-01-01 00:00:00', '2020-01-01 10:00:00'],
  ['postgres mariadb duckdb', 'timestamp(0)', 'timestamp', '2020-01-01 10:00:00', '2020-01-01 10:00:00.5'],
  ['postgres duckdb', 'timestamp', 'text', '2020-01-01T10:00:00Z', '2020-01-01 10:00:00+02'],
  ['postgres mariadb duckdb', 'date', 'text', '2020-02-29', '03/04/2024'],
  ['postgres mariadb duckdb sqlite', 'integer', 'text', '1234', '01234'],
  ['postgres duckdb', 'boolean', 'integer', '1', '2'],
  ['postgres mariadb', 'varchar(3)', 'text', '🦊🦊🦊', 'abc  '],
  ['postgres', 'numeric(3,1)[]', 'text', '{1.5}', '{1.55}'],
  ['postgres', 'interval(0)', 'text', '00:00:01', '00:00:01.5'],
  ['postgres', 'inet', 'text', '10.0.0.1', 'nowhere'],
  ['mariadb', 'int unsigned', 'bigint', '4294967295', '-1'],
  ['mariadb', 'double(6,2)', 'double', '1.25', '1.255'],
  ['mariadb', 'double', 'double', '1.5', 'Infinity'],
  ['mariadb', 'datetime', 'timestamp', '9999-12-31 00:00:00', 'infinity'],
  ['mariadb', 'datetime', 'text', '2020-01-01T10:00:00Z', '2020-01-01 10:00:00+02'],
  ['mariadb', 'time', 'time', '10:00:00', '10:00:00.5'],
  ['mariadb', 'year', 'integer', '1999', '99'],
  ['mariadb', 'bit(4)', 'integer', '15', '16'],
  ['mariadb', "enum('a', 'b')", 'text', 'b', 'A'],
  ['mariadb', "set('a', 'b')", 'text', 'a,b', 'b,a'],
  ['mariadb duckdb', 'tinyint', 'integer', '127', '128'],
  ['duckdb', 'integer[]', 'text', '[1]', '[1.5]'],
  ['duckdb', 'decimal(6,2)', 'text', '1.5', 'NaN'],
  ['sqlite', 'decimal(20,2)', 'decimal(20,2)', '19.90', '1234567890123456.78'],
];

describe.each(DATABASES)('an existing column in %s', (kind) => {
  test.each(NARROWER.filter(([kinds]) => kinds.includes(kind)).map((row) => row.slice(1)))(
    'of type %s takes %s %s and refuses %s',
    async (type, sourceType, good, bad) => {
      const source = await store(
        'duckdb',
        `CREATE TABLE t (id int PRIMARY KEY, v ${sourceType}); INSERT INTO t VALUES (1, '${good}'), (2, '${bad}')`,
      );
      const target = await store(kind, `CREATE TABLE t (id int PRIMARY KEY, v ${type})`);
      await replicate(source, target, { tables: { t: { where: 'id = 1' } } });
      const before = await target.rows('SELECT * FROM t');

      const message = await failureOf(replicate(source, target, { tables: ['t'] }));

      expect(message).toContain('Table "t", column "v", row 2');
      expect(message).toContain(bad);
      expect(before).toHaveLength(1);
      expect(await target.rows('SELECT * FROM t')).toEqual(before);
    },
  );

  test('that is NOT NULL refuses NULL, naming the line of the file, and no column is added', async () => {
    const target = await store(kind, "CREATE TABLE t (id int, v text NOT NULL); INSERT INTO t VALUES (9, 'old')");
    const message = await failureOf(
      replicate(files({ 't.csv': 'id,v,extra\n1,"a\nb",x\n2,,y\n' }), target, { tables: ['t'] }),
    );
    expect(message).toContain('Table "t", column "v", row 2 (line 4 of t.csv): NULL');
    expect(await target.rows('SELECT * FROM t')).toEqual([['9', 'old']]);
  });

  test("with a CHECK fails the load in the database's words", async () => {
    const target = await store(kind, 'CREATE TABLE t (note text, v int CHECK (v < 5)); INSERT INTO t (v) VALUES (0)');
    const message = await failureOf(
      replicate(files({ 't.csv': 'note,v\n"a\nb",1\n"c\nd",2\ne,7\nf,3\n' }), target, { tables: ['t'] }),
    );
    expect(message).toMatch(kind === 'duckdb' ? /"t".*CHECK/ : /"t", row 3.*check/i);
    expect(await target.rows('SELECT v FROM t')).toEqual([['0']]);
  });
});

postgresTest('PostgreSQL refuses NUL in text, and the table is not created', async () => {
  const target = await store('postgres');
  const message = await failureOf(
    replicate(files({ 't.jsonl': '{"v":"a"}\n{"v":"a\\u0000b"}\n' }), target, { tables: ['t'] }),
  );
  expect(message).toMatch(/Table "t", column "v", row 2.*"a\\u0000b" holds a NUL/);
  expect(await target.rows("SELECT to_regclass('t')")).toEqual([[null]]);
});

postgresTest('two PostgreSQL tables of different sizes are not piped unchecked', async () => {
  const source = await store('postgres', 'CREATE TABLE t (v numeric(9,3)); INSERT INTO t VALUES (1.255)');
  const target = await store('postgres', 'CREATE TABLE t (v numeric(9,2))');
  expect(await failureOf(replicate(source, target, { tables: ['t'] }))).toContain('"1.255" does not fit numeric(9,2)');
});

describe('a SQLite source', () => {
  test('whose values disobey their declared types gets the types that they obey', async () => {
    const source = await store(
      'sqlite',
      `CREATE TABLE t (a INTEGER, b INTEGER, c DECIMAL(4,2), d DATE, e BOOLEAN, f, g BLOB, h DECIMAL(4,2));
       WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
       INSERT INTO t SELECT 1, 1, 1.5, '2020-01-01', 1, 1, x'00', 1.5 FROM n;
       INSERT INTO t VALUES ('abc', 1.5, 1.005, '2020-02-30', 2, 9007199254740993, 'text', 2)`,
    );
    const target = await store('duckdb');
    expect(await replicate(source, target, { tables: ['t'] })).toEqual({ rowsRead: 20001, rowsWritten: 20001 });
    expect(await target.rows('SELECT COLUMNS(*)::VARCHAR FROM t OFFSET 19999')).toEqual([
      ['1', '1.0', '1.500', '2020-01-01', '1', '1', '\\x00', '1.50'],
      ['abc', '1.5', '1.005', '2020-02-30', '2', '9007199254740993', 'text', '2.00'],
    ]);
  });

  test('gives the rows of a view in its order, and only those', async () => {
    const source = await store(
      'sqlite',
      'CREATE TABLE t (v INT); INSERT INTO t VALUES (1), (3), (2); CREATE VIEW top AS SELECT v FROM t ORDER BY v DESC LIMIT 2',
    );
    const target = await store('csv');
    await replicate(source, target, { tables: ['top'] });
    expect(target.read('top.csv')).toBe('v\n3\n2\n');
  });

  test('gives back every decimal and float that was loaded into it', async () => {
    const units = fc.sample(fc.bigInt(1n - 10n ** 15n, 10n ** 15n - 1n), { numRuns: 3000, seed: 1 });
    const values = units.map((unit, index) => `(${unit / 10n ** BigInt(index % 15)})`).join();
    const source = await store(
      'duckdb',
      `CREATE TABLE t AS SELECT (u::DECIMAL(15,0) * 0.01)::DECIMAL(15,2) a, (u::DECIMAL(15,0) * 0.000000001)::DECIMAL(15,9) b,
         u::BIGINT c, a::VARCHAR::DOUBLE d, u / 7 e FROM (VALUES ${values}) v(u)`,
    );
    const middle = await store('sqlite');
    await replicate(source, middle, { tables: ['t'] });
    await replicate(middle, source, { tables: { t: { as: 'back' } } });
    expect(await source.rows('SELECT count(*) FROM (FROM t INTERSECT ALL FROM back)')).toEqual([['3000']]);
  });

  test('with text that is not UTF-8 is refused', async () => {
    const source = await store(
      'sqlite',
      "CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('ok'), (CAST(x'63e972' AS TEXT))",
    );
    expect(await failureOf(replicate(source, await store('sqlite'), { tables: ['t'] }))).toMatch(
      /"v", row 2.*63e972 is not UTF-8/,
    );
  });
});
