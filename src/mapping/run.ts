// Runs a mapping for a session.
import { Failure } from '../common/failure.ts';
import type { Value } from '../language/value.ts';
import { buildSteps } from './build.ts';
import { Deliveries } from './commits/deliveries.ts';
import { Ledger } from './commits/ledger.ts';
import type { Attempts, Ending } from './commits/note.ts';
import { recover } from './commits/recovery.ts';
import type { Mapping } from './definition/mapping.ts';
import { withPipeline } from './engine.ts';
import { Rejects } from './rejects.ts';
import { Slices, UnevenSlices } from './slices/slices.ts';
import { suitsSlices } from './slices/suitable.ts';
import type { Surroundings } from './surroundings.ts';
import type { Tally } from './tally.ts';
import { MappingValues } from './values.ts';

function errorLimit(written = '0'): number {
  if (/^(\d+|any)$/.test(written)) return written === 'any' ? Infinity : Number(written);
  throw new Failure(`"max_errors" is "${written}".`, 'Give a whole number, or any.');
}

export interface SessionCall<Result> {
  /** What `with` sets. */
  passed: Map<string, Value>;
  /** For when the settings name none. */
  rejectFile: string;
  /** Kept up to date, so that it tells of a failed session too. */
  tally: Tally;
  attempts: Attempts;
  /** Gets each parameter and variable as the session leaves it, by name in lower case. If it throws, nothing commits. */
  conclude(values: Map<string, Value>): Result;
}

export async function runMapping<Result>(
  mapping: Mapping,
  { passed, rejectFile, tally, attempts, conclude }: SessionCall<Result>,
  surroundings: Surroundings,
): Promise<Result> {
  const { memory, log } = surroundings;
  const variables = [...mapping.declarations].filter(([, { persistent }]) => persistent).map(([key]) => key);
  const saved = variables.length > 0 ? await memory.readVariables() : undefined;
  const valuesAt = (startedAt?: number) => new MappingValues(mapping, surroundings, passed, saved, startedAt);

  async function work(maySlice: boolean): Promise<Ending> {
    const recovered = await recover(mapping, attempts, valuesAt(attempts.earlier?.startedAt), surroundings);
    const values = valuesAt(recovered.note?.startedAt);
    values.startAll();
    const settings = values.fill(mapping.settings);
    const limit = errorLimit(settings.max_errors);
    const rejects = new Rejects(settings.reject_file ?? rejectFile, limit, tally, surroundings);
    const ledger = new Ledger(attempts, recovered, values, rejects, surroundings);
    const deliveries = new Deliveries(ledger, tally, surroundings);
    await withPipeline(settings, { surroundings, values, rejects, deliveries }, async (pipeline, live) => {
      const build = async () => void (await buildSteps(mapping, pipeline));
      if (maySlice && suitsSlices(mapping, values, surroundings)) live.slices = new Slices(build);
      try {
        await rejects.goOnFrom(recovered.note?.rejectBytes ?? 0);
        if (settings.reject_file !== undefined) await rejects.start();
        await build();
        pipeline.problems.throwErrors();
        conclude(values.final());
        await deliveries.commit(true);
      } finally {
        await live.slices?.close();
        deliveries.discard();
      }
    });
    const ending = { values: [...values.final()], counts: tally.counts, rejectFile: tally.rejectFile };
    // Once they are saved, another attempt would start from them.
    if (variables.length > 0) await ledger.leave(ending);
    return ending;
  }

  const earlier = attempts.earlier?.ending;
  if (earlier) {
    tally.add(earlier.counts);
    tally.rejectFile = earlier.rejectFile;
  }
  async function allAtOnce(error: unknown): Promise<Ending> {
    if (!(error instanceof UnevenSlices)) throw error;
    tally.clear();
    return work(false);
  }
  const { values } = earlier ?? (await work(true).catch(allAtOnce));
  if (variables.length > 0) await memory.saveVariables(new Map(values.filter(([key]) => variables.includes(key))));
  log(`Rows: ${tally.read} read, ${tally.written} written, ${tally.filtered} filtered, ${tally.rejected} rejected.`);
  if (tally.rejected > 0) log(`The rejected rows are in ${tally.rejectFile}.`);
  return conclude(new Map(values));
}
