import { setTimeout as delay } from 'node:timers/promises';
import { Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import { type LossyChange, pickColumns, type Rows, sourceLabel, type TableEntry, TypesRevised } from '../database.ts';
import { decodeRows } from '../formats/wire.ts';
import type { ExistingTable } from '../loading/layout.ts';
import { nameList, qualified } from '../loading/sql-text.ts';
import type { Column, RowBatch } from '../types.ts';
import { explain } from './errors.ts';
import { narrowing } from './narrowing.ts';
import { boundsOf, isPlainNumber, readRanges } from './ranges.ts';
import type { ServerColumn, ServerSession, ServerTable } from './session.ts';

const POLL_MS = 25;
const MOST_SETTLING_MS = 1000;
/** So many rows may overtake an open transaction that a replica cannot see. */
const UNSETTLED_ROWS = 10_000;

const unreadable = (label: string, error: unknown): unknown => explain(error, `Cannot read the table "${label}"`);

const selectFrom = (columns: ServerColumn[], from: string): string =>
  `SELECT ${columns.map(({ name, expression }) => expression ?? quoteName(name)).join(', ')} FROM ${from}`;

/** Reads tables, and remembers what their values turned out to be. */
export class TableReader {
  /**
   * @param openReader Opens a further session, where that may see the table as of another moment than this one.
   * @param asText Columns that hold a value which their logical type lacks.
   * @param losses By column and by the rows that were read, so that reading them again counts nothing twice.
   */
  constructor(
    private readonly connected: (purpose?: 'statements') => Promise<ServerSession>,
    public openReader?: () => Promise<ServerSession>,
    private readonly asText = new Set<string>(),
    private readonly losses = new Map<string, LossyChange>(),
  ) {}

  /** Reads through that one session, and remembers in common with this reader. */
  on(session: ServerSession): TableReader {
    return new TableReader(async () => session, undefined, this.asText, this.losses);
  }

  lossyChanges(): LossyChange[] {
    const totals = new Map<string, LossyChange>();
    for (const loss of this.losses.values()) {
      const column = nameList([loss.table, loss.column]);
      totals.set(column, { ...loss, count: loss.count + (totals.get(column)?.count ?? 0) });
    }
    return [...totals.values()];
  }

  /** A count that takes the place of an earlier one for the same `rows`. */
  lossCounter(table: string, { name, losses }: ServerColumn, rows: string): () => void {
    const loss = { table, column: name, count: 0, change: `${losses} became NULL` };
    return () => void (loss.count++ === 0 && this.losses.set(nameList([table, name, rows]), loss));
  }

  async rowsOf(entry: TableEntry): Promise<Rows> {
    const label = sourceLabel(entry);
    const session = await this.connected();
    const table = await session.describe(entry);
    if (!table) throw new Failure(`The table "${label}" was dropped before it could be read.`);
    const rowsWith = ({ columns, key }: ExistingTable<ServerColumn>, narrowed = ''): Rows => ({
      label,
      columns: columns.map((column) => this.logical(label, column, session)),
      key,
      estimatedCount: narrowed.includes(' WHERE ') ? undefined : table.estimatedCount,
      read: () => this.read(label, columns, `${qualified(entry)} t${narrowed}`),
      select: (selection) => rowsWith({ columns, key }, narrowing(selection, table.columns, session.comparing)),
      settled: (column, from, readsAgain = true) => this.settled(entry, table, column, from, readsAgain),
      pick: (names) => rowsWith(pickColumns({ columns, key }, names), narrowed),
    });
    const { openReader } = this;
    const first = table.columns.find(({ name }) => name === table.key[0]);
    if (!openReader || !first || !isPlainNumber(first)) return rowsWith(table);
    const ranged = { session: this.connected, openReader, table: qualified(entry), key: quoteName(first.name) };
    const inRanges = ({ columns, key }: ExistingTable<ServerColumn>, bounds: string[]): Rows => ({
      ...rowsWith({ columns, key }),
      read: () =>
        this.watching(label, columns, `${ranged.table} t`, (watched) =>
          readRanges(ranged, bounds, (reader, from) => reader.read(selectFrom(columns, from), watched)),
        ),
      pick: (names) => inRanges(pickColumns({ columns, key }, names), bounds),
    });
    const bounds = (count: number) =>
      boundsOf(ranged, count).catch((error) => Promise.reject(unreadable(label, error)));
    return { ...rowsWith(table), ranges: { bounds, all: (bounds) => inRanges(table, bounds) } };
  }

  async rowsOfQuery(query: string, label: string): Promise<Rows> {
    const session = await this.connected('statements');
    const { select = query, columns = [] } = (await session.describeQuery?.(query)) ?? {};
    const read = (watched: ServerColumn[]) => this.stream(select, watched, 'statements');
    return {
      label,
      columns: columns.map((column) => this.logical(label, column, session)),
      key: [],
      read: () => this.watching(label, columns, select, read, (error) => explain(error, 'Cannot run the query')),
    };
  }

  private logical(label: string, column: ServerColumn, { traits }: ServerSession): Column {
    const { name, type, nullable, losses, nativeType } = column;
    return {
      name,
      type: this.asText.has(nameList([label, name])) ? { kind: 'text' } : type,
      nullable: nullable || losses !== undefined,
      native: nativeType === undefined ? undefined : { system: traits.system, type: nativeType },
    };
  }

  private async settled(
    entry: TableEntry,
    { columns, key }: ServerTable,
    name: string,
    from: string | undefined,
    readsAgain: boolean,
  ) {
    const session = await this.connected();
    const { comparing } = session;
    const column = columns.find((one) => one.name === name) as ServerColumn;
    const bound = (operator: '>=' | '<=', value?: string) =>
      value === undefined ? [] : [{ column: name, operator, values: [value] }];
    const range = (to?: string) =>
      `${qualified(entry)} t${narrowing({ where: [...bound('>=', from), ...bound('<=', to)] }, columns, comparing)}`;
    const isReplica = await session.isReplica();
    const top = `${range()} ORDER BY ${comparing.operand(column, true)} DESC ${comparing.limit(isReplica && readsAgain ? UNSETTLED_ROWS : 1, true)}`;
    let highest: string | undefined;
    for await (const batch of this.read(sourceLabel(entry), [{ ...column, losses: undefined }], top))
      highest = decodeRows(batch).findLast(([value]) => value !== null)?.[0] ?? highest;
    if (isReplica) return highest;
    const deadline = Date.now() + MOST_SETTLING_MS;
    const hasUncommitted = session.watchWriters(entry, range(highest), [...key, name]);
    while (highest !== undefined && (await hasUncommitted())) {
      if (Date.now() > deadline) return undefined;
      await delay(POLL_MS);
    }
    return highest;
  }

  private read(label: string, columns: ServerColumn[], from: string): AsyncIterable<RowBatch> {
    return this.watching(label, columns, from, (watched) => this.stream(selectFrom(columns, from), watched));
  }

  private async *stream(select: string, columns: ServerColumn[], purpose?: 'statements'): AsyncIterable<RowBatch> {
    yield* (await this.connected(purpose)).read(select, columns);
  }

  private async *watching(
    label: string,
    columns: ServerColumn[],
    from: string,
    read: (watched: ServerColumn[]) => AsyncIterable<RowBatch>,
    explained = (error: unknown) => unreadable(label, error),
  ): AsyncIterable<RowBatch> {
    try {
      yield* read(columns.map((column) => this.watched(label, column, from)));
    } catch (error) {
      throw explained(error);
    }
  }

  /** The column with a `decode` that counts what is lost, and never gives undefined. */
  private watched(table: string, column: ServerColumn, from: string): ServerColumn {
    const { name, decode } = column;
    if (!decode) return column;
    const identity = nameList([table, name]);
    const countLoss = this.lossCounter(table, column, from);
    const watch = (text: string): string | null => {
      const decoded = decode(text);
      if (decoded === null && column.losses) countLoss();
      if (decoded !== undefined) return decoded;
      if (this.asText.has(identity)) return text;
      this.asText.add(identity);
      throw new TypesRevised(table);
    };
    return { ...column, decode: watch };
  }
}
