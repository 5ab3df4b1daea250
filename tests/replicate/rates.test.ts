// The fast paths give what the plain ones do.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inFile } from '../../src/connectors/duckdb/session.ts';
import { closeIfUnused } from '../../src/connectors/duckdb/shared-files.ts';
import { ByteSink } from '../../src/connectors/formats/byte-sink.ts';
import { Shape } from '../../src/connectors/formats/xlsx/shape.ts';
import { SheetReader } from '../../src/connectors/formats/xlsx/sheet.ts';
import { XmlReader } from '../../src/connectors/formats/xlsx/xml.ts';
import { readAhead } from '../../src/connectors/read-ahead.ts';
import { microsecondsOf, spellMicroseconds } from '../../src/replicate/rows/microseconds.ts';
import { mappingProject } from '../mapping/support.ts';
import { postgresTest } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { contextFor, failureOf, replicate, store } from '../support/stores.ts';

const seeded = { seed: 6, numRuns: 300 };

test('a timestamp has one rank, however it is spelt', () => {
  const moments = fc.bigInt({ min: -62_135_596_800_000_000n, max: 253_402_300_799_000_000n });
  fc.assert(
    fc.property(
      moments,
      fc.constantFrom('', 'Z', '+00', '+00:00'),
      fc.constantFrom(1n, 1000n, 1_000_000n),
      (any, zone, unit) => {
        const moment = (any / unit) * unit;
        const text = spellMicroseconds(moment).replace(/(\.\d+?)0+$/, '$1');
        expect(microsecondsOf(text + zone)).toBe(moment);
      },
    ),
    seeded,
  );
  expect(microsecondsOf('2023-02-29 00:00:00')).toBeUndefined();
});

