// One suite for both stores.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openPostgresStore } from '../../src/store/postgres/postgres-store.ts';
import { openSqliteStore } from '../../src/store/sqlite-store.ts';
import { hasPostgres, postgresDatabase } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { change, entry, newRun } from './records.ts';

let database;
let environments = 0;
const places = {
  SQLite: async () => {
    const folder = project().path('state');
    return () => openSqliteStore(folder);
  },
  PostgreSQL: async () => {
    database ??= await postgresDatabase();
    const environment = `e${++environments}`;
    return () => openPostgresStore(database.url, environment);
  },
};

describe.each(hasPostgres ? Object.keys(places) : ['SQLite'])('%s', (kind) => {
  /** Two processes' views of one store. */
  async function pair() {
    const open = await places[kind]();
    const stores = await Promise.all([open(), open()]);
    onTestFinished(() => Promise.allSettled(stores.map((store) => store.close())));
    return stores;
  }
  const summary = async (store, id) => (await store.listRuns({ limit: 1, id }))[0];
  const ids = async (store, filter) => (await store.listRuns({ limit: 100, ...filter })).map(({ id }) => id);
  const texts = async (store, id, filter = {}) => (await store.readLogs(id, filter)).map(({ text }) => text);

  test('a run is kept from its start to its end', async () => {
    const [store, other] = await pair();
    await store.createRun(newRun('a', { trigger: 'api' }));
    const processes = [{ tag: 't', pid: 7, at: 5 }];
    await store.commit(change('a', { states: [{ path: 'z' }, { path: '' }], logs: [entry('one')], processes }));
    expect(await summary(other, 'a')).toMatchObject({
      status: 'STARTED',
      live: true,
      holder: store.owner,
      endedAt: null,
    });
    expect(await other.readProcesses('a')).toEqual(processes);

    const end = { status: 'FAILED', startedAt: 1, endedAt: 2, error: 'why' };
    await store.commit(change('a', { summary: end, states: [{ path: 'z', n: 1 }], finish: { saved: { last: 3 } } }));
    expect(await summary(other, 'a')).toMatchObject({
      ...end,
      trigger: 'api',
      live: false,
      interrupted: false,
      holder: null,
    });
    expect(await other.readStates('a')).toEqual([{ path: 'z', n: 1 }, { path: '' }]);
    expect(await other.readStates('a', ['', 'absent'])).toEqual([{ path: '' }]);
    expect(await other.readStart('a')).toEqual({ definition: newRun('a').definition, facts: { id: 'a' } });
    expect([await other.readSaved('w'), await other.readProcesses('a')]).toEqual([{ last: 3 }, []]);
    await expect(store.commit(change('absent'))).rejects.toThrow('no longer in the history');
  });

  test('of the runs with one key, one is created', async () => {
    const stores = await pair();
    const key = Array.from({ length: 1000 }, (_, n) => (n * 7919).toString(36)).join();
    const created = await Promise.all([0, 1, 2, 3].map((n) => stores[n % 2].createRun(newRun(`r${n}`, { key }))));
    expect(new Set(created).size).toBe(1);
    expect([await ids(stores[0]), await ids(stores[1], { key })]).toEqual([[created[0]], [created[0]]]);
  });

  test('runs are filtered, counted and followed', async () => {
    const [store, other] = await pair();
    await Promise.all(
      ['a1', 'b2', 'a3'].map((id) => store.createRun(newRun(id, { workflow: id[0], createdAt: Number(id[1]) }))),
    );
    await store.commit(change('a1'));
    expect(await ids(other, { workflow: 'a' })).toEqual(['a3', 'a1']);
    expect(await ids(other, { since: 2, until: 3 })).toEqual(['b2']);
    expect(await ids(other, { idPart: '3', status: 'NOTSTARTED', notHeldBy: other.owner })).toEqual(['a3']);
    expect(await ids(other, { before: (await summary(other, 'b2')).number })).toEqual(['a1']);
    expect(await other.countRuns({ limit: 2 })).toBe(2);
    const changed = await other.changedRuns(0, 10);
    expect(changed.map(({ id }) => id)).toEqual(['b2', 'a3', 'a1']);
    expect(await other.changedRuns(changed[1].changed, 10)).toEqual([changed[2]]);
  });

  test("a dead process's runs and tickets are free", async () => {
    const [store, other] = await pair();
    await store.createRun(newRun('own'));
    await store.takeTicket('pool', 'own');
    const first = await other.takeTicket('pool', 'first');
    const ticket = await other.takeTicket('pool', 'second');
    await other.releaseRun('own');
    expect(await other.claimRun('own')).toBe(false);
    expect(await other.ticketsAhead(ticket)).toEqual({ living: ['own', 'first'], dead: [] });
    await store.close();

    expect(await summary(other, 'own')).toMatchObject({ live: false, interrupted: true });
    expect(await other.ticketsAhead(ticket)).toEqual({ living: ['first'], dead: ['own'] });
    await other.returnTicket(first);
    expect(await other.ticketsAhead(ticket)).toEqual({ living: [], dead: [] });
    expect(await other.claimRun('own')).toBe(true);
    expect(await summary(other, 'own')).toMatchObject({ live: true, holder: other.owner });
    await other.releaseRun('own');
    expect((await summary(other, 'own')).interrupted).toBe(true);
  });

  test('logs are paged, and picked by task', async () => {
    const [store] = await pair();
    await store.createRun(newRun('a'));
    await store.commit(change('a', { logs: ['t', 't.inner', 'tt', 't[0]'].map((task) => entry(task, task)) }));
    expect(await texts(store, 'a', { task: 't' })).toEqual(['t', 't.inner', 't[0]']);
    const [, { number }] = await store.readLogs('a', {});
    expect([await texts(store, 'a', { after: number }), await texts(store, 'a', { before: number })]).toEqual([
      ['tt', 't[0]'],
      ['t'],
    ]);
    await store.commit(change('a', { logs: [1, 2, 3].map(() => entry('x'.repeat(300_000))) }));
    expect(await texts(store, 'a')).toHaveLength(6);
    expect(await texts(store, 'a', { before: Number.MAX_SAFE_INTEGER })).toHaveLength(2);
  });

  test('a follower misses nothing that many write at once', async () => {
    const stores = await pair();
    await stores[0].createRun(newRun('log'));
    const numbers = Array.from({ length: 100 }, (_, n) => n);
    const writing = numbers.map(async (n) => {
      await stores[n % 2].createRun(newRun(`r${n}`));
      const logs = [entry('line')];
      const logged =
        stores[n % 2].appendLogs?.('log', logs) ??
        stores[0].commit(change('log', { logs, summary: { status: 'NOTSTARTED' } }));
      await Promise.all([logged, stores[n % 2].commit(change(`r${n}`))]);
    });
    let isDone = false;
    const done = Promise.all(writing).finally(() => (isDone = true));
    const [lines, started] = [[], []];
    for (let isLast = false, changed = 0; !isLast; await new Promise(setImmediate)) {
      isLast = isDone;
      lines.push(...(await stores[0].readLogs('log', { after: lines.at(-1)?.number })));
      const runs = await stores[1].changedRuns(changed, 1000);
      changed = runs.at(-1)?.changed ?? changed;
      started.push(...runs.filter(({ status }) => status === 'STARTED'));
    }
    await done;
    expect([lines.length, started.length]).toEqual([100, 100]);
  });

  test('any text is kept', async () => {
    const [store] = await pair();
    const text = `a\0b\x010000 "\\ {NULL}, 😀 ${kind === 'SQLite' ? '' : '\ud800 \udc00'}`;
    const state = { path: text, value: `${text}\ud800` };
    await store.createRun(newRun('a', { key: text, facts: text }));
    await store.commit(
      change('a', { summary: { status: 'FAILED', error: text }, states: [state], logs: [entry(text)] }),
    );
    expect([await texts(store, 'a'), await store.readStates('a')]).toEqual([[text], [state]]);
    expect(await store.listRuns({ limit: 1, key: text })).toMatchObject([{ error: text }]);
    expect(await ids(store, { workflow: text })).toEqual([]);
  });

  test('requests reach the holder until they are answered', async () => {
    const [store, other] = await pair();
    await store.createRun(newRun('a'));
    await other.postRequest('a', 'passing', false);
    await other.postRequest('a', 'lasting', true);
    await other.postRequest('a', 'answered', true);
    const seen = new Map();
    const unwatch = store.watchRequests('a', (request, number) => seen.set(request, number));
    await vi.waitUntil(() => seen.size === 3, 10_000);
    unwatch();
    await store.commit(change('a', { answered: [seen.get('answered')], finish: { saved: {} } }));
    const later = new Set();
    other.watchRequests('a', (request) => later.add(request));
    await vi.waitUntil(() => later.size > 0, 10_000);
    expect([...later]).toEqual(['lasting']);
  });

  test('saved values and notes are swapped by one of many', async () => {
    const stores = await pair();
    const [store] = stores;
    const winners = async (swap) => (await Promise.all([...stores, ...stores].map(swap))).filter(Boolean).length;
    for (const expected of [undefined, 1]) {
      expect(await winners((each) => each.swapSaved('w', 'n', expected, (expected ?? 0) + 1))).toBe(1);
      expect(await winners((each) => each.swapNote('a n', expected, (expected ?? 0) + 1))).toBe(1);
    }
    await store.writeSaved('w', { x: 'x', y: 'y' });
    await store.resetSaved('w', ['x']);
    expect(await store.readSaved('w')).toEqual({ n: 2, y: 'y' });
    await store.resetSaved('w', []);
    expect(await store.readSaved('w')).toEqual({});
    await Promise.all([1, 2, 3].map((n) => store.writeNote('a m', n)).concat(store.writeNote('b a ', null)));
    expect(await store.readNotes('a ')).toEqual({ 'a m': 3, 'a n': 2 });
    await store.deleteNote('a n');
    expect([await store.readNote('a n'), await store.swapNote('a n', 2, 3)]).toEqual([undefined, false]);
  });

  test('pruning takes the oldest ended runs, by age and by size', async () => {
    const [store] = await pair();
    const logs = Array.from({ length: 400 }, () => entry('x'.repeat(1000)));
    for (const [at, status] of ['SUSPENDED', 'FAILED', 'SUCCEEDED', 'SUCCEEDED'].entries()) {
      await store.createRun(newRun(`r${at}`));
      await store.commit(
        change(`r${at}`, { summary: { status, endedAt: at }, logs: at > 1 ? logs : [], finish: { saved: {} } }),
      );
    }
    await store.createRun(newRun('live'));
    await store.prune({ endedBefore: 2, mostBytes: 1e9 });
    expect(await ids(store)).toEqual(['live', 'r3', 'r2', 'r0']);
    await store.prune({ endedBefore: 0, mostBytes: 800_000 });
    expect(await ids(store)).toEqual(['live', 'r3', 'r0']);
    await store.deleteUnstartedRun('live');
    expect([await ids(store), (await store.readStart('r3')).facts]).toEqual([['r3', 'r0'], { id: 'r3' }]);
  });
});
