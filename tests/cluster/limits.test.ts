// Runs that are large or long, and stores that refuse.
import { expect, test } from 'vitest';
import { queryPostgres } from '../support/postgres-server.ts';
import { clustered, GATED, soon } from './support.ts';

const upTo = (count) => Array.from({ length: count }, (_, n) => n + 1);

test('many steps in a row are taken a part at a time', async () => {
  const folder = clustered({
    'wf.yaml': `
      workflow: wf
      variables: {n: 0}
      tasks:
        before: {command: echo once >> trace}
        each: {for_each: {items: "${upTo(2000)}", tasks: {add: {assign: {n: $$n + $$item}}}}}
        pooled: {after: each, for_each: {items: "${upTo(5)}", tasks: {add: {pool: p, assign: {n: $$n + 1}}}}}
        after: {after: [before, pooled], command: echo $$n >> trace}`,
  });
  await folder.worker('one');
  expect((await folder.millrace('run', 'wf', '--json')).code).toBe(0);
  expect(folder.lines('trace')).toEqual(['once', '2001005']);
  const commits = "SELECT count(DISTINCT sequence) FROM millrace.states WHERE path LIKE 'each[%'";
  expect(Number((await queryPostgres(folder.variables.MILLRACE_STORE, commits))[0].count)).toBeGreaterThan(1);
});

test('work that outlasts an execution takes no second slot, and is still stopped in good order', async () => {
  const folder = clustered({
    'wf.yaml': `
      workflow: wf
      tasks:
        long: {command: "trap 'echo asked > ended; exit 1' TERM; ${GATED}"}
        many: {for_each: {items: [${upTo(20)}], max_parallel: 1, tasks: {c: {command: "echo >> items"}}}}`,
  });
  await folder.worker('one', '--slots', '2');
  const run = folder.start(['run', 'wf', '--json']);
  await soon(() => folder.lines('items').length === 20);
  await folder.millrace('stop', 'last');
  expect((await run.ended).json().tasks.long.status).toBe('STOPPED');
  expect([folder.lines('began'), folder.lines('ended')]).toEqual([['one'], ['asked']]);
});

test('a result that the store refuses for a while is kept, and its work is not done again', async () => {
  const folder = clustered({ 'wf.yaml': `workflow: wf\ntasks: {a: {command: "${GATED}"}}` });
  const query = (sql) => queryPostgres(folder.variables.MILLRACE_STORE, `SET search_path = millrace; ${sql}`);
  await folder.worker('one');
  const run = folder.start(['run', 'wf']);
  await soon(() => folder.has('began'));
  // As a full disk would, twice.
  await query(
    "CREATE SEQUENCE refusals; ALTER TABLE parcels ADD CHECK (result IS NULL OR nextval('refusals') > 2) NOT VALID",
  );
  folder.write('go', '');
  expect((await run.ended).code).toBe(0);
  expect(folder.lines('began')).toHaveLength(1);
});

test('a run that is stopped after its last worker has left keeps what that did, and stops its own runs', async () => {
  const folder = clustered({
    'wf.yaml': `
      workflow: wf
      tasks:
        a: {command: "${GATED}; echo n=7 > $MILLRACE_OUTPUT"}
        b: {after: a, command: "echo {pipeline:n} > next"}
        c: {workflow: child}`,
    'child.yaml': 'workflow: child\ntasks: {w: {wait: {file: next, settle: 10ms}}}',
  });
  const first = await folder.worker('one');
  folder.start(['run', 'wf']);
  await folder.workerOf(({ path }) => path === 'w');
  first.child.kill('SIGTERM');
  await soon(async () => (await folder.roster())[0].isDraining);
  folder.write('go', '');
  await first.ended;
  const runs = async () => (await folder.millrace('runs', '--json')).json();
  const { id } = (await runs()).at(-1);
  await folder.millrace('stop', id);
  expect((await runs()).map(({ status }) => status)).toEqual(['STOPPED', 'STOPPED']);
  await folder.worker('two');
  expect((await folder.millrace('resume', id)).code).toBe(0);
  expect([folder.lines('began'), folder.lines('next'), (await runs()).length]).toEqual([['one'], ['7'], 2]);
});
