import { describe, expect, test } from 'vitest';
import { hasMariadb } from '../support/mariadb.ts';
import { hasPostgres } from '../support/postgres.ts';
import { DATABASES, FORMATS, failureOf, files, replicate, store } from '../support/stores.ts';
import { differing, EVERY_TYPE, EVERY_VALUE, entryOf, opened, textsOf } from './support.ts';

process.env.TZ = 'Pacific/Chatham';

const LAX = "SET sql_mode = 'ANSI_QUOTES,ALLOW_INVALID_DATES';";
const all = { tables: ['t'] };

describe.skipIf(!hasMariadb)('values from MySQL', () => {
  test.each([...DATABASES, ...FORMATS])('come back from %s unchanged', async (kind) => {
    const home = await store('mariadb', `${EVERY_TYPE}; ${EVERY_VALUE}; CREATE TABLE back LIKE t`);
    const middle = await store(kind);
    await replicate(home, middle, all);
    await replicate(middle, home, { tables: { t: { as: 'back' } } });
    expect(await home.rows(differing('t', 'back'))).toEqual([]);
  });

  test.skipIf(!hasPostgres).each([
    ['pitfall 1: the declared scale is kept', 'decimal(12,6)', '0.012330', 'numeric(12,6)', '0.012330'],
    ['pitfall 2: a wide decimal keeps its size', 'decimal(40,20)', '1.5', 'numeric(40,20)', `1.5${'0'.repeat(19)}`],
    ['pitfall 4: a bigint is not rounded', 'bigint', '9007199254740993', 'bigint', '9007199254740993'],
    ['pitfall 6: int unsigned widens', 'int unsigned', '4294967295', 'bigint', '4294967295'],
    ['pitfall 6: smallint unsigned widens', 'smallint unsigned', '65535', 'integer', '65535'],
    [
      'pitfall 6: bigint unsigned is a decimal',
      'bigint unsigned',
      '18446744073709551615',
      'numeric(20,0)',
      '18446744073709551615',
    ],
    ['pitfall 7: tinyint(1) is no boolean', 'tinyint(1)', '-5', 'smallint', '-5'],
    ['pitfall 8: bits are an integer', "bit(16) DEFAULT b'0'", "b'101'", 'integer', '5'],
    ['pitfall 9: a date keeps its day', 'date', "'1975-05-11'", 'date', '1975-05-11'],
    [
      'pitfall 10: a datetime keeps its clock',
      'datetime',
      "'2016-04-14 20:00'",
      'timestamp without time zone',
      '2016-04-14 20:00:00',
    ],
    [
      'pitfall 11: microseconds stay',
      'datetime(6)',
      "'2017-01-01 00:00:00.000010'",
      'timestamp without time zone',
      '2017-01-01 00:00:00.00001',
    ],
    [
      'pitfall 14: year 9 is no zero date',
      'datetime',
      "'0009-12-04'",
      'timestamp without time zone',
      '0009-12-04 00:00:00',
    ],
    ['pitfall 16: nothing is not NULL', 'varchar(3) NOT NULL', "''", 'character varying(3)', ''],
    [
      'pitfall 18: JSON is carried as text',
      'json',
      `'{"id": 7088992364139642880}'`,
      'json',
      '{"id": 7088992364139642880}',
    ],
    [
      "a timestamp is an instant, whatever the server's zone",
      'timestamp NULL',
      "'2020-06-01 12:00'",
      'timestamp with time zone',
      '2020-06-01 12:00:00+00',
    ],
    ['a float keeps more than six digits', 'float', '1.2345678', 'real', '1.2345678'],
    ['a time that is a span becomes text', 'time', "'-838:59:59'", 'text', '-838:59:59'],
  ])('%s', async (_, type, value, expectedType, expected) => {
    const source = await store('mariadb', `CREATE TABLE t (v ${type}); INSERT INTO t VALUES (${value})`);
    const target = await store('postgres');
    await replicate(source, target, all);
    const typeOf =
      "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attname = 'v'";
    expect(await target.rows(`SET TimeZone = 'UTC'; SELECT v, (${typeOf}) FROM t`)).toEqual([[expected, expectedType]]);
  });

  test('pitfall 13: zero dates become NULL in a nullable column, and are counted once', async () => {
    const source = await store(
      'mariadb',
      `${LAX} CREATE TABLE t (id int PRIMARY KEY, v datetime NOT NULL);
       INSERT INTO t VALUES (1, '2020-01-01'), (2, '0000-00-00'), (3, '2022-11-00'), (4, '2021-02-30'), (5, '2020-01-31')`,
    );
    const [target, lines] = [await store('sqlite'), []];
    const result = await replicate(source, target, all, { log: (line) => lines.push(line) });
    expect(result).toMatchObject({ rowsWritten: 5, outputs: [['lossy_changes', { text: '3' }]] });
    expect(lines.join('\n')).toContain('column "v", zero or impossible dates became NULL: 3 in all');
    expect(await target.rows('SELECT id FROM t WHERE v IS NULL')).toEqual([['2'], ['3'], ['4']]);
  });

  test.each([
    ['a bigint past 2^53', { column: 'n', operator: '>', values: ['9007199254740992'] }, ['2']],
    ['text by its bytes', { column: 's', operator: '>', values: ['B'] }, ['1', '3']],
    [
      'a list',
      { column: 'id', operator: 'in', values: Array.from({ length: 1500 }, (_, at) => String(1501 - at)) },
      ['2', '3'],
    ],
    ['an instant in another zone', { column: 'at', operator: '>=', values: ['2020-01-01 02:00:00+02'] }, ['1']],
    [
      'zero dates as NULL',
      { column: 'at', operator: '>', values: ['2021-01-01 00:00:00+00'], orNull: true },
      ['2', '3'],
    ],
    ['nothing for a value that MySQL lacks', { column: 'at', operator: '<', values: ['infinity'] }, ['1', '2', '3']],
  ])('a selection compares %s', async (_, condition, ids) => {
    const source = await store(
      'mariadb',
      `${LAX} CREATE TABLE t (id int PRIMARY KEY, n bigint, s varchar(9), at timestamp NULL);
       INSERT INTO t VALUES (1, 9007199254740992, 'a', '2020-01-01'), (2, 9007199254740993, 'B', 0), (3, 0, 'B ', NULL)`,
    );
    const found = await opened(source, async (database) => {
      const rows = await database.rowsOf(await entryOf(database, 't'));
      return textsOf(rows.select({ where: [condition], orderBy: 'id' }).pick(['id']));
    });
    expect(found.flat()).toEqual(ids);
  });
});

