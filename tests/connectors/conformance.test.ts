// Hostile values go from a database through every pair of stores and back, and the database itself compares them.
import { describe, expect, test } from 'vitest';
import { hasPostgres } from '../support/postgres.ts';
import { startRemoteStores } from '../support/remote-stores.ts';
import { BORROWED, DATABASES, FORMATS, store as localStore, replicate } from '../support/stores.ts';

process.env.TZ = 'Pacific/Chatham';

const remote = await startRemoteStores();
const REMOTES = Object.keys(remote.stores);

async function store(kind, setupSql) {
  if (REMOTES.includes(kind)) return remote.stores[kind]({ format: 'parquet' });
  if (kind !== 'gzip' && kind !== 'zip') return localStore(kind, setupSql);
  return { ...(await localStore('parquet')), options: { format: 'parquet', compression: kind } };
}

const quoted = (value) => (value === null ? 'NULL' : `'${value.replaceAll("'", "''")}'`);

const TEXTS = [
  '\ufeffmark',
  '',
  ' ',
  'NULL',
  '\\N',
  '\\.',
  'a\n\\.\nb',
  'cr\r\nlf\r',
  '"q",\t\\',
  '01234',
  '1e5',
  '🦊 山田 é\ufffd',
  "O'Hare BC",
];

