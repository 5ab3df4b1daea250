import { join } from 'node:path';
import { expect } from 'vitest';
import { hasMariadb } from '../support/mariadb.ts';
import { hasPostgres } from '../support/postgres.ts';

export const SERVERS = [...(hasPostgres ? ['postgres'] : []), ...(hasMariadb ? ['mariadb'] : [])];

/** MILLRACE_FAULTS=20 tries twenty times as many moments, and MILLRACE_SEED other ones. */
export const EFFORT = Number(process.env.MILLRACE_FAULTS ?? 1);

/** Distinct numbers from 1 to `most`, one from each equal stretch, the same at every run. */
export function moments(count, most) {
  let state = Number(process.env.MILLRACE_SEED ?? 1) * 7919;
  const stretches = Math.min(count * EFFORT, most);
  return Array.from({ length: stretches }, (_, index) => {
    state = (state * 48_271) % 2_147_483_647;
    const [from, to] = [index, index + 1].map((edge) => Math.floor((edge * most) / stretches));
    return from + 1 + (state % (to - from));
  });
}

export const onPort = (url, port) => Object.assign(new URL(url), { port }).href;

/** A table `t` of this many rows, on any server. */
export const rowsSql = (kind, count) => `
  CREATE TABLE t (id int PRIMARY KEY, v varchar(100));
  INSERT INTO t SELECT seq, repeat('x', 100) FROM ${kind === 'mariadb' ? `seq_1_to_${count}` : `generate_series(1, ${count}) s (seq)`}`;

export const TALLY = 'SELECT count(*) AS n, count(DISTINCT id) AS ids FROM t';
export const eachOnce = (count) => [[String(count), String(count)]];

/** For a relay: gives the verdict the first time that `isDue` holds. */
export function onceWhen(isDue, verdict) {
  let isDone = false;
  return (...seen) => {
    if (isDone || !isDue(...seen)) return true;
    isDone = true;
    return verdict;
  };
}

export const preloading = (name) => ({ NODE_OPTIONS: `--require "${join(import.meta.dirname, name)}"` });

/** Runs flow.yaml, and kills it "before" or "after" its first commit to a database. */
export async function killAtCommit(folder, side) {
  const env = { ...preloading('kill-at-note.cjs'), KILL_SIDE: side };
  const { code, output } = await folder.start(['run', 'flow.yaml'], { env }).ended;
  expect(code, output).toBeNull();
}

export const idsCsv = (count) =>
  `id,v\n${Array.from({ length: count }, (_, id) => `${id},${(id * 2_654_435_761).toString(36)}\n`).join('')}`;
