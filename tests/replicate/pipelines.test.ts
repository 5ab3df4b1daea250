// Whole runs of the built program on real databases.
import Sqlite from 'better-sqlite3';
import { describe, expect, test, vi } from 'vitest';
import { hasPostgres, postgresTest } from '../support/postgres.ts';
import { freePort } from '../support/postgres-server.ts';
import { example, project } from '../support/project.ts';
import { store } from '../support/stores.ts';

const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });

test('examples/parallel-pipeline loads both sources side by side, and stamps the orders', async () => {
  const { millrace, path } = example('parallel-pipeline');
  const tables = () => {
    const warehouse = new Sqlite(path('warehouse.db'), { readonly: true });
    const all = ['Orders', 'Stock'].map((name) => warehouse.prepare(`SELECT * FROM ${name}`).all());
    warehouse.close();
    return all;
  };

  const { status, tasks } = (await millrace('run', 'sales', '--json')).json();
  expect(status).toBe('SUCCEEDED');
  expect(tasks.orders.startedAt < tasks.stock.endedAt && tasks.stock.startedAt < tasks.orders.endedAt).toBe(true);
  const [orders, stock] = tables();
  const { loaded_at } = stock[0];
  expect(stock).toMatchObject(Array(3).fill({ loaded_at }));
  expect(orders).toMatchObject(Array(4).fill({ region: 'eu', batch: "O'Hare 7", loaded_at }));
  expect([orders[0].zip, orders[2].total]).toEqual(['01234', '1234567890123456.78']);

  expect((await millrace('run', 'sales')).code).toBe(0);
  const second = tables();
  expect(second.map((rows) => rows.length)).toEqual([4, 3]);

  expect(await millrace('run', 'sales', '--task', 'stamp')).toMatchObject({
    code: 1,
    output: expect.stringContaining('checked_by'),
  });
  expect(tables()).toEqual(second);
});

test('the project that init starts runs', async () => {
  const { millrace } = project();
  const { stdout } = await millrace('init');
  const [, name] = /millrace run (\S+)/.exec(stdout);
  expect((await millrace('run', name, '--json')).json().status).toBe('SUCCEEDED');
});

test.each(['sqlite', 'duckdb'])('eight branches of a workflow load one %s file', async (kind) => {
  const target = await store(kind);
  const names = [...'abcdefgh'];
  target.write('in/t.csv', `id\n${Array.from({ length: 5000 }, (_, id) => id).join('\n')}\n`);
  const tasks = names.map((as) => [as, { replicate: { from: 'in', to: 'out', tables: { t: { as } } } }]);
  const connections = { in: 'file:in/', out: target.url };
  target.write('wf.yaml', JSON.stringify({ workflow: 'wf', connections, tasks: Object.fromEntries(tasks) }));
  expect((await target.millrace('run', 'wf.yaml')).code).toBe(0);
  expect(
    await target.rows(
      `SELECT count(*) FROM a ${names
        .slice(1)
        .map((name) => `JOIN ${name} USING (id)`)
        .join(' ')}`,
    ),
  ).toEqual([['5000']]);
});