const SHARED = {
  'flag boolean': ['true', 'false'],
  'small smallint': ['-32768', '32767'],
  'big bigint': ['-9223372036854775808', '9223372036854775807', '9007199254740993', '0'],
  'money decimal(12,6)': ['0.012330', '-999999.999999', '5'],
  'fraction decimal(3,3)': ['0.5', '-0.001'],
  'wide decimal(38,10)': ['9999999999999999999999999999.9999999999', '-0.0000000001', '1234567890123456.78'],
  'single float4': ['0.1', '3.4028235e38', '1e-45', 'NaN', '-Infinity'],
  'double float8': ['0.1', '0.30000000000000004', '1.7976931348623157e308', '5e-324', '-0', 'NaN', 'Infinity', '1e21'],
  'words text': TEXTS,
  'day date': ['0009-12-04', '9999-12-31', '1582-10-10', 'infinity', '-infinity', '12345-01-01'],
  'clock time': ['00:00:00', '23:59:59.999999', '24:00:00'],
  'moment timestamp': ['2017-01-01 00:00:00.000010', '0001-01-01 00:00:00', '9999-12-31 23:59:59.999999', '-infinity'],
  'instant timestamptz': ['2026-03-29 02:30:00.000001+05:45', '1500-01-01 00:00:00+00', 'infinity'],
  'token uuid': ['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '00000000-0000-0000-0000-000000000000'],
  'document json': ['{"id":7088992364139642880,"x":1.10}', '["a","b"]', '{"a":1,"a":2}'],
  '"select" integer': ['1'],
  '"a ""quoted"" [name]" integer': ['2'],
  '__proto__ text': ['x'],
  [`${'n'.repeat(63)} integer`]: ['3'],
  'empty text': [],
};

const OWN = {
  postgres: {
    'bytes bytea': ['\\x', '\\x00ff5c0a22'],
    'free numeric': ['0.12345678901234567890123', `1${'0'.repeat(50)}.5`, '1.50', 'NaN', 'Infinity'],
    'undefined numeric(6,2)': ['1.25', 'NaN'],
    'huge numeric(45,20)': ['1234567890123456789012345.12345678901234567890'],
    'ancient date': ['0044-03-15 BC', '2020-02-29'],
    'ancient_moment timestamp': ['0044-03-15 12:00:00.5 BC'],
    'ancient_instant timestamptz': ['0044-03-15 12:00:00+00 BC'],
    'remote timestamp': ['294276-12-31 23:59:59'],
    'padded char(4)': ['a'],
    'short varchar(3)': ['山田 '],
    'list text[]': ['{}', '{NULL}', '{"a,b","\\"","NULL"}'],
    'matrix float8[]': ['{{0.98,0.67},{0.41,0.30000000000000004}}'],
    'span interval': ['-1 year 2 days -00:00:00.000001'],
    'mood mood': ['so, so'],
    'age positive': ['7'],
    'tree jsonb': ['{"n": 12345678901234567890123.10}'],
    'cash money': ['-92233720368547758.08'],
    'bits bit(5)': ['00101'],
    '"Clash" integer': ['4'],
  },
  duckdb: {
    'bytes blob': ['', '\\x00\\xFF\\x5C\\x0A\\x22'],
    'giant hugeint': ['170141183460469231731687303715884105727', '-1'],
    'unsigned ubigint': ['18446744073709551615'],
    'tiny tinyint': ['-128'],
    'ancient date': ['0044-03-15 (BC)'],
    'ancient_instant timestamptz': ['0044-03-15 (BC) 12:00:00+00'],
    'nanos timestamp_ns': ['2020-01-01 00:00:00.123456789'],
    'list varchar[]': ['[]', "['a,b', NULL, 'NULL']"],
    'record struct(a integer, b varchar)': ["{'a': 1, 'b': x}"],
    'span interval': ['1 year 2 days 00:00:00.000001'],
    "mood enum('so, so')": ['so, so'],
  },
};

const ODD_SERVER = `
  CREATE TYPE mood AS ENUM ('so, so'); CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
  DO $$ DECLARE setting text; BEGIN
    FOREACH setting IN ARRAY ARRAY['DateStyle = ''SQL, DMY''', 'extra_float_digits = -3', 'bytea_output = escape',
      'standard_conforming_strings = off', 'TimeZone = ''Asia/Kathmandu''', 'IntervalStyle = sql_standard']
    LOOP EXECUTE format('ALTER DATABASE %I SET %s', current_database(), setting); END LOOP;
  END $$;`;

/** A store with the table `hostile`, and an empty twin for each trip to come home to. */
async function origin(kind, twins) {
  const columns = { ...SHARED, ...OWN[kind] };
  const values = TEXTS.concat('').map(
    (_, row) => `(${row}, ${Object.values(columns).map((list) => quoted(list[row] ?? null))})`,
  );
  const create = (name) => `CREATE TABLE ${name} (id integer PRIMARY KEY, ${Object.keys(columns)});`;
  const tables = ['hostile', ...twins].map(create).join('');
  return store(kind, `${kind === 'postgres' ? ODD_SERVER : ''} ${tables} INSERT INTO hostile VALUES ${values}`);
}

const everyValue = {
  postgres: (table) => `SET extra_float_digits = 3; SELECT * FROM ${table} ORDER BY id`,
  duckdb: (table) => `SELECT COLUMNS(*)::VARCHAR FROM ${table} t ORDER BY t.id`,
};

const STORES = [...DATABASES, ...BORROWED, ...FORMATS].filter((kind) => kind !== 'json' && kind !== 'xlsx');
/** These are read and written through the formats above, so each is paired only with the home database. */
const WRAPPERS = ['json', 'xlsx', 'gzip', 'zip', ...REMOTES];

async function oddStore(kind) {
  return store(kind, kind === 'postgres' ? ODD_SERVER : '');
}

describe.each(hasPostgres ? ['postgres', 'duckdb'] : ['duckdb'])('values from %s', (home) => {
  test.each(STORES)('arrive unchanged from %s in every other store', async (first) => {
    const start = await origin(
      home,
      STORES.map((kind) => `via_${kind}`),
    );
    const middle = await oddStore(first);
    await replicate(start, middle, { tables: ['hostile'] });
    const expected = await start.rows(everyValue[home]('hostile'));

    for (const second of STORES) {
      const last = await oddStore(second);
      await replicate(middle, last, { tables: ['hostile'] });
      const counts = await replicate(last, start, { tables: { hostile: { as: `via_${second}` } } });

      expect(counts, second).toEqual({ rowsRead: expected.length, rowsWritten: expected.length });
      expect(await start.rows(everyValue[home](`via_${second}`)), second).toEqual(expected);
    }
  });

  test.each(WRAPPERS)('come back unchanged from %s', async (kind) => {
    const [start, middle] = [await origin(home, ['back']), await store(kind)];
    await replicate(start, middle, { tables: ['hostile'] });
    await replicate(middle, start, { tables: { hostile: { as: 'back' } } });
    expect(await start.rows(everyValue[home]('back'))).toEqual(await start.rows(everyValue[home]('hostile')));
  });

  test('pass through a SELECT unchanged', async () => {
    const start = await origin(home, ['back']);
    await replicate(start, start, 'REPLICATE back SELECT * FROM hostile WHERE id >= 0');
    expect(await start.rows(everyValue[home]('back'))).toEqual(await start.rows(everyValue[home]('hostile')));
  });
});

describe.each([...STORES, ...WRAPPERS])('%s', (kind) => {
  async function roundTrip(sql, table = 't') {
    const [start, middle, end] = [await store('sqlite', sql), await store(kind), await store('sqlite')];
    await replicate(start, middle, { tables: [table] });
    await replicate(middle, end, { tables: ['*'] });
    const select = `SELECT * FROM "${table.replaceAll('"', '""')}"`;
    expect(await end.rows(select)).toEqual(await start.rows(select));
    return end;
  }

  test('keeps a lone column of NULL, nothing and the end-of-data mark', async () => {
    await roundTrip(`CREATE TABLE t (v TEXT); INSERT INTO t VALUES (NULL), (''), ('\\.'), (NULL), ('x'), (NULL)`);
  });

  test('keeps wide rows, long values and an awkward table name', async () => {
    const columns = Array.from({ length: 400 }, (_, index) => `${index} AS c${index}`);
    const long = `replace(hex(zeroblob(${kind === 'xlsx' ? 10_000 : 1_000_000})), '00', 'é"' || char(10))`;
    await roundTrip(
      `CREATE TABLE "a ""b"" [c]" AS SELECT ${columns}, ${long} AS long FROM (VALUES (1), (2))`,
      'a "b" [c]',
    );
  });

  test('keeps columns whose names clash in letter case or in their first 63 bytes', async () => {
    const long = 'é'.repeat(32);
    const start = await store('jsonl');
    start.write('t.jsonl', `{"Id":1,"id":2,"${long}a":3,"${long}b":4}\n`);
    const [middle, end] = [await store(kind), await store('sqlite')];
    for (let run = 0; run < 2; run++) await replicate(start, middle, { tables: ['t'] });
    await replicate(middle, end, { tables: ['t'] });
    expect(await end.rows('SELECT * FROM t')).toEqual([['1', '2', '3', '4']]);
  });

  // PostgreSQL refuses it, and a CSV file that holds one is refused as being UTF-16.
  test.skipIf(/postgres|sv/.test(kind))('keeps NUL in text', async () => {
    await roundTrip(`CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('a' || char(0) || 'b')`);
  });

  // An empty JSON file has nowhere to name its columns.
  test.skipIf(kind.startsWith('json'))('keeps an empty table', async () => {
    const end = await roundTrip('CREATE TABLE t (a INTEGER, b TEXT)');
    expect(await end.rows("SELECT name FROM pragma_table_info('t')")).toEqual([['a'], ['b']]);
  });

  test.skipIf(FORMATS.includes(kind) && kind !== 'parquet')('keeps the key and NOT NULL', async () => {
    const end = await roundTrip(
      `CREATE TABLE t (a INT, b TEXT, c INT NOT NULL, d INT, PRIMARY KEY (b, a)); INSERT INTO t VALUES (1, 'x', 2, NULL)`,
    );
    expect(await end.rows(`SELECT pk, "notnull" FROM pragma_table_info('t')`)).toEqual([
      ['2', '1'],
      ['1', '1'],
      ['0', '1'],
      ['0', '0'],
    ]);
  });
});
