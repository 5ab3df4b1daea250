// Makes a write to a database happen once, though the flow's own commit follows the database's. Just before the
// database commits, the flow notes on its disk which items are in the transaction, and the proof that it will leave.
// The note goes when those items move on. So an item that has one is in doubt, and the proof settles it.
import { Failure, messageOf } from '../common/failure.ts';
import { shortHash } from '../connectors/servers/transaction.ts';
import type { Proof } from '../replicate/receipts.ts';
import { Postponed, type Step } from './processor.ts';

/** For each item's id, what its worker needs to send it on. */
export type Results<Result> = [id: number, Result][];

export interface Witness {
  /** Undefined if that cannot be known. It waits for a commit that is still under way. */
  hasCommitted(proof: Proof): Promise<boolean | undefined>;
  whyUnknown(proof: Proof): string;
  /** Whether the error leaves open what became of the last request. */
  isCut(error: unknown): boolean;
}

interface Note<Result> {
  proof: Proof;
  results: Results<Result>;
}

export class InDoubt extends Failure {
  constructor(why: string) {
    super(`Its write was cut off, and may have taken effect. ${why}`, 'Look there, then replay the item or drop it.');
  }
}

export class CommitNotes<Result> {
  /** The places of transactions that have no note yet. */
  private readonly reserved = new Set<string>();

  constructor(
    private readonly witness: Witness,
    private readonly signal: AbortSignal,
  ) {}

  /** What earlier tries have committed of these items. The step must send on, or fail, each that is found. */
  async earlier(step: Step, ids: number[]): Promise<Map<number, Result | InDoubt>> {
    const found = new Map<number, Result | InDoubt>();
    const wanted = new Set(ids);
    for (const [place, { proof, results }] of step.checkpoints<Note<Result>>()) {
      const mine = results.filter(([id]) => wanted.has(id));
      if (mine.length === 0) continue;
      const outcome = await this.ask(proof);
      if (outcome === false) {
        step.checkpoint(place, undefined);
        continue;
      }
      for (const [id, result] of mine) found.set(id, outcome === true ? result : outcome);
      const others = results.filter(([id]) => !wanted.has(id));
      step.state.set(place, others.length > 0 ? { proof, results: others } : undefined);
    }
    return found;
  }

  /**
   * Resolves if the transaction has committed, and the step must then send on its items. `work` calls `note` just
   * before the commit. `row` names a receipt that it may overwrite then: no note refers to it, so there are few.
   */
  async commit(step: Step, work: (row: string, note: (written: Note<Result>) => void) => Promise<void>): Promise<void> {
    const place = this.freePlace(step);
    let proof: Proof | undefined;
    this.reserved.add(place);
    try {
      await work(`flow ${shortHash(place)}`, (written) => {
        step.checkpoint(place, written);
        proof = written.proof;
      });
    } catch (error) {
      if (!proof || this.signal.aborted) throw error;
      const isCut = this.witness.isCut(error);
      const outcome = isCut && (await this.ask(proof));
      if (outcome instanceof InDoubt) {
        step.state.delete(place);
        throw outcome;
      }
      if (!outcome) {
        step.checkpoint(place, undefined);
        throw isCut ? new Failure('The connection was lost before the commit, so nothing was written.') : error;
      }
    } finally {
      this.reserved.delete(place);
    }
    if (proof) step.state.delete(place);
    if (proof?.receipt) step.vouch();
  }

  private freePlace(step: Step): string {
    const noted = step.checkpoints();
    for (let number = 1; ; number++) {
      const place = `${step.owner} ${number}`;
      if (!noted.has(place) && !this.reserved.has(place)) return place;
    }
  }

  private async ask(proof: Proof): Promise<boolean | InDoubt> {
    try {
      const answer = proof.receipt || proof.mark ? await this.witness.hasCommitted(proof) : undefined;
      return answer ?? new InDoubt(this.witness.whyUnknown(proof));
    } catch (error) {
      const problem = 'A commit was cut off, and its items stay queued until the database tells what became of it.';
      throw new Postponed(`${problem} ${messageOf(error)}`);
    }
  }
}
