// Several users of one database, and work that is cancelled or killed.
import { readdirSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { describe, expect, test, vi } from 'vitest';
import { postgresTest } from '../support/postgres.ts';
import { DATABASES, failureOf, files, replicate, runSql, store } from '../support/stores.ts';

const ROWS = 30_000;
const numbers = (table, count = ROWS) => `
  CREATE TABLE ${table} (id integer PRIMARY KEY, v text);
  INSERT INTO ${table} WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
  SELECT i, '${'x'.repeat(100)}' FROM n;`;
const csv = (count = ROWS) => `id,v\n${Array.from({ length: count }, (_, id) => `${id},${'x'.repeat(40)}\n`).join('')}`;
const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT 1 - i FROM n) SELECT count(*) FROM n';
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });
const counts = (database, tables) =>
  Promise.all(tables.map(async (name) => database.rows(`SELECT count(*) FROM ${name}`)));

describe.each(DATABASES)('%s', (kind) => {
  test('takes eight branches at once, four of them into one table', async () => {
    const [source, target] = [files({ 't.csv': csv() }), await store(kind)];
    const names = ['a', 'b', 'c', 'd', 'same', 'same', 'same', 'same'];
    await Promise.all(names.map((as) => replicate(source, target, { tables: { t: { as } } })));
    for (const name of new Set(names)) expect(await counts(target, [name])).toEqual([[[`${ROWS}`]]]);
  });

  test('takes several processes at once', async () => {
    const [source, target] = [files({ 't.csv': csv() }), await store(kind)];
    const names = ['a', 'b', 'c'];
    const results = await Promise.all(
      names.map((name) => source.millrace('copy', 't.csv', target.url, '--table', name)),
    );
    expect(results.map(({ code, stderr }) => (code === 0 ? 0 : stderr))).toEqual([0, 0, 0]);
    for (const name of names) expect(await counts(target, [name])).toEqual([[[`${ROWS}`]]]);
  });

  test('loads from itself, and from a database that is loading from it', async () => {
    const [one, other] = [await store(kind, numbers('a')), await store(kind, numbers('b'))];
    await Promise.all([
      replicate(one, other, { tables: ['a'] }),
      replicate(other, one, { tables: ['b'] }),
      replicate(one, one, { tables: { a: { as: 'c' } } }),
    ]);
    await replicate(one, one, 'REPLICATE a SELECT id, v, v AS again FROM a');
    expect(await one.rows('SELECT count(*) FROM a JOIN b USING (id) JOIN c USING (id) WHERE again = b.v')).toEqual([
      [`${ROWS}`],
    ]);
    expect(await counts(other, ['a'])).toEqual([[[`${ROWS}`]]]);
  });

  test('rolls back a load that is cancelled half-way', async () => {
    const target = await store(kind, numbers('t', 3));
    const stop = new AbortController();
    const progress = ({ rows }) => rows > 100_000 && stop.abort(new Error('Stopped.'));
    const load = replicate(
      files({ 't.csv': csv(300_000) }),
      target,
      { tables: ['t'] },
      { signal: stop.signal, progress },
    );
    expect(await failureOf(load)).toBe('Stopped.');
    expect(readdirSync(target.root)).toEqual(/sqlite|duckdb/.test(kind) ? [`store.${kind}`] : []);
    expect(await counts(target, ['t'])).toEqual([[['3']]]);
  });

  test('stops being read when the load is cancelled', async () => {
    const [source, target] = [await store(kind, numbers('t', 100_000)), await store('csv')];
    const stop = new AbortController();
    const progress = ({ rows }) => rows > 0 && stop.abort(new Error('Stopped.'));
    expect(await failureOf(replicate(source, target, { tables: ['t'] }, { signal: stop.signal, progress }))).toBe(
      'Stopped.',
    );
    expect(readdirSync(target.root)).toEqual([]);
  });

  test('interrupts an endless statement, and rolls back those before it', async () => {
    const database = await store(kind, numbers('t', 3));
    const signal = AbortSignal.timeout(700);
    expect(await failureOf(runSql(database, `DELETE FROM t; ${ENDLESS}`, { signal }))).toBe(signal.reason?.message);
    expect(await runSql(database, 'UPDATE t SET v = NULL')).toMatchObject({ rowsWritten: 3 });
  });
});

test('waiting for a locked SQLite file can be cancelled', async () => {
  const target = await store('sqlite', numbers('t', 3));
  const holder = new Sqlite(target.file).exec('BEGIN EXCLUSIVE');
  const signal = AbortSignal.timeout(500);
  expect(await failureOf(replicate(files({ 't.csv': csv(1) }), target, { tables: ['t'] }, { signal }))).toBe(
    signal.reason?.message,
  );
  holder.close();
});

test('waiting for a DuckDB file that another process holds can be cancelled', async () => {
  const target = await store('duckdb', numbers('t', 3));
  target.start(['query', target.url, `DELETE FROM t; ${ENDLESS}`]);
  await eventually(() => expect(target.rows('SELECT 1')).rejects.toThrow(/lock/));
  const stop = new AbortController();
  const log = (line) => stop.abort(new Error(line));
  expect(await failureOf(runSql(target, 'SELECT 1', { signal: stop.signal, log }))).toMatch(
    /^Waiting for .*store.duckdb/,
  );
});

test("SQLite's process ends when its parent is killed, and commits nothing", async () => {
  const database = await store('sqlite', numbers('t', 3));
  const { child } = database.start(['query', database.url, `DELETE FROM t; ${ENDLESS}`]);
  await eventually(() => expect(database.has('store.sqlite-journal')).toBe(true));
  child.kill('SIGKILL');
  expect(await runSql(database, 'UPDATE t SET v = NULL')).toMatchObject({ rowsWritten: 3 });
});

test('temporary files that a killed process left are removed by the next', async () => {
  const source = await store('sqlite', `CREATE VIEW endless AS ${ENDLESS}; ${numbers('t', 3)}`);
  const [target, temporary] = [await store('csv'), await store('csv')];
  const start = (table) =>
    source.start(['copy', source.url, target.url, '--table', table], { env: { TMPDIR: temporary.root } });
  const left = () => [...readdirSync(target.root), ...readdirSync(temporary.root)];
  const killed = start('endless');
  await eventually(() => expect(left()).toHaveLength(2));
  killed.child.kill('SIGKILL');
  await killed.ended;
  await start('t').ended;
  expect(left()).toEqual(['t.csv']);
});

postgresTest("an attempt after a crash ends the earlier attempt's session first", async () => {
  const database = await store('postgres');
  const orphan = failureOf(
    store('postgres').then(({ rows }) => rows("SET application_name = 'millrace crashed 0000'; SELECT pg_sleep(600)")),
  );
  const sessions = "SELECT count(*) AS n FROM pg_stat_activity WHERE application_name = 'millrace crashed 0000'";
  await eventually(async () => expect(await database.rows(sessions)).toEqual([['1']]));
  const { outputs } = await runSql(database, sessions, { tag: 'crashed', followsCrash: true });
  expect(outputs).toEqual([['n', { type: 'bigint', text: '0' }]]);
  expect(await orphan).toContain('terminating connection');
});
