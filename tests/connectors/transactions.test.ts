import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { withDatabase } from '../../src/connectors/connect.ts';
import { decodeRows, WireWriter } from '../../src/connectors/formats/wire.ts';
import { runScript } from '../../src/connectors/script.ts';
import { postgresTest } from '../support/postgres.ts';
import { contextFor, DATABASES, failureOf, store } from '../support/stores.ts';

const TYPES = { id: { kind: 'integer', bits: 32 }, parent: { kind: 'integer', bits: 32 } };

function rowsOf(names, values) {
  const columns = names.split(' ').map((name) => ({ name, type: TYPES[name] ?? { kind: 'text' }, nullable: true }));
  async function* read() {
    const writer = new WireWriter();
    for (const row of values) {
      for (const value of row) writer.text(value === null ? null : String(value));
      writer.endRow();
    }
    if (values.length > 0) yield writer.take();
  }
  return { label: 'rows', columns, key: [], read };
}

const load = (name, mode, names, values, more = {}) => ({
  table: { name },
  mode,
  rows: rowsOf(names, values),
  ...more,
});
const byId = { declaredKey: ['id'] };

function open(target, access, work) {
  const context = contextFor({ target });
  return withDatabase(context.connection('target'), access, context, work);
}
const inTransaction = (target, work) => open(target, 'write', (database) => database.transaction(work));
const alone = (target, one) => inTransaction(target, (transaction) => transaction.load(one));

/** Gives the number written and the rejections. */
async function lenient(target, one) {
  const rejected = [];
  const written = await alone(target, { ...one, onReject: (rejection) => void rejected.push(rejection) });
  return { written, rejected, rows: rejected.map(({ row }) => row) };
}

function contents(target, name = 't') {
  return open(target, 'read', async (database) => {
    const entry = (await database.listTables()).find((table) => table.inDefaultSchema && table.name === name);
    const rows = [];
    for await (const batch of entry ? (await database.rowsOf(entry)).read() : []) rows.push(...decodeRows(batch));
    return rows.map((row) => row.join(' ')).sort();
  });
}

