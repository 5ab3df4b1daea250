// What every benchmark shares: timing a whole process, and printing a result beside its floor.
import { spawn } from 'node:child_process';
import { join } from 'node:path';

export const millrace = [process.execPath, join(import.meta.dirname, '../bin/millrace.cjs')];

/** Runs a program to its end, and gives its wall time in seconds and its output. */
export function timeProcess([program, ...args]: string[], options = {}): Promise<{ seconds: number; stdout: string }> {
  return new Promise((resolve, reject) => {
    const started = performance.now();
    const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
    let stdout = '';
    let stderr = '';
    child.stdout?.on('data', (chunk) => {
      stdout += chunk;
    });
    child.stderr?.on('data', (chunk) => {
      stderr += chunk;
    });
    child.on('error', reject).on('close', (code) => {
      if (code === 0) resolve({ seconds: (performance.now() - started) / 1000, stdout });
      else reject(new Error(`${program} ${args.join(' ')} exited with ${code}:\n${stderr.slice(-2000)}`));
    });
  });
}

/** The median of each measurement. They take turns, so that a busy spell slows all of them alike. */
export async function medians(rounds: number, measurements: (() => Promise<number>)[]): Promise<number[]> {
  const samples = measurements.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measurements.entries()) samples[index].push(await measure());
  }
  return samples.map((list) => list.sort((a, b) => a - b)[Math.floor(list.length / 2)]);
}

interface Result {
  work: string;
  ours: number;
  beside: string;
  theirs: number;
  /** The highest ratio of ours to theirs that meets the target. */
  target?: number;
  unit?: string;
}

export function report({ work, ours, beside, theirs, target, unit = 's' }: Result): void {
  const amount = (value: number) => `${Number(value.toPrecision(3))} ${unit}`;
  const ratio = ours / theirs;
  const verdict = target === undefined ? '' : `${target}x: ${ratio <= target ? 'met' : 'MISSED'}`;
  console.log(`| ${work} | ${amount(ours)} | ${beside}: ${amount(theirs)} | ${ratio.toFixed(2)}x | ${verdict} |`);
}

/** The tasks t0, t1… of a workflow, each after the one before. */
export const chained = (body: string) => (index: number) => (index > 0 ? `after: [t${index - 1}], ${body}` : body);
