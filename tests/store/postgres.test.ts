import { expect, onTestFinished } from 'vitest';
import { Holds } from '../../src/store/postgres/holds.ts';
import { openPostgresStore } from '../../src/store/postgres/postgres-store.ts';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { startPostgres } from '../support/postgres-server.ts';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { relay } from '../support/relay.ts';
import { change, entry, newRun } from './records.ts';

async function open(url, environment = undefined) {
  const store = await openPostgresStore(url, environment);
  onTestFinished(() => store.close());
  return store;
}

postgresTest('many start at once, environments are apart, and a newer format is refused', async () => {
  const { url, query } = await postgresDatabase();
  const long = 'e'.repeat(70);
  const stores = await Promise.all(
    [undefined, undefined, undefined, 'prod', `${long}1`, `${long}2`].map((name) => open(url, name)),
  );
  for (const [index, store] of stores.entries()) await store.writeNote('n', index);
  expect(await Promise.all(stores.map((store) => store.readNote('n')))).toEqual([2, 2, 2, 3, 4, 5]);
  expect(await query("SELECT FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
  await query('INSERT INTO millrace.format VALUES (99)');
  await expect(open(url)).rejects.toThrow('written by a newer Millrace (format 99)');
});

postgresTest('a write whose answer is lost takes effect once', async () => {
  const url = new URL((await postgresDatabase()).url);
  let cuts = 0;
  url.port = await relay(Number(url.port), (chunk) => !(chunk.includes('INSERT 0 1') && cuts-- > 0));
  const store = await open(url.href);
  await store.takeTicket('other', '');
  const cut = (work) => {
    cuts = 1;
    return work().finally(() => expect(cuts).toBeLessThan(1));
  };
  expect(await cut(() => store.createRun(newRun('a')))).toBe('a');
  await cut(() => store.appendLogs('a', [entry('one')]));
  await cut(() => store.commit(change('a', { logs: [entry('two')], finish: { saved: {} } })));
  expect(await store.readLogs('a', {})).toMatchObject([{ text: 'one' }, { text: 'two' }]);
  expect(await cut(() => store.claimRun('a'))).toBe(true);
  expect(await cut(() => store.swapNote('n', undefined, 1))).toBe(true);
  expect((await store.ticketsAhead(await cut(() => store.takeTicket('pool', 'a')))).living).toEqual([]);
});

postgresTest('a process whose run was taken can write no more', async () => {
  const { url } = await postgresDatabase();
  const [store, other] = [await open(url), await open(url)];
  await store.createRun(newRun('a'));
  await other.claimRun('a', store.owner);
  await expect(store.commit(change('a', { logs: [entry('late')] }))).rejects.toThrow('was taken from this process');
  expect(await other.readLogs('a', {})).toEqual([]);
});

postgresTest('a run outlives a restart of PostgreSQL, and a killed one is resumed', async () => {
  const server = await startPostgres({ fsync: 'off' });
  onTestFinished(server.stop);
  const folder = project({
    'w.yaml': `
      workflow: w
      tasks:
        first: {command: "touch began; until [ -e go ]; do sleep 0.05; done; echo one; touch ended"}
        second: {after: [first], wait: {event: last, external: true}}`,
  });
  const start = (...args) => folder.start(args, { env: { MILLRACE_STORE: server.url } });
  const latest = async () => (await start('runs', '--json').ended).json()[0];
  const run = start('run', 'w.yaml');
  await eventually(() => folder.has('began'));
  await server.restart(async () => {
    folder.write('go', '');
    await eventually(() => folder.has('ended'));
  });
  expect((await start('resume', 'last').ended).output).toContain('is still running');
  await eventually(async () => (await latest()).tasks.second?.status === 'STARTED');
  run.child.kill('SIGKILL');
  await run.ended;
  expect((await start('raise', 'last', 'last').ended).code).toBe(0);
  expect((await start('resume', 'last', '--json').ended).json().status).toBe('SUCCEEDED');
  expect((await start('logs', 'last', 'first').ended).stdout.match(/\] one/g)).toHaveLength(1);
  expect(folder.has('.millrace')).toBe(false);
});

postgresTest('a store that cannot be opened is named without its password', async () => {
  const url = new URL((await postgresDatabase()).url);
  url.password = 'not-the-one';
  const runs = (MILLRACE_STORE) => project().start(['runs'], { env: { MILLRACE_STORE } }).ended;
  const { output } = await runs(url.href);
  expect(output).toMatch(/MILLRACE_STORE names, at 127.*Check the user name and the password/s);
  expect(output).not.toContain(url.password);
  expect(await runs('store.db')).toMatchObject({ code: 2, stderr: expect.stringContaining('Write postgres://') });
});

async function offered() {
  const { url } = await postgresDatabase();
  const [store, other] = [await open(url), await open(url)];
  const [holds, hold] = [new Holds(store.database), { run: 'a', hold: 'h' }];
  await store.createRun(newRun('a'));
  await holds.offer(hold, {}, store.owner, 'turn');
  return { store, other, holds, hold };
}

postgresTest("the cluster's runs outlive their process, and a repeated or late commit changes nothing", async () => {
  const { store, other, holds, hold } = await offered();
  await holds.handOver('a', 'h', store.owner);
  expect([await holds.withdraw(hold, store.owner), await holds.offer(hold, {}, store.owner)]).toEqual([
    false,
    undefined,
  ]);
  await store.close();
  expect([await other.claimRun('a'), await other.ticketHolders('turn')]).toEqual([false, ['cluster']]);
  const commit = (sequence, more = {}) =>
    new Holds(other.database).commit(change('a', { ...hold, sequence, logs: [entry(`${sequence}`)], ...more }));
  await Promise.all([commit(0), commit(0)]);
  for (const sequence of [2, 1, 2]) await commit(sequence);
  await commit(3, { hold: 'earlier' });
  await other.claimRun('a', 'cluster');
  await commit(4);
  expect(await other.readLogs('a', {})).toMatchObject([{ text: '0' }, { text: '2' }]);
});

postgresTest('an offer is either taken or withdrawn, never both', async () => {
  const { store, other, holds } = await offered();
  for (let round = 0; round < 30; round++) {
    const hold = { run: 'a', hold: `h${round}` };
    await store.claimRun('a', 'cluster');
    await holds.offer(hold, {}, store.owner);
    const calls = [
      () => new Holds(other.database).handOver('a', hold.hold, store.owner),
      () => holds.withdraw(hold, store.owner),
    ];
    const outcomes = await Promise.all((round % 2 ? calls : calls.toReversed()).map((call) => call()));
    expect(outcomes.sort()).toEqual([false, true]);
  }
  expect(await store.ticketHolders('turn')).toEqual([]);
});

postgresTest('a turn and a run that could not be let go of are let go later', async () => {
  const { url, query } = await postgresDatabase();
  const store = await open(url);
  await store.createRun(newRun('a'));
  const ticket = await store.takeTicket('turn', 'a');
  await query('ALTER SCHEMA millrace RENAME TO away');
  const tries = await Promise.allSettled([store.returnTicket(ticket), store.releaseRun('a')]);
  expect(tries).toMatchObject([{ status: 'rejected' }, { status: 'rejected' }]);
  await query('ALTER SCHEMA away RENAME TO millrace');
  await eventually(async () => (await store.ticketHolders('turn')).length === 0);
  await eventually(async () => (await store.listRuns({ limit: 1 }))[0].interrupted);
});