describe.skipIf(!hasMariadb)('values into MySQL', () => {
  const typesOf = (target) =>
    target.rows(
      "SELECT column_type FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 't' ORDER BY ordinal_position",
    );

  test.skipIf(!hasPostgres)('pitfalls 3 and 12: a new column fits its values, or is exact text', async () => {
    const source = await store(
      'postgres',
      `CREATE TABLE t AS SELECT 0.12345678901234567890123::numeric a, 1e70::numeric b, '-infinity'::timestamp c, 'NaN'::float8 d, current_date e`,
    );
    const target = await store('mariadb');
    await replicate(source, target, all);
    expect((await typesOf(target)).flat()).toEqual(['decimal(65,23)', 'longtext', 'longtext', 'longtext', 'date']);
    expect(await target.rows('SELECT a, b, c, d FROM t')).toEqual([
      ['0.12345678901234567890123', `1${'0'.repeat(70)}`, '-infinity', 'NaN'],
    ]);
  });

  test('keys that differ only in case, accents or spaces stay apart', async () => {
    const target = await store('mariadb');
    const source = await store(
      'sqlite',
      "CREATE TABLE t (k TEXT PRIMARY KEY); INSERT INTO t VALUES ('a'), ('A'), ('á'), ('a ')",
    );
    for (let run = 0; run < 2; run++) await replicate(source, target, 'REPLICATE t');
    expect(await target.rows('SELECT count(*) FROM t')).toEqual([['4']]);
  });

  test("keys that an existing table's collation would merge fail the load", async () => {
    const target = await store(
      'mariadb',
      "CREATE TABLE t (k varchar(9) PRIMARY KEY, v int); INSERT INTO t VALUES ('a', 0)",
    );
    const source = await store(
      'sqlite',
      "CREATE TABLE t (k VARCHAR(9) PRIMARY KEY, v INT); INSERT INTO t VALUES ('a', 1), ('A', 2)",
    );
    expect(await failureOf(replicate(source, target, 'REPLICATE t'))).toContain('more than one row has the key');
    expect(await target.rows('SELECT * FROM t')).toEqual([['a', '0']]);
  });

  test.each([
    ['a character that the column lacks', 'v text CHARACTER SET latin1', '山', /row 2.*Incorrect string value/],
    ['text that is too long in bytes', 'v tinytext', 'é'.repeat(200), /row 2.*(`v`|'v')/],
    ['a repeated value', 'v varchar(9) UNIQUE', 'a', /Duplicate entry 'a'/],
    ['a missing parent', 'v varchar(9), FOREIGN KEY (v) REFERENCES p (k)', 'b', /foreign key/],
    ['a column that needs a value', 'v text, other int NOT NULL', 'b', /other/],
  ])('a warning of LOAD DATA fails the load: %s', async (_, columns, value, message) => {
    const target = await store(
      'mariadb',
      `CREATE TABLE p (k varchar(9) PRIMARY KEY); INSERT INTO p VALUES ('a'); CREATE TABLE t (${columns})`,
    );
    expect(await failureOf(replicate(files({ 't.csv': `v\na\n${value}\n` }), target, all))).toMatch(message);
    expect(await target.rows('SELECT * FROM t')).toEqual([]);
  });

  test('a zero stays a zero in an AUTO_INCREMENT column', async () => {
    const target = await store('mariadb', 'CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY)');
    await replicate(files({ 't.csv': 'id\n0\n5\n' }), target, all);
    expect(await target.rows('SELECT id FROM t')).toEqual([['0'], ['5']]);
  });

  test('pitfalls 25 and 26: names are always quoted, in keys and merges too', async () => {
    const [source, target] = [files({ 'WH2A.csv': 'default,primary,a`b\n1,2,3\n' }), await store('mariadb')];
    for (let run = 0; run < 2; run++) await replicate(source, target, 'REPLICATE WH2A ([default] INT PRIMARY KEY)');
    expect(await target.rows('SELECT "default", "primary", "a`b" FROM "WH2A"')).toEqual([['1', '2', '3']]);
  });

  test('pitfalls 22 and 23: long names stay distinct, and are found again', async () => {
    const [long, japanese] = ['n'.repeat(70), '山'.repeat(30)];
    const [source, target] = [files({ 't.csv': `${long}a,${long}b,${japanese}\n1,2,3\n` }), await store('mariadb')];
    for (let run = 0; run < 2; run++) await replicate(source, target, all);
    expect(await target.rows(`SELECT t.*, "${japanese}" FROM t`)).toEqual([['1', '2', '3', '3']]);
  });

  test('pitfall 38: columns widen and keep the rest of their definition, and none narrows', async () => {
    const target = await store(
      'mariadb',
      `CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, s varchar(9) NOT NULL DEFAULT 'a\\b''c', d decimal(4,2), big bigint, gone int NOT NULL);
       INSERT INTO t VALUES (1, 'a', 1.25, 1, 1)`,
    );
    const source = await store(
      'mariadb',
      'CREATE TABLE t (id bigint PRIMARY KEY, s varchar(20), d decimal(9,1), big int); INSERT INTO t VALUES (9007199254740993, NULL, 12345678.9, 2)',
    );
    const rows = await opened(source, async (from) => {
      const load = {
        table: { name: 't' },
        rows: await from.rowsOf(await entryOf(from, 't')),
        mode: 'upsert',
        widens: 'any',
      };
      await opened(target, (to) => to.transaction((transaction) => transaction.load(load)));
      return target.rows('INSERT INTO t () VALUES (); SELECT * FROM t');
    });
    expect(rows).toEqual([
      ['1', 'a', '1.25', '1', '1'],
      ['9007199254740993', null, '12345678.90', '2', null],
      ['9007199254740994', "a\\b'c", null, null, null],
    ]);
    expect((await typesOf(target)).flat().join(' ')).toMatch(/^bigint\S* varchar\(20\) decimal\(10,2\) bigint/);
  });
});
