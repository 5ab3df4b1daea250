// How far each table has come. It is kept in the destination, and commits with the rows.
import { randomBytes } from 'node:crypto';
import { Failure } from '../common/failure.ts';
import { type Database, loadTable, type Rows, type Transaction } from '../connectors/database.ts';
import { decodeRows, WireWriter } from '../connectors/formats/wire.ts';
import type { Column } from '../connectors/types.ts';
import { alignedWith, Destination, type Listing } from './destination.ts';
import type { Row } from './rows/values.ts';
import { STATE_TABLE } from './source-tables.ts';

const FORMAT = 1;

export interface Checkpoint {
  table: string;
  source: string;
  mode: string;
  /** A hash of the options under which the position holds. */
  settings: string;
  /** Set from the command line: the next run replaces the rows. */
  reloads?: boolean;
  cursor?: string;
  /** The highest cursor loaded. */
  mark?: string;
  /** The lowest cursor that the next run reads. Absent, it reads every row. */
  from?: string;
  family?: string;
  columns?: string[];
  /** Digests of the loaded rows that the next run reads again: those from `from` to `mark`, and those with no cursor. */
  known?: { overlap?: string; nulls?: string };
  stream?: string;
  position?: string;
  /** Of the source table, as its log describes it. */
  version?: string;
  savedAt?: string;
}

const COLUMNS: Column[] = [
  { name: 'id', type: { kind: 'text', length: 64 }, nullable: false },
  { name: 'attempt', type: { kind: 'text', length: 32 }, nullable: true },
  // The table is made empty, and Oracle's usual text holds only 4,000 bytes.
  { name: 'state', type: { kind: 'text' }, nullable: true, native: { system: 'oracle', type: 'CLOB' } },
];

export function stateRows(rows: Row[], width = COLUMNS.length): Rows {
  async function* read() {
    const writer = new WireWriter();
    for (const row of rows) {
      for (const value of row) writer.text(value);
      writer.endRow();
    }
    if (rows.length > 0) yield writer.take();
  }
  return { label: STATE_TABLE, columns: COLUMNS.slice(0, width), key: ['id'], read };
}

function parse(text: string): Checkpoint {
  const { format, ...checkpoint } = JSON.parse(text);
  if (format === FORMAT) return checkpoint;
  throw new Failure(`${STATE_TABLE} was written by a newer Millrace.`, 'Upgrade Millrace.');
}

const spell = (checkpoint: Checkpoint): string =>
  JSON.stringify({ format: FORMAT, ...checkpoint, savedAt: new Date().toISOString() });

/** The checkpoints of one schema's tables. */
export class Checkpoints {
  private readonly destination: Destination;
  // The letter keeps a file from taking it for a number.
  private readonly attempt = `t${randomBytes(12).toString('hex')}`;

  constructor(database: Database, listing: Listing, schema: string | undefined) {
    this.destination = new Destination(database, listing, { schema, name: STATE_TABLE }, { altersSchema: false });
  }

  async read(ids?: string[]): Promise<Map<string, Checkpoint>> {
    const stored = this.destination.database.holdsOneTable ? undefined : await this.destination.stored();
    const found = new Map<string, Checkpoint>();
    if (!stored) return found;
    const all = alignedWith(stored, ['id', 'state']);
    const where = [{ column: all.columns[0]?.name ?? '', operator: 'in' as const, values: ids ?? [] }];
    for await (const batch of ((ids && all.select?.({ where })) ?? all).read()) {
      for (const [id, state] of decodeRows(batch)) if (id && state) found.set(id, parse(state));
    }
    return found;
  }

  /** From here on, no earlier attempt can commit to these tables, so what is read next is final. */
  async claim(ids: string[]): Promise<void> {
    const { destination } = this;
    const exists = await destination.listing.find(destination.database, destination.table);
    const claims = ids.map((id) => [id, this.attempt]);
    await destination.database.transaction(async (transaction) => {
      if (!exists) await transaction.load(destination.load({ rows: stateRows([]), mode: 'insert' }));
      await transaction.load(destination.load({ rows: stateRows(claims, 2), mode: 'upsert' }));
    });
  }

  /** The last thing that a transaction does, so that tables wait for each other only while they commit. */
  async save(transaction: Transaction, checkpoints: [id: string, Checkpoint][]): Promise<void> {
    const rows = stateRows(checkpoints.map(([id, checkpoint]) => [id, this.attempt, spell(checkpoint)]));
    const load = this.destination.load({ rows, mode: 'update', declaredKey: ['id', 'attempt'] });
    if ((await transaction.load(load)) === checkpoints.length) return;
    throw new Failure(
      `Another run has taken over the table "${checkpoints[0]?.[1].table}", so this one has stopped.`,
      'What it had committed stays, and the other run goes on from there.',
    );
  }

  /** It also ends the claim of whoever is loading these tables. */
  async forget(ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    const rows = stateRows(
      ids.map((id) => [id]),
      1,
    );
    await loadTable(this.destination.database, this.destination.load({ rows, mode: 'delete' }));
  }
}
