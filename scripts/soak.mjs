// Runs the server under a light, mixed load, and reports whether its memory, file handles and disk use stay flat.
// History is kept for two minutes, so that pruning is part of what is measured. It reads /proc, so it needs Linux.
// Usage: npm run build && node scripts/soak.mjs [minutes, 30 by default]
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const minutes = Number(process.argv[2] ?? 30);
const root = mkdtempSync(join(tmpdir(), 'millrace-soak-'));
const token = randomUUID();
/** How far the last quarter's lowest reading may lie above the second quarter's highest. */
const SLACK = { serverMb: 8, flowMb: 8, handles: 4, processes: 0, stateMb: 3, temporaryFiles: 0 };

const FILES = {
  'millrace.yaml': `
connections: {files: "file:data/", shop: "sqlite:shop.db", warehouse: "duckdb:warehouse.duckdb"}
server: {keep_for: 2m}`,
  'data/orders.csv': `id,amount\n${Array.from({ length: 2000 }, (_, id) => `${id},${id % 97}.25\n`).join('')}`,
  'workflows/tick.yaml': `
workflow: tick
schedule: {every: 2s}
variables: {count: {type: bigint, default: 0, persistent: true}}
tasks:
  step: {assign: {count: $$count + 1}}
  say: {after: [step], command: "seq 50"}`,
  'workflows/called.yaml': `
workflow: called
overlap: allow
variables: {port: {type: string, required: true}, fails: {type: integer, default: 0}}
tasks:
  pause: {timer: 200ms}
  ask: {http: {url: "http://127.0.0.1:{pipeline:port}/healthz"}, timeout: 1h}
  end: {after: {pause: $$fails = 1}, control: fail_workflow}`,
  'workflows/follows.yaml': `
workflow: follows
triggers: {file: drop/*.txt}
tasks:
  remove: {command: "rm {pipeline:file}"}`,
  'workflows/load.yaml': `
workflow: load
schedule: {every: 40s}
tasks:
  stage: {replicate: {from: files, to: shop, tables: [orders]}}
  totals: {after: [stage], session: {mapping: totals}}`,
  'mappings/totals.yaml': `
mapping: totals
steps:
  orders: {source: {connection: shop, table: orders}}
  sums: {from: orders, aggregate: {by: [amount], columns: {orders: COUNT(*)}}}
  out: {from: sums, target: {file: totals.csv}}`,
  'flows/move.yaml': `
flow: move
provenance: {keep: 2m}
processors:
  get: {get_file: {input_directory: in}, routes: {success: name}}
  name: {update_attribute: {properties: {filename: "\${filename:toUpper()}"}}, routes: {success: save}}
  save: {put_file: {directory: out}, routes: {success: end}}`,
};
for (const folder of ['in', 'out', 'drop', 'tmp']) mkdirSync(join(root, folder));
for (const [name, text] of Object.entries(FILES)) {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), text);
}

const server = spawn(process.execPath, [join(import.meta.dirname, '../bin/millrace.cjs'), 'serve', '--port', '0'], {
  cwd: root,
  env: { ...process.env, MILLRACE_TOKEN: token, TMPDIR: join(root, 'tmp') },
  stdio: ['ignore', 'pipe', 'pipe'],
});
const exited = once(server, 'exit');
let log = '';
for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (log += text));
while (!log.includes('is serving') && server.exitCode === null) await delay(100);
if (server.exitCode !== null) throw new Error(log);
const url = new URL(/ at (http\S+)/.exec(log)[1]);

async function call(path, options = {}) {
  const reply = await fetch(new URL(`/api/v1/${path}`, url), {
    headers: { authorization: `Bearer ${token}` },
    ...options,
  });
  if (!reply.ok) throw new Error(`${path} answered ${reply.status}: ${await reply.text()}`);
  return reply;
}

const counts = { calls: 0, filesIn: 0, filesOut: 0, loads: new Set() };
const faults = [];
const end = Date.now() + minutes * 60_000;
async function every(milliseconds, work) {
  while (Date.now() < end) {
    await Promise.all([delay(milliseconds), (async () => work())().catch((error) => faults.push(error.message))]);
  }
}

async function callWorkflow() {
  const fails = ++counts.calls % 5 === 0;
  const body = JSON.stringify({ params: { port: url.port, fails: Number(fails) } });
  const { id } = await (await call('workflows/called/runs', { method: 'POST', body })).json();
  const listening = new AbortController();
  await call(counts.calls % 2 ? 'events' : `runs/${id}/events`, { signal: listening.signal });
  let run;
  do {
    await delay(500);
    run = await (await call(`runs/${id}`)).json();
  } while (!run.endedAt);
  listening.abort();
  if (run.status !== (fails ? 'FAILED' : 'SUCCEEDED')) throw new Error(`A run ended ${run.status}: ${run.error}`);
}

