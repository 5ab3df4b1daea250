// Runs a mapping up to one step.
import { BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import type { ResultReceiver } from '../connectors/database.ts';
import { executeDuckdb } from '../connectors/duckdb/execute.ts';
import { buildSteps } from './build.ts';
import { type Mapping, withNeeded } from './definition/mapping.ts';
import { withPipeline } from './engine.ts';
import { Rejects } from './rejects.ts';
import { selectInOrder } from './relation.ts';
import type { Surroundings } from './surroundings.ts';
import { Tally } from './tally.ts';
import { MappingValues } from './values.ts';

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