test('a field of any length is quoted just when it must be', () => {
  const values = fc.tuple(
    fc.constantFrom(0, 40, 300),
    fc.string({ unit: fc.constantFrom(...'a,"\r\n é'), maxLength: 3 }),
  );
  fc.assert(
    fc.property(values, ([padding, end]) => {
      const value = 'x'.repeat(padding) + end;
      const [sink, bytes] = [new ByteSink(), Buffer.from(`",${value}",`)];
      sink.field(bytes, 2, bytes.length - 2);
      expect(sink.take().toString()).toBe(/^$|[,"\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
    }),
    seeded,
  );
});

test('reading ahead stops at its limit, and lets go of a source that is abandoned', async () => {
  let [made, isClosed] = [0, false];
  async function* endless() {
    try {
      for (;;) yield { bytes: Buffer.alloc(10), rows: ++made };
    } finally {
      isClosed = true;
    }
  }
  for await (const _ of readAhead(endless(), 50)) {
    await new Promise(setImmediate);
    break;
  }
  expect([made, isClosed]).toEqual([6, true]);
});

test("a sheet's usual cells read as they would tag by tag, wherever its bytes are cut", () => {
  const strings = { sink: new ByteSink(), ends: [0, 1, 4] };
  strings.sink.text('ab,c');
  const context = { name: 's', epoch: 1900, formats: [{ kind: 'number' }, { kind: 'date' }], strings, isExact: false };
  function csvOf(xml, size, takesShortcuts) {
    const sheet = new SheetReader(context, Object.assign(new Shape(), { first: 0, last: 40 }));
    if (!takesShortcuts) sheet.shortcut = undefined;
    const reader = new XmlReader(sheet);
    for (let at = 0; at < xml.length; at += size) reader.take(xml.subarray(at, at + size));
    reader.end();
    return sheet.csv.take().toString();
  }
  const texts = ['', 'é, "x"', 'a&amp;b', 'a_x000D_', 'a\r\nb', 'a_b', '<![CDATA[<]]>'];
  const cell = fc.constantFrom(
    ...['><v>-1.50</v>', ' s="1"><v>45000.5</v>', ' s="0" t="n"><v>7</v>', ' t="b"><v>1</v>', ' t="s"><v>1</v>'],
    ...['><v></v>', '><f>A1</f><v>2</v>', ' t="s" s="1"><v>0</v>', ' t="d"><v>2020-01-02T03:04:05Z</v>', '>'],
    ...texts.flatMap((text) => [` t="inlineStr"><is><t>${text}</t></is>`, ` t="str"><v>${text}</v>`]),
  );
  fc.assert(
    fc.property(fc.array(cell, { minLength: 8, maxLength: 26 }), fc.integer({ min: 60, max: 900 }), (cells, size) => {
      const row = cells.map((rest, at) => `<c r="A${String.fromCharCode(65 + at)}1"${rest}</c>`).join('');
      const xml = Buffer.from(`<sheetData><row r="1">${row}</row></sheetData>`);
      expect(csvOf(xml, size, true)).toBe(csvOf(xml, xml.length, false));
    }),
    seeded,
  );
});

postgresTest('a large reload writes every difference, also those that equality misses', async () => {
  const table = `CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TABLE t (id int PRIMARY KEY, f float8, s text COLLATE blind, c bpchar, i interval, n numeric(5,2));
    INSERT INTO t SELECT i, 0, 'a', 'a', '1 day', 1 FROM generate_series(1, 100100) i;`;
  const changes = ["f = '-0'", "s = 'A'", "c = 'a '", "i = '24 hours'", 'n = NULL', 'id = 0'];
  const source = await store(
    'postgres',
    table + changes.map((set, at) => `UPDATE t SET ${set} WHERE id = ${at + 1}`).join(';'),
  );
  const target = await store('postgres', table);
  await replicate(source, target, { tables: ['t'] });
  const first = 'SELECT * FROM t ORDER BY id LIMIT 8';
  expect(await target.rows(first)).toEqual(await source.rows(first));
  expect(await target.rows('SELECT count(*) FROM t GROUP BY xmin::text ORDER BY 1')).toEqual([['6'], ['100094']]);
});

test('a large new DuckDB table has its key', async () => {
  const source = await store('duckdb', 'CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t FROM range(200000)');
  const target = await store('duckdb');
  await replicate(source, target, { tables: { t: { mode: 'full' } } });
  expect(await target.rows('SELECT count(*), max(id) FROM t')).toEqual([['200000', '199999']]);
  expect(await failureOf(target.rows('INSERT INTO t VALUES (7)'))).toMatch(/duplicate key/i);
});

test('many DuckDB tables each keep their own key and columns, as they change from load to load', async () => {
  const names = ['a', 'b', 'c', 'd', 'é', 'É'];
  const each = (sql) => names.map((name, at) => sql.replaceAll('$', `"${name}"`).replaceAll('#', at)).join(';');
  const source = await store('sqlite', each('CREATE TABLE $ (k# int PRIMARY KEY); INSERT INTO $ VALUES (1), (2)'));
  const target = await store('duckdb');
  await replicate(source, target, { query: 'REPLICATE ALL' });
  await source.rows(each('DELETE FROM $ WHERE k# = 1; ALTER TABLE $ ADD v int DEFAULT #'));
  await replicate(source, target, { query: 'REPLICATE ALL' });
  for (const [at, name] of names.entries()) {
    expect(await target.rows(`SELECT k${at}, v FROM "${name}" ORDER BY 1`)).toEqual([
      ['1', null],
      ['2', String(at)],
    ]);
  }
});

test('a mapping that loads its rows while it computes them still names the one that is refused', async () => {
  const made = mappingProject(
    `
    max_errors: 1
    steps:
      rows: {source: {file: in.csv}}
      out: {from: rows, target: {connection: db, table: t}}`,
    { 'in.csv': `id\n${Array.from({ length: 100_000 }, (_, at) => at).join('\n')}\n` },
  );
  await made.millrace('query', 'db', 'CREATE TABLE t (id int CHECK (id <> 70000))');
  expect(await made.run()).toMatchObject({ rowsWritten: 99_999, rowsRejected: 1 });
  expect(made.rejects().join()).toContain('70002');
});

test("a load's DuckDB settings end when someone else comes", async () => {
  const [path, context] = [project().path('shared.duckdb'), contextFor({})];
  const order = async (session) =>
    (await session.select("SELECT current_setting('preserve_insertion_order') AS kept"))[0].kept;
  const seen = await inFile(path, 'write', context, (session) =>
    session.alone({ preserve_insertion_order: 'false' }, async () => [
      await order(session),
      await inFile(path, 'read', context, order),
    ]),
  );
  closeIfUnused(path);
  expect(seen).toEqual([false, true]);
});
