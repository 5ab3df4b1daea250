import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { tagOf } from '../../src/runtime/run-id.ts';
import { runningProcesses } from '../../src/tasks/processes/process-table.ts';
import { eventually, isAlive } from '../support/processes.ts';
import { project } from '../support/project.ts';

const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n';

const chain = (...tasks) =>
  project({
    'wf.yaml': JSON.stringify({
      workflow: 'wf',
      connections: { db: 'sqlite:a.db' },
      tasks: Object.fromEntries(
        tasks.map(({ query, ...rest }, index) => [
          `t${index}`,
          { after: index > 0 ? { [`t${index - 1}`]: 'always' } : undefined, sql: { connection: 'db', query }, ...rest },
        ]),
      ),
    }),
  });

test('a task meets nothing that the one before it left in its connection or its process', async () => {
  const folder = chain(
    { query: 'PRAGMA foreign_keys = OFF; CREATE TABLE t (a); CREATE TEMP TABLE mine (a)' },
    { query: 'INSERT INTO t VALUES (1); SELECT * FROM mine' },
    { query: 'PRAGMA soft_heap_limit = 5000000' },
    { query: `INSERT INTO t VALUES (2); ${ENDLESS}`, timeout: '300ms' },
    { query: 'SELECT count(*) AS held, (SELECT * FROM pragma_foreign_keys) AS keys FROM t' },
    { query: 'PRAGMA soft_heap_limit = 5000000' },
    { query: 'PRAGMA soft_heap_limit' },
  );
  expect((await folder.millrace('run', 'wf', '--json')).json().tasks).toMatchObject({
    t1: { error: expect.stringContaining('no such table: mine') },
    t3: { error: expect.stringContaining('timed out') },
    t4: { outputs: { held: 0, keys: 1 } },
    t6: { outputs: { soft_heap_limit: 0 } },
  });
});

test('a chain shares one process, which carries the tag of the task that it works for', async () => {
  const folder = chain({ query: 'CREATE TABLE t (a)' }, { query: 'INSERT INTO t VALUES (1)' }, { query: ENDLESS });
  const run = folder.start(['run', 'wf']);
  const id = await eventually(() => /\(run (\S+)\)/.exec(run.output())?.[1]);
  const { pid } = await eventually(async () => (await runningProcesses()).find(({ tag }) => tag === tagOf(id, 't2')));
  const ps = (...args) => execFileSync('ps', args, { encoding: 'utf8' }).trim();
  expect(ps('-o', 'pid=', '--ppid', ps('-o', 'ppid=', '-p', String(pid)))).toBe(String(pid));
  await folder.millrace('stop', 'last');
  await run.ended;
  expect(isAlive(pid)).toBe(false);
});

test('a DuckDB file is let go before anything but more SQL, and with it what a task has attached', async () => {
  const sql = (query) => ({ sql: { connection: 'duckdb:a.duckdb', query } });
  const steps = [
    sql('CREATE TABLE t (a integer)'),
    sql("ATTACH 'b.duckdb' AS b"),
    sql("ATTACH 'b.duckdb' AS b"),
    sql('INSERT INTO t VALUES (1)'),
    sql('INSERT INTO t VALUES (2)'),
    { command: 'test ! -e a.duckdb.wal && cp a.duckdb copy.duckdb' },
    { sql: { connection: 'duckdb:copy.duckdb', query: 'SELECT count(*) AS held FROM t' } },
  ];
  const tasks = steps.map((step, index) => [`t${index}`, { ...step, after: index > 0 ? [`t${index - 1}`] : [] }]);
  const folder = project({ 'wf.yaml': JSON.stringify({ workflow: 'wf', tasks: Object.fromEntries(tasks) }) });
  expect((await folder.millrace('run', 'wf', '--json')).json().tasks.t6).toMatchObject({ outputs: { held: 2 } });
});
