// The workflow engine's own cost, with its journal synced as always.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createDatabase, startPostgres } from '../tests/support/postgres-server.ts';
import { chained, medians, millrace, report, timeProcess } from './measure.ts';

const folder = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
const options = { cwd: folder };

function workflow(name: string, count: number, task: (index: number) => string, top = ''): string {
  const tasks = Array.from({ length: count }, (_, index) => `  t${index}: {${task(index)}}\n`);
  writeFileSync(join(folder, `${name}.yaml`), `workflow: ${name}\n${top}\ntasks:\n${tasks.join('')}`);
  return `${name}.yaml`;
}

const whole = (command: string[]) => async () => (await timeProcess(command, options)).seconds;
const bareNode = whole([process.execPath, '-e', '0']);

const fromStartToEnd = (file: string) => async () => {
  const run = JSON.parse((await timeProcess([...millrace, 'run', file, '--json'], options)).stdout);
  return (Date.parse(run.endedAt) - Date.parse(run.startedAt)) / 1000;
};

const beyondStartUp = (file: string, empty: string) => async () =>
  (await whole([...millrace, 'run', file])()) - (await whole([...millrace, 'run', empty])());

const peer =
  (script: string, ...args: (string | number)[]) =>
  async () => {
    const command = [process.execPath, join(import.meta.dirname, 'peers', script), ...args.map(String)];
    return Number((await timeProcess(command, options)).stdout);
  };

async function starting(): Promise<void> {
  const one = whole([...millrace, 'run', workflow('one', 1, () => 'command: "true"')]);
  const large = whole([
    ...millrace,
    'validate',
    workflow('large', 10_000, (index) => chained(`command: echo ${index}`)(index)),
  ]);
  const [theirs, ours] = await medians(31, [bareNode, one]);
  report({ work: 'A one-command workflow, whole process', ours, beside: '`node -e 0`', theirs, target: 2.4 });
  const [floor, validating] = await medians(7, [bareNode, large]);
  report({ work: 'Validate 10,000 tasks', ours: validating, beside: '`node -e 0`', theirs: floor, target: 10 });
}

async function commands(): Promise<void> {
  const chain = workflow('chain', 100, chained('command: "true"'));
  const [ours, theirs] = await medians(7, [fromStartToEnd(chain), peer('spawn.cjs', 100, 1)]);
  report({ work: 'A chain of 100 commands', ours, beside: 'bare `spawn`', theirs, target: 1.8 });
  const fan = workflow('fan', 1000, () => 'command: "true"');
  const [fanned, floor] = await medians(5, [fromStartToEnd(fan), peer('spawn.cjs', 1000, 32)]);
  report({ work: '1,000 commands, 32 at once', ours: fanned, beside: 'bare `spawn`', theirs: floor, target: 1.5 });
}

async function assignments(): Promise<void> {
  const [one, thousand, many] = [1, 1000, 10_000].map((count) =>
    workflow(`add${count}`, count, chained('assign: {n: $$n + 1}'), 'variables: {n: 0}'),
  );
  const server = await startPostgres();
  try {
    const dbos = peer('dbos.mjs', await createDatabase(server.url), 1000);
    const [ours, theirs] = await medians(5, [whole([...millrace, 'run', thousand]), dbos]);
    report({
      work: 'A chain of 1,000 assignments, whole process',
      ours,
      beside: 'DBOS, the chain alone',
      theirs,
      target: 0.25,
    });
    const [longer, shorter] = await medians(9, [beyondStartUp(many, one), beyondStartUp(thousand, one)]);
    report({
      work: 'A chain of 10,000 assignments, less start-up',
      ours: longer,
      beside: '1,000',
      theirs: shorter,
      target: 12,
    });
  } finally {
    server.stop();
  }
}

async function waiting(): Promise<void> {
  const WAITS = ['timer: 1h', 'wait: {event: go, external: true}', 'wait: {file: never.flag}'];
  const file = workflow('waiting', 1000, (index) => WAITS[index % WAITS.length]);
  const child = spawn(millrace[0], [millrace[1], 'run', file], { ...options, stdio: 'ignore' });
  const cpuSeconds = () => {
    const fields = readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(') ')[1].split(' ');
    return (Number(fields[11]) + Number(fields[12])) / 100;
  };
  await sleep(3000);
  const before = cpuSeconds();
  await sleep(20_000);
  const ours = cpuSeconds() - before;
  child.kill('SIGINT');
  await once(child, 'close');
  report({ work: 'CPU time of 1,000 waiting tasks', ours, beside: 'the wait', theirs: 20, target: 0.01 });
}

export default async function benchWorkflows(): Promise<void> {
  try {
    await starting();
    await commands();
    await assignments();
    if (process.platform === 'linux') await waiting();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
