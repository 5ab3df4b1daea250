// Three workers, and servers of their own that can be restarted.
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { newCluster } from '../support/cluster.ts';
import { postgresDatabase } from '../support/postgres.ts';
import { createDatabase, queryPostgres, startPostgres } from '../support/postgres-server.ts';
import { relay } from '../support/relay.ts';
import { startTemporal, UNTHROTTLED } from '../support/temporal-server.ts';
import { clustered, GATED, soon, together } from './support.ts';

vi.setConfig({ testTimeout: 120_000 });

let store;
let temporal;
beforeAll(async () => {
  [store, temporal] = await Promise.all([
    startPostgres({ fsync: 'off', max_connections: 200 }),
    startTemporal({ durable: true, settings: UNTHROTTLED }),
  ]);
  return () => Promise.all([store.stop(), temporal.stop()]);
});

const ROWS = 160_000;
const TABLE = `CREATE TABLE big (id int PRIMARY KEY, text text);
  INSERT INTO big SELECT i, md5(i::text) FROM generate_series(1, ${ROWS}) i; ANALYZE big;`;
/** A reader of `gated` stops half-way while the test holds the lock. */
const GATE = `CREATE FUNCTION gate() RETURNS bool LANGUAGE sql AS 'SELECT pg_advisory_xact_lock_shared(1) IS NOT NULL';
  CREATE VIEW gated AS SELECT id, CASE WHEN id <> ${ROWS / 2} OR gate() THEN text END AS text FROM big;`;
const digest = (database, table) =>
  database.query(`SELECT count(*), md5(string_agg(id || text, '' ORDER BY id)) FROM ${table}`);

async function loading(tables, { others = '', via = (url) => url } = {}) {
  const [source, target] = await Promise.all([postgresDatabase(TABLE + GATE), postgresDatabase()]);
  const gate = new pg.Client(source.url);
  await gate.connect();
  onTestFinished(() => gate.end());
  await gate.query('SELECT pg_advisory_lock(1)');
  const load = `{replicate: {from: "${await via(source.url)}", to: "${target.url}", tables: ${tables}}}`;
  const folder = clustered(
    { 'wf.yaml': `workflow: wf\ntasks: {load: ${load}, after: {after: load, command: echo once >> after}, ${others}}` },
    newCluster(store.url, temporal.address),
  );
  await folder.workers('one', 'two', 'three');
  const run = folder.start(['run', 'wf', '--json']);
  const waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()";
  return {
    ...folder,
    /** Gives the session that has come to the gate. */
    atGate: (earlier) => soon(async () => (await source.query(waiting)).find(({ pid }) => pid !== earlier)?.pid),
    open: () => gate.query('SELECT pg_advisory_unlock(1)'),
    async ended(table) {
      const document = (await run.ended).json();
      expect(await digest(target, table)).toEqual(await digest(source, 'big'));
      expect(document.tasks.load.status).toBe('SUCCEEDED');
      expect(folder.lines('after')).toEqual(['once']);
      return document;
    },
  };
}

