// Every task kind, in a whole `millrace run`: many of it, and one that is given much.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { workTasks } from '../../src/tasks/list.ts';
import { controlKinds } from '../../src/workflow/kinds/list.ts';
import {
  callMillrace,
  cellOf,
  type Files,
  failed,
  inProject,
  isWanted,
  named,
  printHead,
  printRow,
  requireCases,
  secondsOf,
  sizesUpTo,
  times,
} from './cases.ts';

type Case = [
  kind: string,
  shape: string,
  large: number,
  make: (size: number) => { tasks: object; files?: Files; variables?: object },
];

const chain = (size: number, task: (index: number) => object, files?: Files) => ({
  tasks: named('t', size, (index) => ({ ...task(index), after: index > 0 ? [`t${index - 1}`] : undefined })),
  files,
});
const fan = (size: number, task: (index: number) => object, files?: Files) => ({
  tasks: named('t', size, task),
  files,
});
const one = (task: object, files?: Files) => fan(1, () => task, files);
const lines = (size: number, line: (index: number) => string) => `${times(size, line).join('\n')}\n`;
const idle = { decision: '1 = 1' };
const mail = { connection: 'mail', from: 'a@example.com', to: 'b@example.com', subject: 'Loaded', body: 'Done.' };
const COPYING = {
  mapping: 'm',
  steps: { rows: { source: { file: 'a.csv' } }, out: { from: 'rows', target: { file: 'b.csv' } } },
};
const MAKING = { flow: 'f', processors: { make: { generate_flow_file: {}, routes: { success: 'end' } } } };

const casesFor = (url: string): Case[] => [
  [
    'assign',
    'in a chain, each to a new variable',
    3000,
    (size) => chain(size, (n) => ({ assign: { [`v${n}`]: n > 0 ? `$$v${n - 1} + $$v0` : '1' } })),
  ],
  [
    'assign',
    'declared variables, a task for each',
    3000,
    (size) => ({
      ...fan(size, (n) => ({ assign: { [`v${n}`]: `$$v${n} + 1` } })),
      variables: named('v', size, Number),
    }),
  ],
  [
    'decision',
    'in a chain, reading the first',
    5000,
    (size) => chain(size, (n) => (n > 0 ? { decision: '$t0.Status = SUCCEEDED' } : idle)),
  ],
  [
    'decision',
    'links into one',
    5000,
    (size) => ({ tasks: { ...named('t', size, () => idle), last: { ...idle, after: times(size, (n) => `t${n}`) } } }),
  ],
  [
    'decision',
    'links between two layers',
    20_000,
    (size) => ({
      tasks: {
        ...named('t', 100, () => idle),
        ...named('u', size / 100, () => ({ ...idle, after: times(100, (n) => `t${n}`) })),
      },
    }),
  ],
  ['control', 'that fail', 3000, (size) => fan(size, () => ({ control: 'fail_me', on_error: 'continue' }))],
  ['timer', 'at once', 3000, (size) => fan(size, () => ({ timer: '1ms' }))],
  [
    'raise',
    'events, each awaited',
    2000,
    (size) => ({
      tasks: {
        ...named('w', size, (n) => ({ wait: { event: `e${n}` } })),
        ...chain(size, (n) => ({ raise: `e${n}` })).tasks,
      },
    }),
  ],
  [
    'wait',
    'for files that are there',
    500,
    (size) =>
      fan(
        size,
        (n) => ({ wait: { file: `in/f${n}` } }),
        named('in/f', size, () => 'x'),
      ),
  ],
  [
    'worklet',
    'uses of five tasks',
    1000,
    (size) =>
      chain(size, () => ({ worklet: 'w' }), { 'worklets/w.yaml': { worklet: 'w', tasks: chain(5, () => idle).tasks } }),
  ],
  [
    'for_each',
    'items',
    10_000,
    (size) => one({ for_each: { items: times(size, String), as: 'item', tasks: { t: { decision: "$$item = '1'" } } } }),
  ],
  [
    'command',
    'in a chain, each with an output',
    300,
    (size) => chain(size, (n) => ({ command: `echo o${n}=1 > "$MILLRACE_OUTPUT"` })),
  ],
  ['command', 'lines of log', 5_000_000, (size) => one({ command: `seq ${size}` })],
  [
    'command',
    'bytes of log in one line',
    50_000_000,
    (size) => one({ command: `head -c ${size} /dev/zero | tr '\\0' x` }),
  ],
  [
    'command',
    'outputs',
    50_000,
    (size) =>
      chain(3, (n) => ({ command: n > 0 ? 'echo {pipeline:o1}' : `seq -f o%.0f=1 ${size} > "$MILLRACE_OUTPUT"` })),
  ],
  ['sql', 'in a chain', 50, (size) => chain(size, () => ({ sql: { connection: 'lite', query: 'SELECT 1 AS one' } }))],
  [
    'sql',
    'in a chain on DuckDB',
    100,
    (size) => chain(size, () => ({ sql: { connection: 'duck', query: 'SELECT 1 AS one' } })),
  ],
  ...['lite', 'duck'].map(
    (connection): Case => [
      'sql',
      `inserts in a chain on ${connections[connection].split(':')[0]}`,
      100,
      (size) =>
        chain(size, (n) => ({
          sql: { connection, query: n > 0 ? `INSERT INTO t VALUES (${n})` : 'CREATE TABLE t (a int)' },
        })),
    ],
  ),
  [
    'sql',
    'statements in a file',
    20_000,
    (size) =>
      one(
        { sql: { connection: 'lite', file: 'a.sql' } },
        {
          'a.sql': `CREATE TABLE t (a, b);\n${lines(size, (n) => `INSERT INTO [t] VALUES (${n}, '{pipeline:runid}');`)}`,
        },
      ),
  ],
  [
    'replicate',
    'tiny tables',
    200,
    (size) =>
      one(
        { replicate: { from: 'files', to: 'lite', tables: ['*'] } },
        Object.fromEntries(times(size, (n) => [`in/t${n}.csv`, 'id,name\n1,a\n2,\n'])),
      ),
  ],
  [
    'session',
    'in a chain, of two rows',
    30,
    (size) => chain(size, () => ({ session: 'm' }), { 'mappings/m.yaml': COPYING, 'a.csv': 'id,name\n1,a\n2,\n' }),
  ],
  ['email', 'messages', 200, (size) => fan(size, () => ({ email: mail }))],
  [
    'email',
    'lines attached',
    1_000_000,
    (size) => one({ email: { ...mail, attach: ['a.txt'] } }, { 'a.txt': lines(size, (n) => `line ${n} é`) }),
  ],
  ['http', 'in a chain', 300, (size) => chain(size, () => ({ http: { url: `${url}/1` } }))],
  ['http', 'objects in a reply', 300_000, (size) => one({ http: { url: `${url}/${size}`, outputs: { job: 'id' } } })],
  [
    'script',
    'in a chain',
    10,
    (size) =>
      chain(size, () => ({ script: { file: 'a.ts' } }), { 'a.ts': 'export default (): object => ({ one: 1 });' }),
  ],
  ['flow', 'in a chain', 50, (size) => chain(size, () => ({ flow: { name: 'f' } }), { 'flows/f.yaml': MAKING })],
  [
    'workflow',
    'in a chain',
    200,
    (size) =>
      chain(size, () => ({ workflow: { name: 'inner' } }), {
        'workflows/inner.yaml': { workflow: 'inner', tasks: { t: idle } },
      }),
  ],
];

