// One attempt's record of its steps and commits. It goes on from an earlier attempt's, where that has committed.
import { isDeepStrictEqual } from 'node:util';
import type { DuckdbSession } from '../../connectors/duckdb/session.ts';
import { StepFailure } from '../failure.ts';
import type { Rejects } from '../rejects.ts';
import type { Relation } from '../relation.ts';
import type { Surroundings } from '../surroundings.ts';
import type { MappingValues } from '../values.ts';
import type { Attempts, Ending, Part, StepRecord } from './note.ts';
import type { Recovered } from './recovery.ts';

/** The group of a target's own rows. They need watching only if another target's commit could change them. */
export const WRITTEN = ' written';

const nameOf = ({ step, label }: Part): string => `${step.toLowerCase()} ${label}`;

/** Of the rows in any order. */
async function digestOf({ from, fields, rowType = '0' }: Relation, session: DuckdbSession): Promise<string> {
  const [found] = await session.select<{ digest: string }>(
    `SELECT concat(count(*), ' ', sum(hash(${[rowType, ...fields.map(({ id }) => id)]}))) AS digest FROM ${from}`,
  );
  return found?.digest ?? '';
}

export class Ledger {
  /** Whether a request of an earlier attempt to commit may yet arrive. */
  readonly followsDoubt: boolean;
  private readonly parts: Map<string, Part>;
  private readonly steps: Map<string, StepRecord>;
  private readonly undigested = new Map<() => Promise<void>, string>();
  private hadEffect: true | undefined;

  constructor(
    private readonly attempts: Attempts,
    private readonly recovered: Recovered,
    private readonly values: MappingValues,
    private readonly rejects: Rejects,
    private readonly surroundings: Surroundings,
  ) {
    const { parts = [], steps = {} } = recovered.note ?? {};
    this.followsDoubt = attempts.earlier?.parts.some(({ proof }) => proof) ?? false;
    this.parts = new Map(parts.map((part) => [nameOf(part), part]));
    const concernsAll = parts.some(({ isCommitted, wasRead }) => isCommitted && wasRead);
    this.steps = new Map(Object.entries(steps).filter(([key]) => concernsAll || recovered.spent.has(key)));
  }

  /** Whether anything is committed that must not be done again. */
  get hasLastingPart(): boolean {
    return [...this.parts.values()].some(({ isCommitted, isRepeatable }) => isCommitted && !isRepeatable);
  }

  /** Whether the step's rows have gone into a commit of an earlier attempt. */
  isSpent(step: string): boolean {
    return this.recovered.spent.has(step.toLowerCase());
  }

  recordOf(step: string): StepRecord {
    const record = this.steps.get(step.toLowerCase()) ?? {};
    this.steps.set(step.toLowerCase(), record);
    return record;
  }

  /** Builds a step, or stands in for it if all that it leads to is committed. */
  async build(step: string, work: () => Promise<void>): Promise<void> {
    const { values, rejects } = this;
    const record = this.recordOf(step);
    if (this.recovered.finished.has(step.toLowerCase())) {
      rejects.tally.add(record.counts);
      values.restore(record.values ?? []);
      for (const part of this.parts.values()) if (part.step.toLowerCase() === step.toLowerCase()) this.passOver(part);
      return;
    }
    const before = values.changed();
    rejects.areWritten = this.isSpent(step);
    record.counts = await rejects.tally.during(work);
    rejects.areWritten = false;
    const set = [...values.changed()].filter(([name, value]) => !isDeepStrictEqual(before.get(name), value));
    record.values = set.length > 0 ? set : undefined;
  }

  /** Undefined if an earlier attempt has committed it. */
  enter(step: string, label: string): Part | undefined {
    const part = { step, label: this.surroundings.mask(label) };
    const known = this.parts.get(nameOf(part));
    if (known?.isCommitted) return void this.passOver(known);
    this.parts.set(nameOf(part), part);
    return part;
  }

  /** For rows that go into more than one commit. Those that are still to come must get the same rows as the others. */
  async watch(step: string, group: string, relation: Relation, session: DuckdbSession): Promise<void> {
    const record = this.recordOf(step);
    const earlier = record.digests?.[group];
    if (earlier === undefined) {
      const take = async () => {
        record.digests = { ...record.digests, [group]: await digestOf(relation, session) };
      };
      this.undigested.set(take, group);
    } else if (earlier !== (await digestOf(relation, session))) {
      const written = new Set([...this.parts.values()].flatMap(({ isCommitted, step }) => (isCommitted ? step : [])));
      throw new StepFailure(
        `An earlier attempt committed "${[...written].join('", "')}", and "${step}" now gives other rows than it did then. Going on would lose or double some.`,
        'Put its input back as it was and resume, or undo what was committed and start a new run.',
      );
    }
  }

  /** Before a commit that is not the session's whole work. */
  async digest(): Promise<void> {
    const readsTarget = [...this.parts.values()].some(({ wasRead }) => wasRead);
    for (const [take, group] of this.undigested) if (group !== WRITTEN || readsTarget) await take();
    this.undigested.clear();
  }

  /** Before a user's SQL that commits by itself, after which only a retry or a resume may repeat the session. */
  async noteEffect(): Promise<void> {
    if (this.hadEffect) return;
    this.hadEffect = true;
    await this.leave();
  }

  leave(ending?: Ending): Promise<void> {
    const { values, rejects, hadEffect } = this;
    const steps = [...this.steps].filter(([, record]) => Object.values(record).some(Boolean));
    const kept = { parts: [...this.parts.values()], steps: Object.fromEntries(steps), ending };
    return this.attempts.leave(
      structuredClone({
        startedAt: values.startedAt,
        rejectBytes: rejects.bytes,
        hadEffect: ending ? undefined : hadEffect,
        ...kept,
      }),
    );
  }

  private passOver({ step, counts }: Part): void {
    this.rejects.tally.add(counts);
    this.surroundings.log(`${step}: an earlier attempt has committed its rows.`);
  }
}
