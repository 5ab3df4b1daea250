// A session that is cut off leaves its targets as they were, and no temporary files.
import { mkdirSync, readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { eventually } from '../support/processes.ts';
import { csv, mappingProject } from './support.ts';

/** It hangs in its last statement, when every target has been written and none committed. */
const MAPPING = `
  parameters: {seconds: {type: integer, default: 600}}
  variables: {highest: {type: integer, default: 0}}
  steps:
    rows: {source: {file: in.csv}}
    seen: {from: rows, expression: {id: "SETMAXVARIABLE($$highest, id + $$highest)"}}
    replaced: {from: seen, target: {file: out/replaced.csv}}
    appended: {from: seen, target: {file: out/appended.csv, mode: append, columns: {id: integer, n: {from: id}}}}
    flat: {from: seen, target: {file: out/flat.txt, mode: append, delimited: true}}
    table: {from: seen, target: {connection: pg, table: t, mode: truncate, post_sql: SELECT pg_sleep($$seconds)}}
    duck: {from: seen, target: {connection: "duckdb:test.duckdb", table: t, mode: truncate}}`;

const BEFORE = { 'out/replaced.csv': csv('id', '0'), 'out/appended.csv': csv('id,n', '0,0'), 'out/flat.txt': csv('0') };

const ENDINGS = {
  'Ctrl-C': ({ child }) => child.kill('SIGINT'),
  stop: async (_, made) => made.millrace('stop', (await made.millrace('runs', '--json')).json()[0].id),
  'kill -9': ({ child }) => child.kill('SIGKILL'),
  'a time-out': undefined,
};

const isAsleep = async (query) =>
  (await query("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()")).length >
  0;

postgresTest.for(Object.keys(ENDINGS))('%s', async (ending) => {
  const { url, query } = await postgresDatabase('CREATE TABLE t (id int); INSERT INTO t VALUES (0)');
  const made = mappingProject(MAPPING, {
    ...BEFORE,
    'in.csv': csv('id', '1', '2'),
    'millrace.yaml': `connections: {pg: "${url}"}`,
    'workflows/brief.yaml': 'workflow: brief\ntasks: {s: {session: m, timeout: 3s}}\n',
  });
  await made.millrace('query', 'duckdb:test.duckdb', 'CREATE TABLE t AS SELECT 0 AS id');
  mkdirSync(made.path('tmp'));
  const options = { env: { TMPDIR: made.path('tmp') } };
  const leftovers = () => [
    ...readdirSync(made.path('tmp')),
    ...readdirSync(made.path('out')).filter((name) => name[0] === '.'),
  ];

  const end = ENDINGS[ending];
  const running = made.start(['run', end ? 'w' : 'brief'], options);
  if (end) await eventually(() => isAsleep(query)).then(() => end(running, made));
  expect((await running.ended).code).toBe(ending === 'kill -9' ? null : 1);
  await eventually(async () => !(await isAsleep(query)));
  for (const [name, text] of Object.entries(BEFORE)) expect(made.read(name)).toBe(text);
  expect(await query('SELECT id FROM t')).toEqual([{ id: '0' }]);
  expect(await made.query('FROM t', 'duckdb:test.duckdb')).toEqual(['0']);
  if (ending !== 'kill -9') return expect(leftovers()).toEqual([]);

  // The next run clears up, and starts from the variable's old value.
  expect((await made.start(['run', 'w', '--param', 'seconds=0'], options).ended).code).toBe(0);
  expect(made.lines('out/appended.csv')).toEqual(['id,n', '0,0', '1,1', '2,2']);
  expect(leftovers()).toEqual([]);
});

postgresTest('a stop during the first commit lets the others follow', async () => {
  const { url, query } = await postgresDatabase();
  // A cursor that outlives its transaction is filled by the COMMIT.
  const slowCommit = 'DECLARE slow CURSOR WITH HOLD FOR SELECT pg_sleep(2)';
  const made = mappingProject(MAPPING.replace('SELECT pg_sleep($$seconds)', slowCommit), {
    ...BEFORE,
    'in.csv': csv('id', '1'),
    'millrace.yaml': `connections: {pg: "${url}"}`,
  });
  const running = made.start(['run', 'w', '--json']);
  await eventually(() => isAsleep(query));
  running.child.kill('SIGINT');
  expect((await running.ended).json().tasks.s.status).toBe('SUCCEEDED');
  expect(await query('SELECT id FROM t')).toEqual([{ id: '1' }]);
  expect(await made.query('FROM t', 'duckdb:test.duckdb')).toEqual(['1']);
  expect(made.lines('out/appended.csv')).toEqual(['id,n', '0,0', '1,1']);
  expect(made.lines('out/replaced.csv')).toEqual(['id', '1']);
});
