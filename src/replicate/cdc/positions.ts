// The checkpoints of the tables that share one stream of changes.
import type { ChangeLog } from '../../connectors/changes.ts';
import type { Transaction } from '../../connectors/database.ts';
import type { Checkpoint, Checkpoints } from '../checkpoints.ts';
import { checkpointsOf } from '../claim.ts';
import { hashOf, type Work } from '../work.ts';

export class Positions {
  /** Every checkpoint of the tables' schemas, as last committed. */
  readonly saved = new Map<string, Checkpoint>();
  stream = '';
  private readonly schemas = new Map<string | undefined, { checkpoints: Checkpoints; ids: string[] }>();

  constructor(private readonly works: Work[]) {
    for (const work of works) {
      const { schema } = work.destination.table;
      const group = this.schemas.get(schema) ?? { checkpoints: checkpointsOf(work), ids: [] };
      group.ids.push(work.job.id);
      this.schemas.set(schema, group);
    }
  }

  /**
   * The tables keep the stream that they have, so that one can be added or removed without copying the others again.
   * A table that has left loses its position, as the stream moves on without it.
   */
  async claim(log: ChangeLog, place: unknown): Promise<void> {
    const ids = this.works.map(({ job }) => job.id);
    const homes = new Map<string, Checkpoints>();
    for (const { checkpoints, ids: own } of this.schemas.values()) {
      await checkpoints.claim(own);
      for (const [id, checkpoint] of await checkpoints.read()) {
        this.saved.set(id, checkpoint);
        homes.set(id, checkpoints);
      }
    }
    const usersOf = (stream: string) => [...this.saved].flatMap(([id, one]) => (one.stream === stream ? id : []));
    const [kept, ...spare] = new Set(ids.flatMap((id) => this.saved.get(id)?.stream ?? []));
    // A new name is the same for each attempt, so one that is killed leaves no stream behind.
    for (let tries = 0; !this.stream; tries++) {
      const name = kept ?? `millrace_${hashOf([place, ids.toSorted(), tries])}`;
      if (kept || usersOf(name).length === 0) this.stream = name;
    }
    for (const id of usersOf(this.stream).filter((user) => !ids.includes(user))) await homes.get(id)?.forget([id]);
    const present = spare.length > 0 ? ((await log.streams?.list()) ?? []) : [];
    for (const { name, isActive } of present) {
      if (spare.includes(name) && !isActive && usersOf(name).every((id) => ids.includes(id)))
        await log.streams?.drop(name);
    }
  }

  /** `saved` has them once the transaction has committed and `note` is called. */
  async save(transaction: Transaction, changed: Map<string, Checkpoint>): Promise<void> {
    for (const { checkpoints, ids } of this.schemas.values()) {
      const own = [...changed].filter(([id]) => ids.includes(id));
      if (own.length > 0) await checkpoints.save(transaction, own);
    }
  }

  note(changed: Map<string, Checkpoint>): void {
    for (const [id, checkpoint] of changed) this.saved.set(id, checkpoint);
  }
}
