// What the subjects share: choosing cases, their folders, the clock and the cells of a table.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { millrace, timeProcess } from '../measure.ts';

const { BENCH_ONLY = '', BENCH_SCALE = '1', BENCH_CPU, BENCH_KEEP } = process.env;

/** By path. What is not text is written as JSON, which is YAML too. */
export type Files = Record<string, string | object>;

export const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));

export const named = <Item>(prefix: string, count: number, make: (index: number) => Item): Record<string, Item> =>
  Object.fromEntries(times(count, (index) => [`${prefix}${index}`, make(index)]));

export const isWanted = (...path: string[]): boolean =>
  BENCH_ONLY.split(',').some((text) => path.join('/').includes(text));

export const sizesUpTo = (large: number): number[] =>
  [1, 10].map((factor) => Math.ceil((large * Number(BENCH_SCALE)) / 10) * factor);

export function requireCases(subject: string, declared: string[], timed: string[]): void {
  const missing = declared.filter((name) => !timed.includes(name));
  if (missing.length > 0) throw new Error(`These ${subject} have no case in bench/widely: ${missing.join(', ')}.`);
}

export async function inProject<Result>(
  name: string,
  files: Files,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = mkdtempSync(join(BENCH_KEEP ?? tmpdir(), `millrace-bench-${name.replaceAll(/\W+/g, '-')}-`));
  try {
    for (const [path, content] of Object.entries({ 'millrace.yaml': {}, ...files })) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), typeof content === 'string' ? content : JSON.stringify(content, null, 1));
    }
    return await work(folder);
  } finally {
    if (!BENCH_KEEP) rmSync(folder, { recursive: true, force: true });
  }
}

/** With BENCH_CPU, the time of this process's children that have ended, and of a server and its own. */
export async function secondsOf(work: () => Promise<unknown>, server?: number): Promise<number> {
  const now = () => {
    if (!BENCH_CPU) return performance.now() / 1000;
    const fields = readFileSync(`/proc/${server ?? 'self'}/stat`, 'utf8')
      .split(') ')[1]
      .split(' ');
    return fields.slice(server ? 11 : 13, 15).reduce((sum, ticks) => sum + Number(ticks) / 100, 0);
  };
  const began = now();
  await work();
  return now() - began;
}

export const callMillrace = async (cwd: string, ...args: string[]): Promise<string> =>
  (
    await timeProcess([...millrace, ...args], {
      cwd,
      timeout: 20_000 * Math.max(1, Number(BENCH_SCALE)),
      killSignal: 'SIGKILL',
    })
  ).stdout;

/** A case that fails makes the benchmark fail, once the others have run. */
export function failed(error: Error): number {
  console.error(error.message.slice(0, 700));
  process.exitCode = 1;
  return Number.NaN;
}

/** Milliseconds on the small input and on the large. Below 10, a time is mostly noise. */
export function cellOf(seconds: number[]): string {
  const [small, large] = seconds;
  const warning = large > Math.max(small, 0.01) * 12 ? ' GROWS FASTER' : '';
  return seconds.map((each) => Math.round(each * 1000)).join(' / ') + warning;
}

export const printRow = (...cells: string[]): void => console.log(`| ${cells.join(' | ')} |`);

export function printHead(...cells: string[]): void {
  console.log(`\n| ${cells.join(' | ')} |\n|${'---|'.repeat(cells.length)}`);
}

/** Short entries, several to a row. */
export function printColumns(title: string, entries: [name: string, seconds: number[]][]): void {
  printHead(...times(3, () => [title, 'ms, small / ten times']).flat());
  for (let at = 0; at < entries.length; at += 3)
    printRow(...entries.slice(at, at + 3).flatMap(([name, seconds]) => [name, cellOf(seconds)]));
}
