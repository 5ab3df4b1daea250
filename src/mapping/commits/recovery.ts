// Finds out what an earlier attempt has committed, before this one reads or changes anything.
import { Failure } from '../../common/failure.ts';
import { withDatabase } from '../../connectors/connect.ts';
import { isPublished } from '../../connectors/files/publish.ts';
import { type Proof, Receipts, whyUnknown } from '../../replicate/receipts.ts';
import { type Mapping, type StepPlan, withNeeded } from '../definition/mapping.ts';
import { inStep } from '../failure.ts';
import type { Surroundings } from '../surroundings.ts';
import type { MappingValues } from '../values.ts';
import type { Attempts, CommitNote, Part } from './note.ts';

/** Steps are named in lower case. */
export interface Recovered {
  /** Absent if the session can begin afresh. */
  note?: CommitNote;
  /** The steps whose rows have gone into something that is committed. */
  spent: Set<string>;
  /** Those of them that nothing else needs. */
  finished: Set<string>;
}

function inDoubt({ step, label }: Part, proof: Proof): Failure {
  return new Failure(
    `An earlier attempt was cut off while "${step}" was committing to ${label}, and whether it did cannot be known. ${whyUnknown(proof)}`,
    'Look there. If its rows are missing, start a new run. If not, disable the task and resume with --corrected.',
  );
}

/** `values` is only asked for the names of connections. */
export async function recover(
  { steps }: Mapping,
  attempts: Attempts,
  values: MappingValues,
  surroundings: Surroundings,
): Promise<Recovered> {
  const { earlier } = attempts;
  const afresh: Recovered = { spent: new Set(), finished: new Set() };
  if (!earlier) return afresh;

  function planOf({ step, label }: Part): StepPlan {
    const plan = steps.find((each) => each.name.toLowerCase() === step.toLowerCase());
    if (plan) return plan;
    throw new Failure(
      `An earlier attempt wrote ${label} in the step "${step}", which the mapping no longer has.`,
      'Give the step that name again, or start a new run.',
    );
  }

  /** Undefined for a file that is written without a connection. */
  function asking<Answer>(part: Part, ask: (receipts: Receipts) => Promise<Answer>): Promise<Answer> | undefined {
    const { connection } = values.fill({ connection: (planOf(part).options as { connection?: string }).connection });
    if (connection === undefined) return undefined;
    const settings = surroundings.connection(connection);
    return inStep(part.step, () => withDatabase(settings, 'write', surroundings, (each) => ask(new Receipts(each))));
  }

  const answers = new Map<string, { part: Part; proof: Proof; answer: boolean }>();
  async function hasCommitted(part: Part, proof: Proof): Promise<boolean> {
    const known = answers.get(JSON.stringify(proof));
    if (known) return known.answer;
    const answer = await (asking(part, (each) => each.hasCommitted(proof)) ?? isPublished(proof.mark ?? {}));
    if (answer === undefined) throw inDoubt(part, proof);
    answers.set(JSON.stringify(proof), { part, proof, answer });
    return answer;
  }

  const parts: Part[] = [];
  for (const { proof, ...part } of earlier.parts)
    parts.push({ ...part, isCommitted: proof ? await hasCommitted(part, proof) : part.isCommitted });
  const lasting = parts.filter(({ isCommitted, isRepeatable }) => isCommitted && !isRepeatable);
  lasting.forEach(planOf);
  const note = { ...earlier, parts };
  await attempts.leave(note);
  for (const { part, proof, answer } of answers.values())
    if (answer && proof.receipt) await asking(part, (receipts) => receipts.forget(proof));
  if (lasting.length === 0) return afresh;

  const stepsOf = (isCommitted: boolean) =>
    new Set(parts.filter((part) => Boolean(part.isCommitted) === isCommitted).map(({ step }) => step.toLowerCase()));
  const [written, unwritten] = [stepsOf(true), stepsOf(false)];
  const spent = withNeeded(steps, (key) => written.has(key));
  const needed = withNeeded(steps, (key) => !spent.has(key) || unwritten.has(key));
  return { note, spent, finished: new Set([...spent].filter((key) => !needed.has(key))) };
}
