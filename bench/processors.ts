// Every processor, in a whole `millrace run`, on an input and on one ten times its size.
// BENCH_PROCESSORS=merge,split runs the cases that hold those words, and BENCH_SCALE multiplies the sizes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { processors } from '../src/flow/processors/list.ts';
import { millrace } from './measure.ts';
import { type Case, localCases, SERVICES } from './processors/local.ts';
import { remoteCases } from './processors/remote.ts';

const SCALE = Number(process.env.BENCH_SCALE ?? 1);
const PROBE = String.raw`const fs = require('node:fs');
  process.on('exit', () => {
    const { user, system } = process.cpuUsage();
    const peak = /VmHWM:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1] / 1024;
    fs.writeFileSync('used', JSON.stringify({ cpu: (user + system) / 1e6, peak }));
  });`;

/** The steps in a row. All that does not lead to the next ends, but for failures. */
function flowOf({ steps, connections }: Case, size: number): string {
  const chain = steps(size).map(([kind, given = {}, onward = 'success', route = {}], index, all) => {
    const { relationships, options, failures = ['failure'] } = processors.find((each) => each.kind === kind);
    const names = Array.isArray(relationships) ? relationships : relationships.of(options.parse(given));
    const routes = Object.fromEntries(names.filter((name) => !failures.includes(name)).map((name) => [name, 'end']));
    if (all[index + 1]) routes[onward] = { to: `p${index + 1}`, ...route };
    return [`p${index}`, { [kind]: given, routes }];
  });
  const used = Object.entries(SERVICES).filter(([name]) => JSON.stringify(chain).includes(`"${name}"`));
  return JSON.stringify({
    flow: 'bench',
    connections,
    services: Object.fromEntries(used),
    processors: Object.fromEntries(chain),
  });
}

async function time(test: Case, size: number): Promise<{ seconds: number; cpu: number; peak: number }> {
  const cwd = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
  try {
    mkdirSync(join(cwd, 'in'));
    const files = { ...(await test.files?.(size)), 'flow.yaml': flowOf(test, size), 'probe.cjs': PROBE };
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    }
    const profile = process.env.BENCH_PROFILE ? ['--cpu-prof', `--cpu-prof-dir=${process.env.BENCH_PROFILE}`] : [];
    const args = [
      ...profile,
      '--require',
      './probe.cjs',
      millrace[1],
      'run',
      'flow.yaml',
      '--json',
      ...(test.drive ? ['--watch'] : []),
    ];
    const started = performance.now();
    const child = spawn(millrace[0], args, { cwd, timeout: 60_000 * SCALE, killSignal: 'SIGKILL' });
    const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    if (test.drive) {
      await test.drive(size);
      const isDone = () => existsSync(join(cwd, 'out')) && readdirSync(join(cwd, 'out')).includes('done');
      while (!isDone() && child.exitCode === null && !child.killed) await sleep(5);
      child.kill();
    }
    const [stdout, stderr, [status]] = await ended;
    const seconds = (performance.now() - started) / 1000;
    const last = status === 0 && Object.values(JSON.parse(stdout).processors).at(-1);
    if (!last || Object.keys(last.out).length === 0)
      throw new Error(`${test.name} did not work: ${stderr.slice(-600)}`);
    return { seconds, ...JSON.parse(readFileSync(join(cwd, 'used'), 'utf8')) };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

export default async function everyProcessor(): Promise<void> {
  const words = process.env.BENCH_PROCESSORS?.split(',') ?? [''];
  const isWanted = ({ name }: { name: string }) => words.some((word) => name.includes(word));
  const timed = new Set<string>();
  // Start-up is in both figures, so the cost of each more is their difference.
  console.log('\n| Processor | Small | Ten times | Each more, and its CPU | Peak memory |\n|---|---|---|---|---|');
  async function run(test: Case): Promise<void> {
    const size = Math.ceil((test.size * SCALE) / 10);
    const [small, large] = [await time(test, size), await time(test, size * 10)];
    for (const [kind] of test.steps(1)) timed.add(kind);
    const each = (what: 'seconds' | 'cpu') =>
      Number(((Math.max(0, large[what] - small[what]) / (size * 9)) * 1e6).toPrecision(2));
    const warning = large.seconds > small.seconds * 10 ? ', GROWS FASTER' : '';
    console.log(
      `| ${test.name} | ${small.seconds.toFixed(2)} s | ${size * 10} ${test.unit}s: ${large.seconds.toFixed(2)} s | ${each('seconds')}, ${each('cpu')} µs${warning} | ${Math.round(small.peak)}, ${Math.round(large.peak)} MB |`,
    );
  }
  const tell = (error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  };
  for (const test of localCases.filter(isWanted)) await run(test).catch(tell);
  for await (const test of remoteCases(isWanted)) await run(test).catch(tell);
  const left = processors.map(({ kind }) => kind).filter((kind) => !timed.has(kind));
  if (!process.env.BENCH_PROCESSORS) console.log(`\nNot timed: ${left.join(', ')}.`);
}
