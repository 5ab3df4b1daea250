// Work that is written and checked, and waits only for its commit.
import type { Ledger } from './ledger.ts';
import type { Part } from './note.ts';

export interface Pending {
  parts: Part[];
  /** Gives each part the proof by which a later attempt can tell whether it committed. */
  prove(): Promise<void>;
  commit(): Promise<void>;
  /** Once the outcome is on disk. */
  forget?(): Promise<void>;
}

/** With a ledger, the proofs are on disk before the first commit, and the outcomes after the last. */
export async function commitAll(batch: Pending[], ledger: Ledger | undefined): Promise<void> {
  const lasting = batch.filter(({ parts }) => parts.some(({ isRepeatable }) => !isRepeatable));
  for (const pending of lasting) await pending.prove();
  if (lasting.length > 0) await ledger?.leave();
  for (const [index, { parts, commit }] of batch.entries()) {
    await commit().catch(async (error: unknown) => {
      for (const untried of batch.slice(index + 1)) for (const part of untried.parts) part.proof = undefined;
      // Without this note, the proofs tell the same.
      await ledger?.leave().catch(() => {});
      throw error;
    });
    for (const part of parts) Object.assign(part, { isCommitted: true, proof: undefined });
  }
  if (batch.length > 0) await ledger?.leave();
  for (const pending of lasting) await pending.forget?.();
}
