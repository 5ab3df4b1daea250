// A destination table: what it holds now, and how loads are addressed to it.
import {
  type Database,
  displayName,
  type Load,
  type Rows,
  type TableEntry,
  type TableName,
} from '../connectors/database.ts';
import { foldCase, nameHash } from '../connectors/loading/layout.ts';
import type { Column, RowBatch } from '../connectors/types.ts';
import type { TablePlan } from './plan.ts';
import { rewritten } from './rows/rewrite.ts';
import { keepColumns } from './shape.ts';

/** One load of a commit. */
export interface Step extends Pick<Load, 'rows' | 'mode' | 'declaredKey' | 'draft'> {
  /** Whether it only annotates rows that another step counts. */
  isAside?: boolean;
  /** Whether it is an update that marks rows as gone. */
  isDeletion?: boolean;
}

/** The one that a load stores under this name, which it may have cut and given a hash. */
function storedAs<Named extends { name: string }>(name: string, all: Named[], ignoresCase: boolean): Named | undefined {
  const exact = all.find((one) => one.name === name);
  if (exact) return exact;
  const ending = `_${nameHash(name)}`;
  return (
    all.find((one) => one.name.toLowerCase().endsWith(ending)) ??
    all.find((one) => ignoresCase && foldCase(one.name) === foldCase(name))
  );
}

export const storedColumn = ({ columns }: Rows, name: string): Column | undefined => storedAs(name, columns, true);

/** The destination's tables. They are listed again only for a table that has been loaded since. */
export class Listing {
  private entries?: Promise<TableEntry[]>;
  private readonly loaded = new Set<string>();
  private readonly own = new Map<string | undefined, Promise<string[]>>();

  /** Drafts and their ledgers, as they were when the schema was first asked about. */
  ownTables({ drafts }: Database, schema: string | undefined): Promise<string[]> {
    if (!this.own.has(schema)) this.own.set(schema, drafts?.list(schema) ?? Promise.resolve([]));
    return this.own.get(schema) as Promise<string[]>;
  }

  noteLoad(table: TableName): void {
    this.loaded.add(displayName(table));
  }

  async find(database: Database, table: TableName): Promise<TableEntry | undefined> {
    const lookUp = async () => {
      this.entries ??= database.listTables();
      const entries = await this.entries;
      if (database.holdsOneTable) return entries[0];
      const fold = (name = '') => (database.ignoresCase ? foldCase(name) : name);
      const near = entries.filter((entry) =>
        table.schema === undefined ? entry.inDefaultSchema : fold(entry.schema) === fold(table.schema),
      );
      return near.find(({ alias }) => alias === table.name) ?? storedAs(table.name, near, database.ignoresCase);
    };
    const known = await lookUp();
    if (known || !this.loaded.has(displayName(table))) return known;
    this.entries = undefined;
    return lookUp();
  }
}

export class Destination {
  readonly label: string;

  constructor(
    readonly database: Database,
    readonly listing: Listing,
    readonly table: TableName,
    private readonly plan: Pick<TablePlan, 'altersSchema'> = {},
  ) {
    this.label = displayName(table);
  }

  /** Undefined while the table does not exist. */
  async stored(): Promise<Rows | undefined> {
    const entry = await this.listing.find(this.database, this.table);
    const rows = entry && (await this.database.rowsOf({ ...entry, asStored: true }));
    return rows?.columns.length ? rows : undefined;
  }

  /** The load that carries out a step. */
  load({ rows, mode, declaredKey, draft }: Step): Load {
    const { altersSchema } = this.plan;
    this.listing.noteLoad(this.table);
    const widens = altersSchema === undefined ? 'own' : altersSchema ? 'any' : undefined;
    return { table: this.table, rows, mode, declaredKey, widens, draft };
  }
}

export async function isEmpty(rows: Rows): Promise<boolean> {
  if (!rows.select) return rows.estimatedCount === 0;
  let count = 0;
  for await (const batch of rows.select({ where: [], limit: 1 }).read()) count += batch.rows;
  return count === 0;
}

/** The stored rows with these columns in this order, by the source's names. One that the table lacks is NULL. */
export function alignedWith(stored: Rows, names: string[]): Rows {
  const found = names.map((name) => storedColumn(stored, name));
  const present = [...new Set(found.flatMap((column) => column?.name ?? []))];
  const kept = keepColumns(stored, present.length > 0 ? present : [stored.columns[0]?.name ?? '']);
  if (present.length === names.length) return kept;
  const places = found.map((column) => present.indexOf(column?.name ?? ''));
  const aligned = (rows: Rows): Rows => ({
    label: rows.label,
    columns: found.map(
      (column, index) => column ?? { name: names[index] ?? '', type: { kind: 'text' }, nullable: true },
    ),
    key: [],
    read: (): AsyncIterable<RowBatch> => rewritten(rows.read(), (row) => places.map((place) => row[place] ?? null)),
    select: rows.select && ((selection) => aligned(rows.select?.(selection) ?? rows)),
  });
  return aligned(kept);
}
