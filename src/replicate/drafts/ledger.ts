// What a draft holds, or is still to get. It is a table beside the draft, and commits with the draft's rows.
import type { Database, Rows, TableName, Transaction } from '../../connectors/database.ts';
import { draftOf, LEDGER } from '../../connectors/drafts.ts';
import { decodeRows } from '../../connectors/formats/wire.ts';
import { stateRows } from '../checkpoints.ts';
import { type Destination, isEmpty } from '../destination.ts';

/** An entry of another format is passed over, so its load starts again. */
const FORMAT = 1;

export class Ledger {
  private readonly database: Database;
  private readonly draft: TableName;
  private readonly table: TableName;

  constructor(private readonly destination: Destination) {
    this.database = destination.database;
    this.draft = draftOf(destination.table);
    this.table = { ...this.draft, name: this.draft.name + LEDGER };
  }

  /** Whether a load had left something when this task began. */
  async wasLeft(): Promise<boolean> {
    const names = await this.destination.listing.ownTables(this.database, this.table.schema);
    return names.includes(this.draft.name) || names.includes(this.table.name);
  }

  async read<Entry>(): Promise<Map<string, Entry>> {
    const entries = new Map<string, Entry>();
    const names = (await this.database.drafts?.list(this.table.schema)) ?? [];
    if (!names.includes(this.draft.name) || !names.includes(this.table.name)) return entries;
    for await (const batch of (await this.rowsOf(this.table)).read()) {
      for (const [id, , text] of decodeRows(batch)) {
        const { format, ...entry } = JSON.parse(text as string);
        if (format === FORMAT) entries.set(id as string, entry);
      }
    }
    return entries;
  }

  /** A server that crashes empties a draft that it keeps no log of. */
  async hasLostRows(): Promise<boolean> {
    return isEmpty(await this.rowsOf(this.draft));
  }

  async write(transaction: Transaction, entries: [id: string, entry: object][]): Promise<void> {
    const rows = stateRows(entries.map(([id, entry]) => [id, null, JSON.stringify({ format: FORMAT, ...entry })]));
    await transaction.load({ table: this.table, rows, mode: 'insert' });
  }

  /** Gives whether the entry was there. Of several transactions that remove one, only one is told so. */
  async remove(transaction: Transaction, id: string): Promise<boolean> {
    return (await transaction.load({ table: this.table, rows: stateRows([[id]], 1), mode: 'delete' })) === 1;
  }

  /** The draft goes too. */
  async discard(): Promise<void> {
    await this.database.drafts?.drop([this.draft, this.table]);
  }

  private rowsOf(table: TableName): Promise<Rows> {
    return this.database.rowsOf({ ...table, inDefaultSchema: table.schema === undefined });
  }
}
