// Builds a mapping's steps one after another. The same code checks a mapping and runs it.
import { Failure } from '../common/failure.ts';
import { DefinitionError } from '../definition/problems.ts';
import { type Link, type Mapping, type StepPlan, textsOf, wordsIn } from './definition/mapping.ts';
import { inStep } from './failure.ts';
import type { Pipeline } from './pipeline.ts';
import { type Relation, unknownRelation } from './relation.ts';
import { Step } from './step.ts';

/** DuckDB plans a query by recursion. */
const DEEPEST = 40;
/** Ranks and joins add to the columns that order the rows, and each later step carries them all. */
const LONGEST_ORDER = 32;

type Words = Set<string> | 'all';

const keyOf = ({ step, group }: Omit<Link, 'alias'>): string => (group === undefined ? step : `${step} ${group}`);

/** For each step, the words that it or a later one holds. A column whose name is not among them need not be read. */
function wordsFromEachStep(steps: StepPlan[], shown: string | undefined): Map<string, Words> {
  const later = new Map<string, Words[]>(shown === undefined ? [] : [[shown, ['all']]]);
  const words = new Map<string, Words>();
  for (const { name, kind, options, from } of steps.toReversed()) {
    const reads = kind?.reads?.(options);
    const passed = reads === 'named' ? [] : (later.get(name) ?? []);
    const sets = passed.filter((each) => each !== 'all');
    const own: Words =
      reads === 'all' || sets.length < passed.length
        ? 'all'
        : new Set([
            ...textsOf(kind?.naming?.(options) ?? options).flatMap(wordsIn),
            ...sets.flatMap((set) => [...set]),
          ]);
    words.set(name, own);
    for (const { step } of from) later.set(step, [...(later.get(step) ?? []), own]);
  }
  return words;
}

export interface Built {
  steps: Step[];
  /** The rows of the step that was asked to be shown. */
  shown?: Relation;
}

export async function buildSteps(mapping: Mapping, pipeline: Pipeline, shown?: Omit<Link, 'alias'>): Promise<Built> {
  const { live, problems } = pipeline;
  const deliveries = live?.slices?.isFollowing ? undefined : live?.deliveries;
  const plans = mapping.steps.map((plan) => ({
    ...plan,
    options: live ? live.values.fill(plan.options) : plan.options,
  }));
  const words = live && wordsFromEachStep(plans, shown?.step);
  const readers = new Map<string, number>();
  for (const link of [...plans.flatMap(({ from }) => from), ...(shown ? [shown] : [])]) {
    readers.set(keyOf(link), (readers.get(keyOf(link)) ?? 0) + 1);
  }

  const outputs = new Map<string, Relation>();
  const steps: Step[] = [];
  for (const plan of plans) {
    const { name, kind, options, from } = plan;
    const own = words?.get(name) ?? 'all';
    const keeps = (column: string) => own === 'all' || wordsIn(column).every((word) => own.has(word));
    const inputs = from.map((link) => outputs.get(keyOf(link)) ?? unknownRelation());
    const step = new Step(plan, mapping, pipeline, inputs, keeps, (group) => readers.has(keyOf({ step: name, group })));
    steps.push(step);
    const build = async () => {
      const built = await kind?.build(options, step);
      for (const [group, relation] of built instanceof Map ? built : built ? [[undefined, built] as const] : []) {
        const key = keyOf({ step: name, group });
        const count = readers.get(key) ?? 0;
        if (count === 0 && !kind?.isEnd && group === undefined) {
          problems.warn(plan.at, `No step takes the rows of "${name}".`, 'Name it in a "from", or remove it.');
        }
        // Rows that several steps read are computed once, and so each bad one is rejected once.
        const isLong = count > 0 && relation.order.length > LONGEST_ORDER;
        const isKept = count > 1 || relation.depth > DEEPEST || isLong;
        const output = isKept
          ? await step.store(relation, isLong)
          : count === 0
            ? await step.settle(relation)
            : relation;
        outputs.set(key, output);
        if (count > 1 || (count > 0 && built instanceof Map)) await pipeline.watch(name, output, group);
      }
    };
    const run = async () => {
      await (deliveries ? deliveries.ledger.build(name, build) : build());
      if (kind?.commits?.(options)) await deliveries?.commit(false);
    };
    await (live ? inStep(name, run) : build()).catch((error: unknown) => {
      if (live || !(error instanceof Failure) || error instanceof DefinitionError) throw error;
      problems.error(plan.at, error.problem, error.fix ?? '');
    });
  }
  return { steps, shown: shown && outputs.get(keyOf(shown)) };
}
