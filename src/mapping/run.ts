// Runs a mapping: all of it for a session, or up to one step for a preview.
import { totalmem } from 'node:os';
import { BadCall, Failure } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import type { ResultReceiver } from '../connectors/database.ts';
import { executeDuckdb } from '../connectors/duckdb/execute.ts';
import { inMemory } from '../connectors/duckdb/session.ts';
import { withScratch } from '../connectors/scratch.ts';
import { Problems } from '../definition/problems.ts';
import type { Value } from '../language/value.ts';
import { buildSteps } from './build.ts';
import { Deliveries } from './commits/deliveries.ts';
import { Ledger } from './commits/ledger.ts';
import type { Attempts, Ending } from './commits/note.ts';
import { recover } from './commits/recovery.ts';
import { type Mapping, withNeeded } from './definition/mapping.ts';
import { type Live, Pipeline } from './pipeline.ts';
import { Rejects } from './rejects.ts';
import { selectInOrder } from './relation.ts';
import { Slices, UnevenSlices } from './slices/slices.ts';
import { suitsSlices } from './slices/suitable.ts';
import type { Surroundings } from './surroundings.ts';
import { Tally } from './tally.ts';
import { MappingValues } from './values.ts';

function errorLimit(written = '0'): number {
  if (/^(\d+|any)$/.test(written)) return written === 'any' ? Infinity : Number(written);
  throw new Failure(`"max_errors" is "${written}".`, 'Give a whole number, or any.');
}

/** What the process holds beside the memory that DuckDB counts, as measured in a sort that spills. */
const OTHER_MEGABYTES = 300;

function duckdbMegabytes(limit: string | undefined): number {
  if (limit === undefined) return Math.round(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 4e6);
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([MGT])i?B$/i.exec(limit) ?? [];
  if (amount === undefined) throw new Failure(`"memory_limit" is "${limit}".`, 'Give a size such as 500MB or 4GB.');
  const megabytes = Number(amount) * 1000 ** 'MGT'.indexOf(unit.toUpperCase());
  return Math.ceil(Math.max(megabytes - OTHER_MEGABYTES, megabytes / 2));
}

function withPipeline<Result>(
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

/** Gives a step's first rows, and the number of rows rejected on the way. It changes nothing. */
export async function previewMapping(
  mapping: Mapping,
  { step: written, rows }: { step: string; rows: number },
  receive: ResultReceiver,
  surroundings: Surroundings,
): Promise<number> {
  const outputs = mapping.steps.flatMap(
    ({ name, kind, options, from }): { name: string; step: string; group?: string }[] => {
      const groups = kind?.groups?.(options);
      if (groups?.length === 0) return from.slice(0, kind?.isEnd ? 1 : 0).map((link) => ({ ...link, name }));
      return (groups ?? [undefined]).map((group) => ({ step: name, group, name: group ? `${name}.${group}` : name }));
    },
  );
  const shown = outputs.find(({ name }) => name === written);
  if (!shown) {
    throw new BadCall(
      `"${mapping.name}" has no step "${written}" with rows to show.`,
      suggest(
        written,
        outputs.map(({ name }) => name),
      ),
    );
  }
  const needed = withNeeded(mapping.steps, (key) => key === shown.step.toLowerCase());
  const part = { ...mapping, steps: mapping.steps.filter(({ name }) => needed.has(name.toLowerCase())) };
  const values = new MappingValues(part, surroundings, undefined, await surroundings.memory.readVariables());
  const rejects = new Rejects(undefined, Infinity, new Tally(), surroundings);
  const settings = values.fill({ ...mapping.settings, reject_file: undefined, max_errors: undefined });
  await withPipeline(settings, { surroundings, values, rejects }, async (pipeline, { session }) => {
    const built = await buildSteps(part, pipeline, shown);
    pipeline.problems.throwErrors();
    if (!built.shown) return;
    const relation = await pipeline.settle(built.shown, () => true);
    const names = relation.fields.map(({ name }) => name);
    const query = `${selectInOrder(
      relation,
      relation.fields.map(({ id }) => id),
    )} LIMIT ${rows}`;
    await executeDuckdb(session, query, (batch) => receive({ names, rows: batch.rows }));
  });
  return rejects.tally.rejected;
}
