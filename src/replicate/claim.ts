// One attempt's hold on a table's checkpoint.
import { type Checkpoint, Checkpoints } from './checkpoints.ts';
import type { Finish } from './commit.ts';
import { hashOf, sourceName, type Work } from './work.ts';

export function checkpointsOf({ destination: { database, listing, table } }: Pick<Work, 'destination'>): Checkpoints {
  return new Checkpoints(database, listing, table.schema);
}

export interface Claim {
  found?: Checkpoint;
  /** The end of a transaction: it fails if another attempt has taken the table over. Absent for a file. */
  saving?(checkpoint: Checkpoint): Finish;
}

/** Takes the table over from any earlier attempt, and gives where that stopped. */
export async function claimTable({ job: { id }, destination }: Work): Promise<Claim> {
  if (!destination.database.sql) return {};
  const checkpoints = checkpointsOf({ destination });
  await checkpoints.claim([id]);
  const found = (await checkpoints.read([id])).get(id);
  // That attempt may have made the table since the tables were listed.
  if (found) destination.listing.noteLoad(destination.table);
  return { found, saving: (checkpoint) => (transaction) => checkpoints.save(transaction, [[id, checkpoint]]) };
}

/** What every checkpoint of the table starts from. */
export function checkpointBase({ job }: Work, mode: string, settings: unknown): Checkpoint {
  return { table: job.destination.name, source: sourceName(job), mode, settings: hashOf(settings) };
}
