// The cluster's host beside a bare Temporal application, on one development server and one PostgreSQL.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createDatabase, startPostgres } from '../tests/support/postgres-server.ts';
import { startTemporal, UNTHROTTLED } from '../tests/support/temporal-server.ts';
import { chained, medians, millrace, report, timeProcess } from './measure.ts';

const bare = [process.execPath, join(import.meta.dirname, 'peers/temporal.cjs')];
/** The default settings hide every other cost. */
const TUNED = { ...UNTHROTTLED, 'system.enableActivityEagerExecution': true };

class Trial {
  readonly folder = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
  readonly children: ChildProcess[] = [];
  readonly options;

  constructor(address: string, store: string) {
    this.options = { cwd: this.folder, env: { ...process.env, MILLRACE_TEMPORAL: address, MILLRACE_STORE: store } };
  }

  async start([program, ...args]: string[], ready: string): Promise<ChildProcess> {
    const child = spawn(program, args, this.options);
    this.children.push(child);
    await new Promise((resolve) => {
      for (const stream of [child.stdout, child.stderr])
        stream.on('data', (text) => `${text}`.includes(ready) && resolve(0));
    });
    return child;
  }

  worker = (...args: string[]) => this.start([...millrace, 'worker', ...args], 'is ready');
  whole = (command: string[]) => async () => (await timeProcess(command, this.options)).seconds;

  workflow(name: string, count: number, task: (index: number) => string, top = '') {
    const tasks = Array.from({ length: count }, (_, index) => `  t${index}: {${task(index)}}\n`);
    writeFileSync(join(this.folder, `${name}.yaml`), `workflow: ${name}\n${top}\ntasks:\n${tasks.join('')}`);
    return this.whole([...millrace, 'run', name, '--json']);
  }

  async close(): Promise<void> {
    await Promise.all(this.children.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
    rmSync(this.folder, { recursive: true, force: true });
  }
}

async function overheads(trial: Trial, address: string, server: string, rounds: number): Promise<void> {
  await Promise.all([trial.worker(), trial.start([...bare, address], 'RUNNING')]);
  const cases = [
    ['A chain of 100 commands', trial.workflow('chain', 100, chained('command: "true"')), 'chain 100', 1.3],
    ['A fan-out of 100 commands', trial.workflow('fan', 100, () => 'command: "true"'), 'fan 100', 1.3],
    [
      '1,000 assignments',
      trial.workflow('add', 1000, chained('assign: {n: $$n + 1}'), 'variables: {n: 0}'),
      'additions 1000',
      1,
    ],
  ] as const;
  for (const [work, run, same, target] of cases) {
    const [ours, theirs] = await medians(rounds, [run, trial.whole([...bare, address, ...same.split(' ')])]);
    const beside = target === 1 ? '1,000 local activities' : 'bare Temporal';
    report({ work: `${work}, ${server} server`, ours, beside, theirs, target });
  }
}

async function scaling(trial: Trial): Promise<void> {
  const run = trial.workflow('waits', 32, () => 'command: sleep 3');
  await trial.worker('--slots', '2');
  const theirs = await run();
  await Promise.all([1, 2, 3].map(() => trial.worker('--slots', '2')));
  report({
    work: '32 tasks of 3 s on four workers of two slots',
    ours: await run(),
    beside: 'one worker',
    theirs,
    target: 0.286,
  });
}

/** The worker that is lost has the task, and the run in its memory. */
async function takeover(trial: Trial, signal: NodeJS.Signals): Promise<void> {
  const starts = join(trial.folder, 'starts');
  const first = await trial.worker();
  const command = 'test -e starts && { date +%s%3N >> starts; exit; }; touch starts; sleep 60';
  const ended = trial.workflow('taken', 1, () => `command: "${command}", retry: 2`)();
  while (!existsSync(starts)) await sleep(20);
  await Promise.all([trial.worker(), trial.worker()]);
  const lostAt = Date.now();
  first.kill(signal);
  await ended;
  const ours = (Number(readFileSync(starts, 'utf8')) - lostAt) / 1000;
  report({ work: `Takeover after ${signal}`, ours, beside: 'the limit', theirs: 15, target: 1 });
}

/** In milliseconds, with that of its children, living or ended. */
function processorTime(pid: number): number {
  const ticks = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15);
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
  return [...ticks.map((each) => 10 * Number(each)), ...children.map(Number).map(processorTime)].reduce(
    (a, b) => a + b,
  );
}

/** What each task costs the three parts, from the kernel's accounts. It bounds a large installation. */
async function costs(trial: Trial, parts: Record<string, number>): Promise<void> {
  const all = { ...parts, 'a worker, with its commands': (await trial.worker()).pid ?? 0 };
  const used = () => Object.values(all).map(processorTime);
  const run = trial.workflow('many', 2000, () => 'command: "true"');
  const [before, seconds, after] = [used(), await run(), used()];
  console.log(`| 2,000 commands in one run | ${Math.round(2000 / seconds)} a second | | | |`);
  await sleep(10_000);
  const idle = used();
  for (const [index, name] of Object.keys(all).entries()) {
    const ours = (after[index] - before[index]) / 2000;
    report({
      work: `CPU time of ${name} for each task`,
      ours,
      beside: 'in an idle second',
      theirs: (idle[index] - after[index]) / 10,
      unit: 'ms',
    });
  }
}

/** Ten times the work, beside the work. Each round assigns, and so changes the states above it. */
async function growth(trial: Trial): Promise<void> {
  await trial.worker();
  const timed = (count: number, options: string, task: string): Promise<number> => {
    const items = Array.from({ length: count }, (_, index) => index);
    const tasks = `{t: {${task}}, add: {after: t, assign: {n: $$n + $$item}}}`;
    return trial.workflow(
      'rounds',
      1,
      () => `for_each: {items: "${items}", ${options} tasks: ${tasks}}`,
      'variables: {n: 0}',
    )();
  };
  const cases = [
    ['rounds with a command', '', 'command: "true"'],
    ['rounds that all wait for one pool', 'max_parallel: 5000,', 'pool: p, assign: {n: $$n}'],
  ];
  for (const [work, options, task] of cases) {
    const [theirs, ours] = [await timed(300, options, task), await timed(3000, options, task)];
    report({ work: `3,000 ${work}`, ours, beside: '300', theirs, target: 10 });
  }
}

export default async function cluster(): Promise<void> {
  const only = process.env.BENCH_ONLY ?? '';
  const postgres = await startPostgres();
  const [tuned, plain] = await Promise.all([startTemporal({ settings: TUNED }), startTemporal()]);
  const parts = { Temporal: tuned.pid, 'the store': postgres.pid };
  const trials: Record<string, [string, (trial: Trial) => Promise<void>]> = {
    tuned: [tuned.address, (trial) => overheads(trial, tuned.address, 'tuned', 7)],
    default: [plain.address, (trial) => overheads(trial, plain.address, 'default', 3)],
    scaling: [plain.address, scaling],
    kill: [plain.address, (trial) => takeover(trial, 'SIGKILL')],
    freeze: [plain.address, (trial) => takeover(trial, 'SIGSTOP')],
    growth: [tuned.address, growth],
    costs: [tuned.address, (trial) => costs(trial, parts)],
  };
  try {
    for (const [name, [address, measure]] of Object.entries(trials)) {
      if (!new RegExp(only).test(name)) continue;
      const trial = new Trial(address, await createDatabase(postgres.url));
      await measure(trial).finally(() => trial.close());
    }
  } finally {
    await Promise.all([tuned.stop(), plain.stop(), postgres.stop()]);
  }
}
