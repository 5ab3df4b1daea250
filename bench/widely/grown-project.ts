// A project that has been in use for long: many definitions, a long history, a big log, many tables and dead letters.
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { callMillrace, type Files, inProject, named, times } from './cases.ts';

export const LARGE_PROJECT = 1000;

export const contentsOf = (size: number): string =>
  `${size} each of workflows, tasks in one workflow, tables and dead letters; ${size * 50} past runs and rejects; ${size * 1000} lines of log`;

export interface GrownProject {
  folder: string;
  size: number;
  /** Of the workflow "big": its id. */
  run: string;
}

const FAILS_AT_FIRST = 'test -e tried || { touch tried; false; }';

const mappingOf = (mapping: string, file: string) => ({
  mapping,
  steps: {
    rows: { source: { file } },
    checked: { from: 'rows', update_strategy: "IIF(name = 'bad', DD_REJECT, DD_INSERT)" },
    out: { from: 'checked', target: { file: `${mapping}.csv` } },
  },
});

const workflowOf = (n: number) => ({
  workflow: `w${n}`,
  timezone: 'Europe/Paris',
  schedule: { cron: `${n % 60} 2 29 2 *` },
  variables: { last_id: { type: 'bigint', default: 0, persistent: true } },
  tasks: {
    load: { replicate: { from: 'shop', to: `c${n % 20}`, tables: [`t${n}`] } },
    total: {
      after: ['load'],
      sql: { connection: `c${n % 20}`, query: `INSERT INTO totals SELECT count(*) FROM t${n}` },
    },
    build: { after: { total: '$load.TgtSuccessRows > $$last_id' }, session: `m${Math.floor(n / 10)}` },
    tell: { after: ['build'], use: 'notify' },
  },
});

const bigOf = (size: number) => ({
  workflow: 'big',
  variables: named('v', size, (n) => ({ type: 'bigint', default: n, persistent: true })),
  tasks: {
    ...named('t', size, (n) => ({
      after: n > 9 ? [`t${n - 10}`, `t${n - 9}`] : undefined,
      assign: { [`v${n}`]: `$$v${n} + 1` },
    })),
    talk: { command: `seq ${size * 1000}` },
    sift: { session: 'sifting' },
  },
});

function filesOf(size: number): Files {
  const each = (count: number, folder: string, make: (n: number) => object) =>
    times(count, (n) => [`${folder}/${n}.yaml`, make(n)]);
  const connections = {
    shop: 'sqlite:shop.db',
    copies: 'sqlite:copies.db',
    ...named('c', 20, (n) => `sqlite:c${n}.db`),
  };
  const waits = named('t', size, () => ({ wait: { event: 'go', external: true } }));
  return {
    'millrace.yaml': { connections },
    ...Object.fromEntries([
      ...each(size, 'workflows', workflowOf),
      ...each(Math.ceil(size / 10), 'mappings', (n) => mappingOf(`m${n}`, 'rows.csv')),
      ...each(Math.ceil(size / 10), 'tests', (n) => ({ test: `runs ${n}`, run: 'small' })),
    ]),
    'tasks/notify.yaml': { task: 'notify', command: 'echo {pipeline:runid}' },
    'mappings/sifting.yaml': mappingOf('sifting', 'rows.csv'),
    'workflows/big.yaml': bigOf(size),
    'workflows/waiting.yaml': { workflow: 'waiting', overlap: 'allow', tasks: waits },
    'workflows/faulty.yaml': {
      workflow: 'faulty',
      tasks: { ...named('t', size, () => ({ decision: '1 = 1' })), last: { command: FAILS_AT_FIRST } },
    },
    'workflows/small.yaml': {
      workflow: 'small',
      schedule: { cron: '0 0 1 1 *' },
      triggers: { webhook: { secret: '{secret:HOOK}' } },
      tasks: { t: { decision: '1 = 1' } },
    },
    'flows/failing.yaml': {
      flow: 'failing',
      processors: {
        make: { generate_flow_file: { batch_size: size, custom_text: 'text' }, routes: { success: 'save' } },
        save: { put_file: { directory: 'missing', create_missing_directories: false }, routes: { success: 'end' } },
      },
    },
    'rows.csv': `id,name\n${times(size * 100, (n) => `${n},${n % 2 ? 'bad' : ''}\n`).join('')}`,
  };
}

function withDatabase(path: string, script: string): void {
  new Database(path).exec(`BEGIN; ${script}; COMMIT`).close();
}

function addPastRuns(folder: string, size: number): void {
  withDatabase(
    join(folder, '.millrace/default/store.db'),
    `WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ${size * 50})
    INSERT INTO runs (id, workflow, status, trigger, created_at, started_at, ended_at, changed, definition, facts)
    SELECT 'past-' || n, 'w' || (n % ${size}), iif(n % 97, 'SUCCEEDED', 'FAILED'), 'schedule', at, at, at + 5, n, definition, facts
    FROM (SELECT n, ${Date.now()} - (${size * 50} - n) * 10000 AS at FROM counter), (SELECT definition, facts FROM runs LIMIT 1);
    INSERT INTO states SELECT number, path, state FROM runs, states WHERE number > 1`,
  );
}

/** For a command whose work is done although its status is 1. */
export function allowingStatus1(error: Error): string {
  if (!error.message.includes('exited with 1:')) throw error;
  return '';
}

export function inGrownProject<Result>(
  size: number,
  work: (project: GrownProject) => Promise<Result>,
): Promise<Result> {
  return inProject(`grown ${size}`, filesOf(size), async (folder) => {
    const tables = times(
      size,
      (n) => `CREATE TABLE t${n} (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO t${n} VALUES (1, 'a'), (2, NULL)`,
    );
    withDatabase(join(folder, 'shop.db'), tables.join(';'));
    await callMillrace(folder, 'run', 'workflows/small.yaml');
    addPastRuns(folder, size);
    await callMillrace(folder, 'run', 'flows/failing.yaml').catch(allowingStatus1);
    const { id } = JSON.parse(await callMillrace(folder, 'run', 'workflows/big.yaml', '--json'));
    return work({ folder, size, run: id });
  });
}
