// The server, with durability on. The load comes from this process, on the same cores.
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { medians, millrace, report, timeProcess } from './measure.ts';
import { startServer, TOKEN } from './start-server.ts';

const CALLS = 20_000;
const CONNECTIONS = 64;
const STORED_RUNS = 1_000_000;
const folder = mkdtempSync(join(tmpdir(), 'millrace-bench-'));

const WORKFLOWS = {
  hook: `overlap: allow
triggers: {webhook: {secret: "{secret:HOOK}"}}
variables: {amount: {type: decimal}}
tasks: {add: {assign: {total: $$amount * 2}}, check: {after: add, decision: $$total > 0}}`,
  load: 'tasks: {load: {sql: {connection: "duckdb:work.duckdb", query: "CREATE OR REPLACE TABLE t AS SELECT md5(range::VARCHAR) AS h FROM range(5000000) ORDER BY h"}}}',
};

const serve = () => startServer(folder, [...millrace, 'serve', '--port', '0']);

/** Plain sockets, as an HTTP client would take more of the two cores than either server. */
async function press(url: string, calls: number): Promise<void> {
  const { host, port } = new URL(url);
  const body = '{"amount": 19.90}';
  const headers = `Host: ${host}\r\nAuthorization: Bearer ${TOKEN}\r\nContent-Type: application/json\r\nContent-Length: ${body.length}`;
  let left = calls;
  const connection = async () => {
    const socket = connect(Number(port), '127.0.0.1');
    while (left-- > 0) {
      socket.write(`POST /api/v1/webhooks/hook HTTP/1.1\r\n${headers}\r\n\r\n${body}`);
      const [reply] = await once(socket, 'data');
      if (!String(reply).startsWith('HTTP/1.1 200')) throw new Error(String(reply));
    }
    socket.destroy();
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

async function starting(): Promise<void> {
  const ready = async () => {
    const server = await serve();
    await server.stop();
    return server.seconds;
  };
  const [ours, theirs] = await medians(7, [
    ready,
    async () => (await timeProcess([process.execPath, '-e', '0'])).seconds,
  ]);
  report({ work: 'The server is ready', ours, beside: '`node -e 0`', theirs, target: 10 });
  if (process.platform !== 'linux') return;
  const server = await serve();
  await server.call('overview');
  await sleep(5000);
  const megabytes = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))?.[1]) / 1024;
  report({ work: 'Its memory when idle', ours: megabytes, beside: 'the limit', theirs: 120, target: 1, unit: 'MB' });
  await server.stop();
}

async function underLoad(): Promise<void> {
  const [server, bare] = [
    await serve(),
    await startServer(folder, [process.execPath, join(import.meta.dirname, 'peers/fastify.mjs'), 'bare.db']),
  ];
  const untilIdle = async () => {
    while ((await server.call('overview')).running.length > 0) await sleep(5);
  };
  const ours = await timed(() => press(server.url, CALLS).then(untilIdle));
  const theirs = await timed(() => press(bare.url, CALLS));
  const work = `${CALLS} two-task runs by webhook, to their ends (${Math.round(CALLS / ours)} a second)`;
  report({ work, ours, beside: '1,000 a second', theirs: CALLS / 1000, target: 1 });
  report({ work: 'The same', ours, beside: 'Fastify committing one row', theirs });

  const { id } = await server.call('workflows/load/runs', 'POST');
  let slowest = 0;
  for (let run = { endedAt: null }; !run.endedAt; await sleep(20)) {
    slowest = Math.max(slowest, await timed(async () => Object.assign(run, await server.call(`runs/${id}`))));
  }
  report({
    work: 'The slowest answer while a run uses every core',
    ours: slowest,
    beside: 'the limit',
    theirs: 0.1,
    target: 1,
  });
  await Promise.all([server.stop(), bare.stop()]);
}

async function longHistory(): Promise<void> {
  const store = new Database(join(folder, '.millrace/default/store.db'));
  const now = Date.now();
  store.exec(`
    DELETE FROM runs WHERE number > 1;
    WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ${STORED_RUNS})
    INSERT INTO runs (id, workflow, status, trigger, created_at, started_at, ended_at, changed, definition, facts)
    SELECT 'run-' || n, iif(n % 1000, 'hook', 'load'), iif(n % 97, 'SUCCEEDED', 'FAILED'), 'webhook', at, at, at + 5, n, definition, facts
    FROM (SELECT n, ${now} - (${STORED_RUNS} - n) * 1000 AS at FROM counter), (SELECT definition, facts FROM runs LIMIT 1)`);
  store.close();
  const server = await serve();
  const old = new Date(now - 10 * 86_400_000).toISOString();
  const filters = [
    '',
    'workflow=load',
    'status=ABORTED',
    'workflow=hook&status=STOPPED',
    `until=${old}`,
    `since=${old}&status=FAILED`,
    'cursor=1000&limit=1000',
  ];
  const lists = ['overview', 'workflows', 'definitions', 'audit', ...filters.map((filter) => `runs?${filter}`)];
  await server.call('healthz');
  const seconds: number[] = [];
  for (const path of lists) seconds.push(await timed(() => server.call(path)));
  report({
    work: `The slowest of ${lists.length} lists, first call, with 1M runs stored`,
    ours: Math.max(...seconds),
    beside: 'the limit',
    theirs: 0.1,
    target: 1,
  });
  await server.stop();
}

export default async function benchServer(): Promise<void> {
  mkdirSync(join(folder, 'workflows'));
  writeFileSync(join(folder, 'millrace.yaml'), '{}');
  for (const [name, text] of Object.entries(WORKFLOWS))
    writeFileSync(join(folder, `workflows/${name}.yaml`), `workflow: ${name}\n${text}`);
  try {
    await starting();
    await underLoad();
    await longHistory();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