together({
  async 'after kill -9 in mid-load, another worker ends the load'() {
    const load = await loading('{gated: {mode: append, cursor: id}}');
    const session = await load.atGate();
    (await load.workerOf()).child.kill('SIGKILL');
    await load.atGate(session);
    await load.open();
    expect(await load.ended('gated')).toMatchObject({ status: 'SUCCEEDED', tasks: { load: { attempts: 2 } } });
  },

  async "a table's ranges go to several workers, and one that dies has its range loaded again"() {
    // The first range stalls in its first rows.
    let stalled = 0;
    const load = await loading('[big]', {
      via: async (url) => {
        const once = (chunk) => (chunk.length > 30_000 && stalled++ === 0 ? 'stall' : true);
        return url.replace(/:(\d+)\//, `:${await relay(Number(new URL(url).port), once)}/`);
      },
    });
    const busy = await soon(async () => {
      const running = (await load.roster()).flatMap((worker) => worker.running);
      return (
        stalled > 0 && running.filter(({ isPart }) => isPart).length === 1 && load.workerOf(({ isPart }) => isPart)
      );
    });
    busy.child.kill('SIGKILL');
    const { id } = await load.ended('big');
    const started = (await load.histories(id))
      .flat()
      .map((event) => event.activityTaskStartedEventAttributes?.identity);
    expect(new Set(started.filter(Boolean)).size).toBeGreaterThan(1);
  },

  async 'a command whose worker dies is repeated only by retry, and never beside its orphan'() {
    const command = (name) =>
      `"echo $$ >> ${name}; until [ -e go ]; do sleep 0.05; done; echo $WORKER >> ${name}-ended"`;
    const folder = clustered(
      {
        'wf.yaml': `workflow: wf\ntasks: {plain: {command: ${command('plain')}}, again: {command: ${command('again')}, retry: 2}}`,
      },
      newCluster(store.url, temporal.address),
    );
    const first = await folder.worker('one');
    const run = folder.start(['run', 'wf', '--json']);
    await soon(() => folder.has('plain') && folder.has('again'));
    await folder.worker('two');
    first.child.kill('SIGKILL');
    await soon(() => folder.lines('again').length === 2);
    folder.write('go', '');
    const { tasks } = (await run.ended).json();
    expect(tasks.plain).toMatchObject({ status: 'FAILED', error: expect.stringContaining('may have taken effect') });
    expect([tasks.again.status, folder.lines('again-ended'), folder.lines('plain').length]).toEqual([
      'SUCCEEDED',
      ['two'],
      1,
    ]);
  },
});

async function wake(when, tables) {
  const load = await loading(tables);
  const session = await load.atGate();
  const frozen = await load.workerOf();
  frozen.child.kill('SIGSTOP');
  await load.atGate(session);
  if (when === 'before') frozen.child.kill('SIGCONT');
  await load.open();
  await load.ended('gated');
  frozen.child.kill('SIGCONT');
  frozen.child.kill('SIGTERM');
  expect((await frozen.ended).code).toBe(0);
  expect((await load.ended('gated')).status).toBe('SUCCEEDED');
}

together({
  'a frozen worker that wakes before its successor commits changes nothing': () => wake('before', '{gated: {}}'),
  'nor does one that wakes after': () => wake('after', '{gated: {mode: append, cursor: id}}'),
});

test('restarts of Temporal and of the store cut off no work', async () => {
  const load = await loading('{gated: {mode: append, cursor: id}}', {
    others: `slow: {command: "${GATED}"}, quick: {command: "until [ -e down ]; do sleep 0.05; done; echo said; echo n=1 > $MILLRACE_OUTPUT"}`,
  });
  await Promise.all([load.atGate(), soon(() => load.has('began'))]);
  // Long enough for Temporal to give up on every activity.
  await temporal.restart(() => sleep(6000));
  await store.restart(() => {
    load.write('down', '');
    return sleep(2000);
  });
  await sleep(6000);
  load.write('go', '');
  await load.open();
  const once = { status: 'SUCCEEDED', attempts: 1 };
  const { status, tasks } = await load.ended('gated');
  expect({ status, ...tasks }).toMatchObject({
    status: 'SUCCEEDED',
    load: once,
    slow: once,
    quick: { outputs: { n: '1' } },
  });
  expect(load.lines('began')).toHaveLength(1);
  expect((await load.millrace('logs', 'last', 'quick')).stdout.match(/said/g)).toHaveLength(1);
});

test("a load whose tables are on the store's server goes on after that restarts", async () => {
  const [source, target] = await Promise.all([createDatabase(store.url), createDatabase(store.url)]);
  const on = (url) => ({ query: (sql) => queryPostgres(url, sql) });
  await on(source).query(`${TABLE} 
    CREATE FUNCTION gate() RETURNS bool LANGUAGE sql AS $$ SELECT pg_postmaster_start_time() > '${new Date().toISOString()}' OR pg_sleep(600) IS NULL $$;
    CREATE VIEW gated AS SELECT id, CASE WHEN id <> ${ROWS / 2} OR gate() THEN text END AS text FROM big;`);
  const load = `{replicate: {from: "${source}", to: "${target}", tables: {gated: {mode: append, cursor: id}}}}`;
  const folder = clustered(
    { 'wf.yaml': `workflow: wf\ntasks: {load: ${load}}` },
    newCluster(store.url, temporal.address),
  );
  await folder.worker('one');
  const run = folder.start(['run', 'wf', '--json']);
  await soon(async () => (await on(source).query("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")).length);
  await store.restart(undefined, 'fast');
  expect((await run.ended).json()).toMatchObject({ status: 'SUCCEEDED', tasks: { load: { attempts: 2 } } });
  expect(await digest(on(target), 'gated')).toEqual(await digest(on(source), 'big'));
});