async function browse() {
  for (const path of ['workflows', 'flows', 'metrics', 'runs/last/log']) await (await call(path)).text();
  for (const { id, status, error, endedAt } of (await (await call('runs?workflow=load')).json()).runs) {
    if (endedAt && status !== 'SUCCEEDED') throw new Error(`A load ended ${status}: ${error}`);
    counts.loads.add(id);
  }
}

function arrive(name) {
  writeFileSync(join(root, 'arriving'), 'x'.repeat(2000));
  renameSync(join(root, 'arriving'), join(root, name));
}

function collect() {
  for (const name of readdirSync(join(root, 'out')).filter((name) => !name.startsWith('.'))) {
    rmSync(join(root, 'out', name));
    counts.filesOut++;
  }
}

const proc = (pid, name) => readFileSync(`/proc/${pid}/${name}`, 'utf8');
const residentMb = (pid) => Number(/VmRSS:\s+(\d+)/.exec(proc(pid, 'status'))[1]) / 1024;
const filesIn = (folder) =>
  readdirSync(join(root, folder), { recursive: true }).map((name) => join(root, folder, name));
function isFlow(pid) {
  try {
    return proc(pid, 'cmdline').includes('host-flow');
  } catch {
    // It has just ended.
    return false;
  }
}
const [samples, flowProcesses] = [[], new Set()];
function sample() {
  const children = proc(server.pid, `task/${server.pid}/children`).split(' ').filter(Boolean);
  const flow = children.find(isFlow);
  flowProcesses.add(flow);
  const sizes = filesIn('.millrace').map((file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0);
  samples.push({
    serverMb: residentMb(server.pid),
    flowMb: residentMb(flow),
    handles: readdirSync(`/proc/${server.pid}/fd`).length + readdirSync(`/proc/${flow}/fd`).length,
    processes: children.length,
    stateMb: sizes.reduce((sum, size) => sum + size, 0) / 2 ** 20,
    temporaryFiles: readdirSync(join(root, 'tmp')).length,
  });
}

while (!proc(server.pid, `task/${server.pid}/children`)) await delay(100);
await delay(3000);
await Promise.all([
  every(2000, callWorkflow),
  every(10_000, browse),
  every(1000, () => {
    for (let left = 5; left > 0; left--) arrive(`in/${counts.filesIn++}.txt`);
    collect();
  }),
  every(7000, () => arrive(`drop/${randomUUID()}.txt`)),
  every(3000, sample),
]);
await delay(5000);
collect();
if (counts.filesOut !== counts.filesIn)
  faults.push(`${counts.filesIn} files went in, and ${counts.filesOut} came out.`);
if (flowProcesses.size > 1) faults.push("The flow's process did not last.");
const ticks = [server.pid, [...flowProcesses].at(-1)].flatMap((pid) => proc(pid, 'stat').split(' ').slice(13, 17));
server.kill('SIGTERM');
await exited;

const table = {};
for (const [name, slack] of Object.entries(SLACK)) {
  const quarters = [0, 1, 2, 3].map((quarter) =>
    samples.slice((samples.length * quarter) / 4, (samples.length * (quarter + 1)) / 4).map((each) => each[name]),
  );
  const range = (values) => [Math.min(...values), Math.max(...values)].map((value) => +value.toFixed(1)).join(' to ');
  table[name] = Object.fromEntries(quarters.map((values, index) => [`quarter ${index + 1}`, range(values)]));
  if (Math.min(...quarters[3]) > Math.max(...quarters[1]) + slack) faults.push(`${name} grows.`);
}
console.table(table);
const cores = ticks.reduce((sum, each) => sum + Number(each), 0) / 100 / (minutes * 60);
console.log(
  `${minutes} minutes at ${cores.toFixed(3)} of a core: ${counts.calls} runs by the API, ${counts.loads.size} loads, ${counts.filesOut} files.`,
);
if (faults.length === 0) rmSync(root, { recursive: true });
else
  console.log(
    `${[...new Set(faults)].join('\n')}\nThe project is kept in ${root}. The server said:\n${log.slice(-4000)}`,
  );
process.exitCode = faults.length === 0 ? 0 : 1;