describe.each([...DATABASES, 'csv', 'jsonl', 'parquet'])('a transaction on %s', (kind) => {
  test('inserts, updates, upserts and deletes, each seeing the one before', async () => {
    const target = await store(kind);
    const counts = await inTransaction(target, async (t) => [
      await t.load(
        load(
          't',
          'insert',
          'id a b',
          [
            [1, 'a', 'x'],
            [2, 'b', 'y'],
          ],
          byId,
        ),
      ),
      await t.load(load('t', 'insert', 'id a b', [[3, 'c', 'z']])),
      await t.load(
        load(
          't',
          'update',
          'id a',
          [
            [1, 'A'],
            [9, 'none'],
          ],
          byId,
        ),
      ),
      await t.load(
        load(
          't',
          'upsert',
          'id a b',
          [
            [2, 'B', 'Y'],
            [4, 'd', 'w'],
          ],
          byId,
        ),
      ),
      await t.load(
        load(
          't',
          'delete',
          'junk id',
          [
            ['?', 3],
            ['?', 9],
          ],
          byId,
        ),
      ),
    ]);
    expect(counts).toEqual([2, 1, 1, 2, 1]);
    expect(await contents(target)).toEqual(['1 A x', '2 B Y', '4 d w']);
  });

  test('leaves everything as it was when its work fails', async () => {
    const target = await store(kind);
    await alone(target, load('t', 'replace', 'id a', [[1, 'old']]));
    const work = async (t) => {
      await t.load(load('t', 'replace', 'id a', [[2, 'new']]));
      await t.load(load('u', 'insert', 'id', [[1]]));
      throw new Error('late');
    };
    expect(await failureOf(inTransaction(target, work))).toBe('late');
    expect([await contents(target), await contents(target, 'u')]).toEqual([['1 old'], []]);
  });

  test('applies mixed changes as if one by one', async () => {
    const change = fc.tuple(fc.constantFrom('insert', 'update', 'upsert', 'delete'), fc.nat(7));
    const keeps = new Set();
    const model = new Map();
    const rows = fc.sample(change, { numRuns: 30, seed: 4 }).flatMap(([operation, id], index) => {
      if (operation === 'insert' && model.has(id)) return [];
      if (operation === 'delete') model.delete(id);
      else if (operation !== 'update' || model.has(id)) model.set(id, `v${index}`);
      keeps.add(operation);
      return [[operation, id, operation === 'delete' ? null : `v${index}`]];
    });
    const target = await store(kind);
    await alone(target, load('t', 'changes', 'operation id a', rows, byId));
    expect(keeps.size).toBe(4);
    expect(await contents(target)).toEqual([...model].map((row) => row.join(' ')).sort());
  });

  test('hands back a row with no key, and one with no known operation', async () => {
    const target = await store(kind);
    const rows = [
      ['upsert', 1, 'a'],
      ['upsert', null, 'b'],
      ['merge', 2, 'c'],
      ['insert', 3, 'd'],
    ];
    const { written, rejected } = await lenient(target, load('t', 'changes', 'operation id a', rows, byId));
    expect(rejected).toMatchObject([{ row: 2, column: 'id', values: ['upsert', null, 'b'] }, { row: 3 }]);
    expect([written, await contents(target)]).toEqual([2, ['1 a', '3 d']]);
  });

  test('refuses to update a missing table, or without a key', async () => {
    const target = await store(kind);
    expect(await failureOf(alone(target, load('t', 'update', 'id a', [[1, 'a']], byId)))).toContain('does not exist');
    await alone(target, load('t', 'insert', 'id a', [[1, 'a']]));
    expect(await failureOf(alone(target, load('t', 'upsert', 'id a', [[2, 'b']])))).toContain('without a key');
    expect(await contents(target)).toEqual(['1 a']);
  });

  test('loses no row to others that append at the same time', async () => {
    const target = await store(kind);
    await Promise.all([1, 2, 3].map((id) => alone(target, load('t', 'insert', 'id a', [[id, 'a']]))));
    expect(await contents(target)).toEqual(['1 a', '2 a', '3 a']);
  });
});

const guarded = (kind) => `
  CREATE TABLE p (id int PRIMARY KEY, name text NOT NULL); INSERT INTO p VALUES (1, 'one'), (2, 'two');
  CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES p (id), mail varchar(20), size int NOT NULL CHECK (size < 10));
  CREATE UNIQUE INDEX mails ON t (${kind === 'mariadb' ? 'mail' : 'lower(mail)'});
  INSERT INTO t VALUES (1, 1, 'taken', 1)`;

