// Follows the log's events, and turns those of the wanted tables into changes.
import { Failure } from '../../../common/failure.ts';
import { bytesOf, type ChangeBatch, type ChangeEvent, type LoggedRow, MustCopyAgain } from '../../changes.ts';
import type { TableName } from '../../database.ts';
import { decodeRows } from '../../formats/wire.ts';
import type { MysqlColumn } from '../types.ts';
import type { Cascade } from './cascades.ts';
import { comparePlaces, FORMAT_DESCRIPTION, originIn, type Position, spellPosition } from './position.ts';
import { ROWS_EVENTS, type RowsKind, RowsReader, readTableMap, tableIdOf } from './rows.ts';
import { COMPRESSED_QUERY, effectOf, LOAD_QUERY, type LoggedStatement, QUERY, readStatement } from './statements.ts';

/** A table whose events matter. */
export interface Watched extends Required<TableName> {
  columns: MysqlColumn[];
  /** The followed tables that it is, by their places. */
  places: number[];
  /** The followed tables that its foreign keys can change. */
  cascades: (Cascade & { place: number })[];
  onLoss(column: MysqlColumn): void;
}

const EVENT_HEADER = 19;
const [ROTATE, COMMIT, TABLE_MAP, INCIDENT, XA_PREPARE, PARTIAL_JSON, COMPRESSED_TRANSACTION, MARIADB_GTID] = [
  4, 16, 19, 26, 38, 39, 40, 162,
];
const HEARTBEATS = [27, 41];
const MYSQL_GTIDS = [33, 34, 42];
const STANDS_ALONE = 1;
const OFFSETS = 2 ** 32;

export class Follower {
  /** The end of the last whole transaction. */
  position: Position;
  /** Whether the last event said that the server has nothing more. */
  isIdle = false;
  private state: 'between' | 'statement' | 'transaction' = 'between';
  private nextFile?: Omit<Position, 'origin'>;
  private checksumBytes = 0;
  private readonly tables: Map<string, Watched>;
  private readonly mapped = new Map<number, { table: Watched; map: Buffer; reader?: RowsReader }>();
  private readonly prepared = new Set<string>();
  private readonly touched = new Set<number>();
  private events: ChangeEvent[] = [];
  /** How many of `events` belong to whole transactions. */
  private settled = 0;
  private hasMoved = false;

  /** @param starts For each followed table, where its changes begin. */
  constructor(
    watched: Watched[],
    private readonly starts: Position[],
  ) {
    this.tables = new Map(watched.map((table) => [`${table.schema}\0${table.name}`, table]));
    this.position = starts.reduce((first, other) => (comparePlaces(first, other) <= 0 ? first : other));
  }

  /** What has come since the last call: whole transactions, and then the start of one. */
  take(): ChangeBatch[] {
    const whole = this.hasMoved
      ? [{ events: this.events.splice(0, this.settled), position: spellPosition(this.position) }]
      : [];
    [this.settled, this.hasMoved] = [0, false];
    return whole.length > 0 || this.events.length === 0 ? whole : [{ events: this.events.splice(0) }];
  }

  add(event: Buffer): void {
    const type = event[4] as number;
    this.isIdle = HEARTBEATS.includes(type) && this.state === 'between';
    if (HEARTBEATS.includes(type)) return;
    const body = event.subarray(EVENT_HEADER, event.length - this.checksumBytes);
    const form = ROWS_EVENTS.get(type);
    if (form) this.addRows(body, form);
    switch (type) {
      case ROTATE:
        this.nextFile = { file: body.toString('utf8', 8), offset: Number(body.readBigUInt64LE(0)) };
        return;
      case FORMAT_DESCRIPTION:
        this.checksumBytes = event.at(-5) === 1 ? 4 : 0;
        this.position = { ...this.position, ...this.nextFile, origin: originIn(event) };
        this.mapped.clear();
        break;
      case TABLE_MAP:
        this.map(body);
        return;
      case QUERY:
      case LOAD_QUERY:
      case COMPRESSED_QUERY:
        this.addStatement(readStatement(type, body));
        break;
      case COMMIT:
      case XA_PREPARE:
        this.state = 'between';
        break;
      case MARIADB_GTID:
        this.state = (body[12] as number) & STANDS_ALONE ? 'statement' : 'transaction';
        break;
      case INCIDENT:
        this.copyAgain([...this.starts.keys()], 'the server says that its log lacks some changes');
        break;
      case PARTIAL_JSON:
        this.copyAgain(this.mapped.get(tableIdOf(body))?.table.places ?? [], 'a change was logged only in part');
        break;
      case COMPRESSED_TRANSACTION:
        this.copyAgain([...this.starts.keys()], 'a transaction was logged compressed');
        this.state = 'between';
        break;
      default:
        if (MYSQL_GTIDS.includes(type)) this.state = 'statement';
    }
    if (this.state === 'between') this.moveTo(event.readUInt32LE(13));
  }