describe.skipIf(!hasPostgres)('a PostgreSQL source that stalls half-way', () => {
  const SOURCE = `
    CREATE TABLE gate (closed boolean); INSERT INTO gate VALUES (true);
    CREATE VIEW t AS SELECT id, repeat('x', 100) AS v FROM generate_series(1, 20000) id
    WHERE CASE WHEN id = 19999 AND (SELECT closed FROM gate) THEN pg_sleep(600)::text = '' ELSE true END`;
  const OLD = "CREATE TABLE t (id integer, v text); INSERT INTO t VALUES (0, 'old')";

  async function stalled(kind, keys = '', otherTask = '') {
    const [source, target] = [await store('postgres', SOURCE), await store(kind, OLD)];
    const folder = project({
      'wf.yaml': `
        workflow: wf
        connections: {shop: "${source.url}", warehouse: "${target.url}"}
        tasks:
          load: {replicate: {from: shop, to: warehouse, tables: [t]}${keys}}
          ${otherTask}`,
    });
    const sleepers = () =>
      source.rows("SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'");
    const run = folder.start(['run', 'wf.yaml', '--json']);
    if (!keys) await eventually(async () => expect(await sleepers()).toHaveLength(1));
    return { source, target, folder, run, sleepers };
  }

  const FAILER = 'other: {on_error: stop, command: "until test -f go; do sleep 0.05; done; false"}';
  test.each([
    ['stop', 'postgres', 'STOPPED', '', '', (folder) => folder.millrace('stop', 'last')],
    ['abort', 'sqlite', 'ABORTED', '', '', (folder) => folder.millrace('abort', 'last')],
    ['a time-out', 'duckdb', 'FAILED', ', timeout: 1500ms', '', () => {}],
    ['on_error: stop', 'postgres', 'STOPPED', '', FAILER, (folder) => folder.write('go', '')],
  ])('is interrupted by %s, and %s keeps its old rows', async (_, kind, status, keys, otherTask, interrupt) => {
    const { target, folder, run, sleepers } = await stalled(kind, keys, otherTask);
    await interrupt(folder);
    expect((await run.ended).json().tasks.load.status).toBe(status);
    await eventually(async () => expect(await sleepers()).toEqual([]));
    expect(await target.rows('SELECT v FROM t')).toEqual([['old']]);
  });

  test('is resumed after kill -9, with no session left over', async () => {
    const { source, target, folder, run, sleepers } = await stalled('postgres');
    run.child.kill('SIGKILL');
    await run.ended;
    expect(await target.rows('SELECT v FROM t')).toEqual([['old']]);
    await source.rows('UPDATE gate SET closed = false');
    expect((await folder.millrace('resume', 'last', '--json')).json().tasks.load).toMatchObject({
      status: 'SUCCEEDED',
    });
    expect([await sleepers(), await target.rows('SELECT count(*) FROM t')]).toEqual([[], [['20000']]]);
  });
});

postgresTest('each of the usual faults gives one message, and leaves the destination as it was', async () => {
  const source = await store(
    'postgres',
    "CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'ok'), (2, 'long')",
  );
  const target = await store('postgres', "CREATE TABLE t (id int, v varchar(3)); INSERT INTO t VALUES (0, 'old')");
  for (const [from, table, message] of [
    [`postgres://me@127.0.0.1:${await freePort()}/shop`, 't', /Cannot connect/],
    [source.url.replace(/:\w+@/, ':wrong@'), 't', /password authentication failed/],
    [source.url, 'tt', /"tt".*Did you mean "t"/s],
    [source.url, 't', /Table "t", column "v", row 2: the value "long"/],
  ]) {
    const { code, stderr } = await target.millrace('copy', from, target.url, '--table', `${table}=t`);
    expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
    expect(stderr.trim().split('\n').length).toBeLessThanOrEqual(2);
    expect(await target.rows('SELECT v FROM t')).toEqual([['old']]);
  }
});

postgresTest('a full load keeps grants, and shows a reader the old rows until it commits', async () => {
  const target = await store(
    'postgres',
    'CREATE TABLE t (id int); INSERT INTO t VALUES (0); GRANT SELECT ON t TO PUBLIC',
  );
  target.write('t.csv', 'id\n1\n2\n');
  const reader = target.rows(`
    BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;
    DO $$ BEGIN PERFORM pg_advisory_lock(1); WHILE pg_try_advisory_lock(2) LOOP PERFORM pg_advisory_unlock(2), pg_sleep(0.02); END LOOP; END $$;
    SELECT id FROM t`);
  await eventually(async () => expect(await target.rows('SELECT pg_try_advisory_lock(1) AS free')).toEqual([['f']]));
  expect((await target.millrace('copy', 't.csv', target.url)).code).toBe(0);
  const release = target.rows('SELECT pg_advisory_lock(2), pg_advisory_lock(1)');
  expect(await reader).toEqual([['0']]);
  await release;
  expect(await target.rows("SELECT count(*), has_table_privilege('public', 't', 'SELECT') FROM t")).toEqual([
    ['2', 't'],
  ]);
});