describe.each(DATABASES)('constraints in %s', (kind) => {
  const columns = 'id parent mail size';

  test('turn away the rows that break them, in order, while the others load', async () => {
    const target = await store(kind, guarded(kind));
    const rows = [
      [2, 1, 'b', 11],
      [3, 1, 'b', 3],
      [1, 1, 'c', 1],
      [4, 7, 'd', 1],
      [5, null, 'TAKEN', 1],
      [6, 1, 'e', null],
      [7, 1, 'f', '007'],
      [3, 2, 'g', 1],
      [8, null, null, 8],
    ];
    const { written, rejected, rows: numbers } = await lenient(target, load('t', 'insert', columns, rows));
    expect([written, numbers]).toEqual([2, [1, 3, 4, 5, 6, 7, 8]]);
    expect(rejected.map(({ reason }) => reason).join('\n')).toMatch(
      /check.*(unique|primary).*foreign.*unique.*null.*007/is,
    );
    expect(await contents(target)).toEqual(['1 1 taken 1', '3 1 b 3', '8   8']);
  });

  test('see mixed changes in their order', async () => {
    const target = await store(kind, guarded(kind));
    const rows = [
      ['insert', 2, 1, 'x', 1],
      ['delete', 2, null, null, null],
      ['insert', 3, 1, 'x', 1],
      ['update', 1, 1, 'taken', 50],
      ['update', 3, 2, 'y', 2],
    ];
    expect((await lenient(target, load('t', 'changes', `operation ${columns}`, rows))).rows).toEqual([4]);
    expect(await contents(target)).toEqual(['1 1 taken 1', '3 2 y 2']);
  });

  test('name the first bad change when there is no handler', async () => {
    const target = await store(kind, guarded(kind));
    const rows = [
      ['insert', 2, 1, 'x', 1],
      ['update', 1, 1, 'taken', 50],
    ];
    expect(await failureOf(alone(target, load('t', 'changes', `operation ${columns}`, rows)))).toMatch(
      /"t".*row 2.*check/i,
    );
    expect(await contents(target)).toEqual(['1 1 taken 1']);
  });

  test('keep a row that is referred to from being deleted', async () => {
    const target = await store(kind, guarded(kind));
    expect(await lenient(target, load('p', 'delete', 'id', [[1], [2]]))).toMatchObject({ written: 1, rows: [1] });
  });

  test('let a table be replaced without its bad rows, whether or not it is referred to', async () => {
    const target = await store(kind, guarded(kind));
    const parents = load('p', 'replace', 'id name', [
      [1, 'uno'],
      [3, null],
      [4, 'four'],
    ]);
    expect(await lenient(target, parents)).toMatchObject({ written: 2, rows: [2] });
    const children = load('t', 'replace', columns, [
      [5, 4, 'taken', 1],
      [6, 3, 'b', 1],
    ]);
    expect(await lenient(target, children)).toMatchObject({ written: 1, rows: [2] });
    expect([await contents(target, 'p'), await contents(target)]).toEqual([['1 uno', '4 four'], ['5 4 taken 1']]);
  });

  test('cannot be ended by SQL that shares the transaction', async () => {
    const target = await store(kind, guarded(kind));
    const seen = [];
    const work = async (t) => {
      await runScript(t.sql, 'DELETE FROM t; COMMIT', () => {});
      await t.load(
        load('t', 'insert', columns, [
          [2, 1, 'a', 1],
          [3, 1, 'b', 1],
        ]),
      );
      await runScript(t.sql, 'SELECT count(*) FROM t', ({ rows }) => void seen.push(...rows));
      await runScript(t.sql, 'ROLLBACK', () => {});
    };
    expect(await failureOf(inTransaction(target, work))).toContain('would roll back');
    expect([seen[0][0].text, await contents(target)]).toEqual(['2', ['1 1 taken 1']]);
  });

  test.skipIf(kind === 'duckdb' || kind === 'mariadb')(
    'that wait for the commit can be checked before it, and none cascades',
    async () => {
      const target = await store(
        kind,
        `CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1), (2);
       CREATE TABLE t (parent int REFERENCES p (id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED); INSERT INTO t VALUES (1)`,
      );
      await alone(target, load('p', 'replace', 'id', [[1], [3]]));
      const work = async (t) => {
        await t.load(load('t', 'insert', 'parent', [[2]]));
        throw new Error(await failureOf(t.check()));
      };
      expect(await failureOf(inTransaction(target, work))).toContain('foreign key');
      expect([await contents(target, 'p'), await contents(target)]).toEqual([['1', '3'], ['1']]);
    },
  );
});

postgresTest("SQL beside a load keeps the server's time zone", async () => {
  const target = await store('postgres');
  await target.rows(`ALTER DATABASE "${new URL(target.url).pathname.slice(1)}" SET TimeZone = 'Asia/Tokyo'`);
  const zones = [];
  await inTransaction(target, async (t) => {
    await t.load(load('t', 'insert', 'id', [[1]]));
    await runScript(t.sql, 'SHOW TimeZone', ({ rows }) => void zones.push(rows[0][0].text));
  });
  expect(zones).toEqual(['Asia/Tokyo']);
});