  /** An event that the server made up for this reader has no place in the file. */
  private moveTo(end: number): void {
    const { offset } = this.position;
    const wraps = end > 0 && end < offset % OFFSETS && offset - end > OFFSETS / 2 ? 1 : 0;
    const next = end + (Math.floor(offset / OFFSETS) + wraps) * OFFSETS;
    if (end > 0 && next > offset) this.position = { ...this.position, offset: next };
    [this.settled, this.hasMoved] = [this.events.length, true];
    this.touched.clear();
  }

  private isDue = (place: number): boolean => comparePlaces(this.starts[place] as Position, this.position) <= 0;

  private copyAgain(places: number[], reason: string): void {
    const due = [...new Set(places)].filter(this.isDue);
    if (due.length > 0) throw new MustCopyAgain(due, reason);
  }

  private map(body: Buffer): void {
    const id = tableIdOf(body);
    if (this.mapped.get(id)?.map.equals(body)) return;
    const { schema, name } = readTableMap(body);
    const table = this.tables.get(`${schema}\0${name}`);
    if (table) this.mapped.set(id, { table, map: Buffer.from(body) });
    else this.mapped.delete(id);
  }

  private addRows(body: Buffer, form: Parameters<RowsReader['read']>[1]): void {
    const mapped = this.mapped.get(tableIdOf(body));
    if (!mapped) return;
    const { table } = mapped;
    const { kind } = form;
    const places = table.places.filter(this.isDue);
    const cascades =
      kind === 'insert'
        ? []
        : table.cascades.filter((one) => this.isDue(one.place) && (kind === 'delete' ? one.onDelete : one.onUpdateOf));
    if (places.length + cascades.length === 0) return;
    const concerned = [...places, ...cascades.map(({ place }) => place)];
    if (!mapped.reader) {
      const layouts = readTableMap(mapped.map).layouts();
      if (!layouts)
        throw new Failure(
          `The log holds "${table.name}" in a format that is too old.`,
          'Rebuild it with ALTER TABLE … FORCE.',
        );
      if (layouts.length < table.columns.length) this.copyAgain(concerned, 'its columns have changed');
      mapped.reader = new RowsReader(layouts, table.columns, table.onLoss);
    }
    const rows = mapped.reader.read(body, form);
    if (!rows) throw new MustCopyAgain([...new Set(concerned)], 'a change was logged without all its columns');
    const setOff = cascades.filter(
      ({ onUpdateOf }) =>
        kind === 'delete' ||
        changes(
          rows,
          table.columns.findIndex(({ name }) => name === onUpdateOf),
        ),
    );
    this.copyAgain(
      setOff.map(({ place }) => place),
      `a foreign key may have passed a change of "${table.name}" on to it, which the log leaves out`,
    );
    for (const place of places) this.addChanges(place, kind, rows);
  }

  private addChanges(table: number, kind: RowsKind, rows: LoggedRow[]): void {
    this.touched.add(table);
    for (let at = 0; at < rows.length; ) {
      const before = kind === 'insert' ? undefined : rows[at++];
      this.events.push({ table, kind, before, after: kind === 'delete' ? undefined : rows[at++] });
    }
  }

  private addStatement(statement: LoggedStatement): void {
    const { text } = statement;
    const [, step, name = ''] = /^XA (START|END|COMMIT|ROLLBACK) (.*)/s.exec(text) ?? [];
    if (text === 'BEGIN' || step === 'START') {
      this.state = 'transaction';
      return;
    }
    // Rows are logged when an XA transaction is prepared, which may be before a table's first copy.
    if (step === 'END' && [...this.starts.keys()].every(this.isDue)) this.prepared.add(name);
    const wasSeen = (step === 'COMMIT' || step === 'ROLLBACK') && this.prepared.delete(name.replace(/ ONE PHASE$/, ''));
    if (step === 'ROLLBACK' || (step === 'COMMIT' && !wasSeen)) {
      this.copyAgain([...this.starts.keys()], 'the log cannot tell what an XA transaction left');
    }
    if (text.startsWith('ROLLBACK')) this.copyAgain([...this.touched], 'logged changes were rolled back');
    const effect = effectOf(statement);
    const changed: number[] = [];
    for (const table of this.tables.values()) {
      const done = effect(table);
      if (done === 'changed') changed.push(...table.places, ...table.cascades.map(({ place }) => place));
      if (done === 'truncated')
        this.events.push(
          ...table.places.filter(this.isDue).map((place) => ({ table: place, kind: 'truncate' as const })),
        );
    }
    this.copyAgain(
      changed,
      `the log has no rows for a statement that may have changed it (${/^\w+/.exec(text)?.[0] ?? 'a comment first'})`,
    );
    if (this.state === 'statement' || text === 'COMMIT' || text === 'ROLLBACK') this.state = 'between';
  }
}

/** Whether any of the updates changes a column. One that the log does not show may have. */
function changes(oldAndNew: LoggedRow[], column: number): boolean {
  const bytes = Buffer.concat(oldAndNew.map(bytesOf));
  const values = decodeRows({ bytes, rows: oldAndNew.length }).map((row) => row[column]);
  return values.some((value, at) => value === undefined || (at % 2 === 1 && value !== values[at - 1]));
}
