// The DuckDB in which one run of a mapping computes.
import { totalmem } from 'node:os';
import { Failure } from '../common/failure.ts';
import { inMemory } from '../connectors/duckdb/session.ts';
import { withScratch } from '../connectors/scratch.ts';
import { Problems } from '../definition/problems.ts';
import type { Mapping } from './definition/mapping.ts';
import { type Live, Pipeline } from './pipeline.ts';

/** What the process holds beside the memory that DuckDB counts, as measured in a sort that spills. */
const OTHER_MEGABYTES = 300;

function duckdbMegabytes(limit: string | undefined): number {
  if (limit === undefined) return Math.round(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 4e6);
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([MGT])i?B$/i.exec(limit) ?? [];
  if (amount === undefined) throw new Failure(`"memory_limit" is "${limit}".`, 'Give a size such as 500MB or 4GB.');
  const megabytes = Number(amount) * 1000 ** 'MGT'.indexOf(unit.toUpperCase());
  return Math.ceil(Math.max(megabytes - OTHER_MEGABYTES, megabytes / 2));
}

export function withPipeline<Result>(
  settings: Mapping['settings'],
  given: Omit<Live, 'session' | 'scratch'>,
  work: (pipeline: Pipeline, live: Live) => Promise<Result>,
): Promise<Result> {
  return withScratch((scratch) =>
    inMemory(given.surroundings, async (session) => {
      await session.run(`SET memory_limit = '${duckdbMegabytes(settings.memory_limit)}MB'`);
      const live = { ...given, session, scratch };
      return work(new Pipeline(settings, new Problems(), live), live);
    }),
  );
}