const connections = { lite: 'sqlite:a.db', duck: 'duckdb:a.duckdb', files: 'file:in/', mail: 'file:mail/' };

function time([kind, shape, , make]: Case, size: number): Promise<number> {
  const { files, ...workflow } = make(size);
  const all = { 'millrace.yaml': { connections }, 'workflows/main.yaml': { workflow: 'main', ...workflow }, ...files };
  return inProject(`${kind} ${size} ${shape}`, all, (folder) => secondsOf(() => callMillrace(folder, 'run', 'main')));
}

export async function timeTasks(): Promise<void> {
  const server = createServer((request, reply) => {
    const rows = times(Number(request.url?.slice(1)), (id) => ({ id, name: `name ${id}` }));
    reply.setHeader('content-type', 'application/json').end(JSON.stringify({ rows, id: 1 }));
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cases = casesFor(`http://127.0.0.1:${server.address().port}`);
  requireCases(
    'task kinds',
    [...workTasks, ...controlKinds].map(({ kind }) => kind),
    cases.map(([kind]) => kind),
  );
  printHead('Task', 'Large input', 'ms, small / ten times', 'µs for each more');
  for (const test of cases.filter(([kind, shape]) => isWanted('tasks', kind, shape))) {
    const [kind, shape, large] = test;
    const [few, many] = sizesUpTo(large);
    const seconds = [await time(test, few).catch(failed), await time(test, many).catch(failed)];
    const each = (Math.max(0, seconds[1] - seconds[0]) / (many - few)) * 1e6;
    printRow(kind, `${many.toLocaleString('en')} ${shape}`, cellOf(seconds), String(Number(each.toPrecision(2))));
  }
  server.close();
}
