// Settings for a statement that only passes many rows through.
import { availableParallelism } from 'node:os';
import type { Rows } from '../database.ts';
import type { Settings } from './instances.ts';

/** With fewer, the settings would gain less than they cost. */
export const MANY_ROWS = 200_000;

const MEGABYTES = { forACore: 96, forAColumn: 2 };

/** Left to itself, DuckDB keeps every block that it has written, up to most of the machine's memory. */
export function smallCache(columns: number, longestBatchBytes: number): Settings {
  const forACore = MEGABYTES.forACore + columns * MEGABYTES.forAColumn + 8 * (longestBatchBytes >> 20);
  return { memory_limit: `${availableParallelism() * forACore}MB` };
}

/** Keeping the order costs a quarter of the time. */
export function orderFor({ isUnordered }: Rows): Settings {
  return isUnordered ? { preserve_insertion_order: 'false' } : {};
}
