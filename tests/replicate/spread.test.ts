import { describe, expect, test, vi } from 'vitest';
import { hasMariadb } from '../support/mariadb.ts';
import { hasPostgres } from '../support/postgres.ts';
import { contextFor, failureOf, store } from '../support/stores.ts';

const SERVERS = ['postgres', ...(hasMariadb ? ['mariadb'] : [])];
const BIG = `CREATE TABLE big (id int PRIMARY KEY, n int);
  INSERT INTO big SELECT i, 1 FROM generate_series(1, 160000) i; ANALYZE big;`;
const WHOLE = [['160000', '160000', '160000']];
const totals = (target) => target.rows('SELECT count(*) a, count(DISTINCT id) b, sum(n) c FROM big');
const viaJson = (value) => JSON.parse(JSON.stringify(value));

/** A worker has its own copy of the modules, and so its own mark on its sessions, as another process would. */
async function newWorker() {
  vi.resetModules();
  return (await import('../../src/tasks/replicate.ts')).replicateTask;
}

/** `dispatch` is given each part, and a function that runs it with changes to its context. */
async function cluster(from, to, body, dispatch = (_part, run) => run()) {
  const [task, parts] = [await newWorker(), []];
  const options = task.options.parse({ from: 'from', to: 'to', ...body });
  const tag = to.url.slice(-12);
  const context = (changes) => contextFor({ from, to }, { tag, spread, ...changes });
  const spread = {
    slots: 3,
    async run(part, signal) {
      parts.push(part);
      const run = (changes, worker = task) => worker.runPart(options, viaJson(part), context({ signal, ...changes }));
      return viaJson(await dispatch(part, run));
    },
  };
  return { parts, spread, run: (changes, worker = task) => worker.run(options, context(changes)) };
}

/** Stops a worker at its nth question to the cluster, which comes just before a commit. It wakes none the wiser. */
function freezer(spread, nth) {
  const state = { asked: 0 };
  const [frozen, woken] = ['freeze', 'wake'].map((name) => new Promise((resolve) => (state[name] = resolve)));
  async function confirm() {
    if (++state.asked !== nth) return;
    state.freeze();
    await woken;
  }
  return { frozen, wake: state.wake, spread: { ...spread, confirm } };
}

describe.skipIf(!hasPostgres)('on a cluster', () => {
  test.each(SERVERS)('tables and ranges go to parts, from one snapshot, into %s', async (kind) => {
    const small = ['s1', 's2', 's3'].map((name) => `CREATE TABLE ${name} AS SELECT 1 AS id;`).join('');
    const [source, target] = [await store('postgres', BIG + small), await store(kind)];
    const { parts, run } = await cluster(source, target, { tables: ['*'] }, async (part, run) => {
      if (part.kind !== 'range') return run();
      await source.rows('UPDATE big SET id = -id, n = 2 WHERE id > 159990');
      // Its first worker was taken for lost, and its answer never came.
      await Promise.all([run(), run()]);
      return run();
    });
    expect(await run()).toEqual({ rowsRead: 160003, rowsWritten: 160003 });
    expect(await totals(target)).toEqual(WHOLE);
    expect(parts.map(({ kind, jobs }) => jobs?.length ?? kind).sort()).toEqual([1, 3, 'range', 'range', 'range']);
    const schema = kind === 'postgres' ? 'current_schema' : 'DATABASE()';
    const tables = await target.rows(`SELECT table_name FROM information_schema.tables WHERE table_schema = ${schema}`);
    expect(tables.flat().sort()).toEqual(['big', 's1', 's2', 's3']);

    await run();
    expect(await totals(target)).toEqual([['160000', '160000', '160010']]);
  });

  test.each(SERVERS)('a frozen attempt neither holds up its successor nor commits over it, in %s', async (kind) => {
    const source = await store('postgres', `${BIG} CREATE TABLE small AS SELECT 1 AS id`);
    const target = await store(kind);
    let ice;
    const { run, spread } = await cluster(source, target, { tables: ['big', 'small'] }, (part, run) => {
      if (ice || part.kind !== 'tables') return run();
      ice = freezer(spread, 2);
      return run({ spread: ice.spread });
    });
    const first = failureOf(run());
    await vi.waitUntil(() => ice, 20_000);
    await ice.frozen;
    await source.rows('UPDATE big SET n = 0 WHERE id = 1');
    await run({ followsCrash: true }, await newWorker());
    ice.wake();
    expect(await first).not.toBe('It did not fail.');
    expect(await totals(target)).toEqual([['160000', '160000', '159999']]);
  });

  test('a value that a range cannot load names its row, and the old rows stay', async () => {
    const source = await store('postgres', `${BIG} UPDATE big SET n = 99999 WHERE id = 160000`);
    const target = await store(
      'postgres',
      'CREATE TABLE big (id int PRIMARY KEY, n smallint); INSERT INTO big VALUES (1, 5)',
    );
    const { run } = await cluster(source, target, { tables: ['big'] });
    expect(await failureOf(run())).toMatch(/column "n", row 160000.*99999/);
    expect(await totals(target)).toEqual([['1', '1', '5']]);
    expect(await target.rows("SELECT FROM pg_class WHERE relname LIKE 'millrace%'")).toEqual([]);
  });

  test('work on a file stays on one worker', async () => {
    const source = await store('postgres', `${BIG} CREATE TABLE small AS SELECT 1 AS id`);
    const { run, parts } = await cluster(source, await store('sqlite'), { tables: ['*'] });
    expect([(await run()).rowsWritten, parts]).toEqual([160001, []]);
  });
});
