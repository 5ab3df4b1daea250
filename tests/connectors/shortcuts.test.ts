// Each quick way with a value must give just what the plain way does.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WireWriter } from '../../src/connectors/formats/wire.ts';
import { UsualValues } from '../../src/connectors/sqlite/usual-values.ts';
import { spellerFor } from '../../src/connectors/sqlite/values.ts';
import { postgresTest } from '../support/postgres.ts';
import { replicate, select, store, tableOf } from '../support/stores.ts';

test("SQLite's usual values are spelt as all the others are", () => {
  const decimals = fc
    .tuple(fc.integer({ min: 1, max: 16 }), fc.nat(16))
    .map(([precision, scale]) => ({ kind: 'decimal', precision, scale: Math.min(scale, precision) }));
  const types = fc.oneof(
    decimals,
    fc.constantFrom(...['integer', 'float', 'boolean', 'text'].map((kind) => ({ kind, bits: 64 }))),
  );
  const whole = fc.tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(0n, 63n)).map(([n, cut]) => n >> cut);
  const short = fc.tuple(whole, fc.nat(17)).map(([units, scale]) => Number(`${units}e-${scale}`));
  const values = fc.oneof(whole, short, fc.double({ noNaN: true }), fc.constant(-0), fc.string());
  let usual = 0;
  fc.assert(
    fc.property(types, values, (type, value) => {
      const [quick, plain] = [new WireWriter(), new WireWriter()];
      if (new UsualValues(type).write(value, quick)) {
        usual++;
        plain.text(spellerFor(type)(value) ?? 'refused');
      }
      return quick.takeCopy().equals(plain.takeCopy());
    }),
    { seed: 1, numRuns: 20_000 },
  );
  expect(usual).toBeGreaterThan(2000);
});

const VALUES = {
  boolean: ['true', 'false'],
  smallint: ['-32768', '32767'],
  integer: ['-2147483648', '2147483647'],
  bigint: ['-9223372036854775808', '9223372036854775807', '4294967296'],
  real: ['NaN', '-Infinity', '1e-45', '-0'],
  float8: ['NaN', 'Infinity', '5e-324', '-0', '0.1'],
  'numeric(18,0)': ['999999999999999999', '-999999999999999999', '0', '100000000', '-4294967296', '10000000000000000'],
  'numeric(18,18)': ['0.999999999999999999', '-0.000000000000000001', '0.00001'],
  'numeric(18,7)': ['99999999999.9999999', '-9007199254.7409931', '0.001', '10000', '-429.4967297'],
  'numeric(4,1)': ['-999.9', '0.1'],
  'numeric(30,4)': ['12345678901234567890123456.7891'],
  numeric: ['1.50', '-0.000000000000000000001'],
  money: ['-1234.56'],
  date: ['infinity', '-infinity', '4713-01-01 BC', '5874897-12-31', '1969-12-31', '2000-01-01'],
  'time(3)': ['24:00:00', '00:00:00.001'],
  timestamp: ['infinity', '-infinity', '4713-01-01 BC', '1969-12-31 23:59:59.999999', '294000-01-01'],
  'timestamptz(2)': ['infinity', '-infinity', '0044-03-15 12:00:00+01 BC', '2024-03-31 02:30:00.25+02'],
  uuid: ['00000000-0000-0000-0000-000000000001', 'ffffffff-0102-0304-8506-0708090a0b0c'],
  bytea: ['', '\\x00ff', `\\x${'c3'.repeat(100)}`],
  text: ['', '\ufeffa', 'a,"b"\r\n', '😀'.repeat(50), '44 BC'],
  'char(4)': ['a'],
  json: ['{"b": 1,  "b": 2}', 'null'],
  jsonb: ['{"a": [1.50]}'],
  inet: ['10.0.0.1'],
  interval: ['1 year -2 days'],
  'boolean[]': ['{t,NULL}'],
  'varchar(3)[]': ['{"a b"}', '{}'],
  mood: ['glad'],
};

async function sourceOf(values) {
  const columns = Object.entries(values).map(
    ([type, texts], index) => `(ARRAY['${texts.join("', '")}']::text[])[i % 11]::${type} AS c${index}`,
  );
  const table = `CREATE TABLE t AS SELECT i, ${columns} FROM generate_series(1, 30) i`;
  return store('postgres', `CREATE TYPE mood AS ENUM ('glad'); ${table}`);
}

postgresTest.each([
  ['every type', VALUES],
  ['a decimal that is NaN', { 'numeric(9,2)': ['1.5', 'NaN'], date: ['2024-01-01'] }],
  ['a year that DuckDB lacks', { timestamp: ['2024-01-01', '294276-12-31 23:59:59'] }],
])('PostgreSQL gives DuckDB and Parquet the same in binary as in text: %s', async (_, values) => {
  const source = await sourceOf(values);
  for (const kind of ['duckdb', 'parquet']) {
    const [binary, text] = [await store(kind), await store(kind)];
    await replicate(source, binary, { tables: ['t'] });
    // A declared type has every row checked as text.
    await replicate(source, text, 'REPLICATE [t] ([i] INTEGER)');
    const expected = await tableOf(text);
    expect(expected.names).toHaveLength(Object.keys(values).length + 1);
    expect(await tableOf(binary)).toEqual(expected);
  }
});

postgresTest('binary rows keep their order and their NULLs across row groups, and refill a table', async () => {
  const source = await store(
    'postgres',
    `CREATE TABLE t AS SELECT i, nullif(i % 7, 0) AS n, CASE WHEN i % 50001 = 0 THEN repeat('x', 3000000) END AS s
     FROM generate_series(1, 250000) i; CREATE TABLE none (i int)`,
  );
  const target = await store('duckdb');
  const digest = 'SELECT count(*), count(n), sum(i::bigint * n), sum(i::bigint * length(s)) FROM t';
  await replicate(source, target, { tables: ['t', 'none'] });
  expect(await select(target, 'SELECT count(*) AS n FROM t WHERE i <> rowid + 1')).toEqual([['n'], ['0']]);
  await replicate(source, target, { tables: ['t', 'none'] });
  expect((await select(target, digest))[1]).toEqual((await select(source, digest))[1]);
  expect((await tableOf(target, 'none')).rows).toEqual([]);
});

test('SQLite gives another SQLite each value of a mixed column as the kind that it is', async () => {
  const source = await store(
    'sqlite',
    `CREATE TABLE t (id INTEGER PRIMARY KEY, v, i INTEGER, r REAL, s TEXT, d DATE, n);
     INSERT INTO t VALUES (1, 1, 1, 0.1, 'a', '2024-01-01', 1), (2, 1.0, 'x', 9e999, '', 45000, 1.5),
       (3, '1', 1.5, 'y', x'00ff', NULL, NULL), (4, x'31', 9223372036854775807, NULL, '\\x31', 'i1', 2.0)`,
  );
  const target = await store('sqlite');
  const all = `SELECT ${[...'virsdn'].map((name) => `quote(${name})`)} FROM t ORDER BY id`;
  for (const body of [{ tables: ['t'] }, { tables: ['t'] }, 'REPLICATE [t]']) {
    expect((await replicate(source, target, body)).rowsRead).toBe(4);
    expect(await target.rows(all)).toEqual(await source.rows(all));
  }
});
