// Runs relations in DuckDB, and accounts for each row that leaves them.

import { counted } from '../common/count.ts';
import type { DuckdbSession } from '../connectors/duckdb/session.ts';
import type { Scratch } from '../connectors/scratch.ts';
import type { Problems } from '../definition/problems.ts';
import type { Context } from '../language/expression/declaration.ts';
import { ABORT_MARK } from '../language/expression/sql/index.ts';
import { quoteText } from '../language/sql/literal.ts';
import type { Deliveries } from './commits/deliveries.ts';
import type { Settings } from './definition/settings.ts';
import { StepFailure } from './failure.ts';
import type { Routine } from './lookups/routine.ts';
import { Origins } from './origins.ts';
import type { Rejects } from './rejects.ts';
import { type PendingError, placeOrder, type Relation, selectInOrder, UNREAD } from './relation.ts';
import type { Procedure } from './rows/calls.ts';
import type { Slices } from './slices/slices.ts';
import type { Surroundings } from './surroundings.ts';
import { Tally } from './tally.ts';
import type { MappingValues } from './values.ts';

/** What exists only when a mapping runs, and not when it is checked. */
export interface Live {
  session: DuckdbSession;
  scratch: Scratch;
  surroundings: Surroundings;
  values: MappingValues;
  rejects: Rejects;
  /** Absent in a preview, which changes nothing. */
  deliveries?: Deliveries;
  /** Present where the mapping may run slice by slice. */
  slices?: Slices;
}

/** Below this, planning a query twice costs more than keeping its rows. */
const FEW_ROWS = 100_000;
/** Up to this depth, computing expressions again costs less than keeping their values. */
export const SHALLOW = 4;
const REJECTS_AT_ONCE = 10_000;

export type Keeps = (name: string) => boolean;

export const anyError = (errors: PendingError[]): string => `coalesce(${errors.map(({ id }) => id)})`;

export class Pipeline {
  readonly origins = new Origins();
  /** The unconnected lookups, by name in lower case. */
  readonly routines = new Map<string, Routine>();
  readonly procedures = new Map<string, Procedure>();
  readonly counts: Tally;
  readonly context: Context;
  private names = 0;

  constructor(
    readonly settings: Settings,
    readonly problems: Problems,
    readonly live?: Live,
    /** True where only its problems are wanted, and so no SQL for its expressions. */
    readonly onlyChecks = false,
  ) {
    this.counts = live?.rejects.tally ?? new Tally();
    this.context = {
      now: live?.values.startedAt ?? 0,
      timeZone: live?.surroundings.timeZone ?? 'UTC',
      random: Math.random,
      dateFormat: settings.date_format,
    };
  }

  /** A name for a column or a table that nothing else has. */
  name(): string {
    return `m${++this.names}`;
  }

  /** Does the work if the mapping is running, and is sound so far. */
  async whenLive<Result>(work: (live: Live) => Promise<Result>): Promise<Result | undefined> {
    if (!this.live) return undefined;
    this.problems.throwErrors();
    return work(this.live);
  }

  /** Not a temporary table, whose rows would be written twice when they spill. */
  async createTable(query: string, table = this.name()): Promise<{ table: string; rows: number }> {
    const created = await this.whenLive(({ session }) =>
      session.select<{ Count: string }>(`CREATE TABLE ${table} AS ${query}`),
    );
    return { table, rows: Number(created?.[0]?.Count ?? 0) };
  }

  async count(from: string, ...columns: string[]): Promise<number[]> {
    const counts = ['*', ...columns].map((each) => `count(${each})`);
    const result = await this.whenLive(({ session }) =>
      session.select<{ n: string[] }>(`SELECT [${counts}] AS n FROM ${from}`),
    );
    return counts.map((_, index) => Number(result?.[0]?.n[index] ?? 0));
  }

  /** See `Ledger.watch`. */
  async watch(step: string, relation: Relation, group = ''): Promise<void> {
    await this.whenLive(async ({ deliveries, session }) => deliveries?.ledger.watch(step, group, relation, session));
  }

  log(step: string, text: string): void {
    // The counts of one slice would mislead.
    if (!this.live?.slices?.areSeveral) this.live?.surroundings.log(`${step}: ${text}`);
    this.live?.surroundings.progress({ label: step, rows: this.counts.read });
  }

  filtered(step: string, count: number, of: number): void {
    this.counts.filtered += count;
    this.log(step, `filtered out ${count} of ${counted(of, 'row')}.`);
  }

  /** The relation without its bad rows, and with its count up to date. */
  async settle(relation: Relation, keeps: Keeps): Promise<Relation> {
    const { errors, dropping, rows, depth, isVolatile, from } = relation;
    if (errors.length === 0 && dropping.length === 0 && !isVolatile) return relation;
    if (rows < FEW_ROWS || depth > SHALLOW || isVolatile) return this.store(relation, keeps);
    const [left = 0, bad = 0] = await this.count(from, ...(errors.length > 0 ? [anyError(errors)] : []));
    if (bad > 0) return this.store(relation, keeps);
    if (dropping.length > 0) this.filtered(dropping.join(', '), rows - left, rows);
    return { ...relation, rows: left, errors: [], dropping: [] };
  }

  /** As `settle`, and keeps the rows in a table. With `inOrder`, that is the relation's `table`. */
  async store(relation: Relation, keeps: Keeps, inOrder = false): Promise<Relation> {
    if (relation.table) return relation;
    const { errors, dropping, origin, rowType } = relation;
    const isInOrder = inOrder || relation.isInOrder;
    const fields = relation.fields.map((field) => (keeps(field.name) ? field : { ...field, id: UNREAD }));
    const carried = [...fields, ...(isInOrder ? [] : relation.order)].map(({ id }) => id);
    const ids = [...new Set([origin, rowType ?? UNREAD, ...carried])].filter((id) => id !== UNREAD);
    const columns = errors.length > 0 ? [...ids, `${errorDetails(errors)} AS failure`] : ids;
    const query = selectInOrder({ ...relation, isInOrder: relation.isInOrder || !inOrder }, columns);
    let { table, rows } = await this.createTable(query);
    if (dropping.length > 0) this.filtered(dropping.join(', '), relation.rows - rows, relation.rows);
    const [, bad = 0] = errors.length > 0 ? await this.count(table, 'failure') : [];
    if (bad > 0) {
      await this.whenLive((live) => this.reject(table, relation, bad, live));
      ({ table, rows } = await this.createTable(`SELECT ${ids} FROM ${table} WHERE failure IS NULL`));
    }
    const settled = { ...relation, fields, rows, errors: [], dropping: [], depth: 0, isVolatile: false, isInOrder };
    if (!isInOrder) return { ...settled, from: `(SELECT ${ids} FROM ${table})` };
    const id = this.name();
    return { ...settled, from: `(SELECT ${ids}, rowid AS ${id} FROM ${table})`, order: placeOrder(id, rows), table };
  }

  private async reject(table: string, { errors, origin }: Relation, count: number, live: Live): Promise<void> {
    type Row = { origin: string; error: number; reason: string; row: string };
    const select = `SELECT ${origin} AS origin, unnest(failure) FROM ${table} WHERE failure IS NOT NULL`;
    const sorted = await this.createTable(`${select} ORDER BY 1`);
    for (let done = 0; done < count; ) {
      const most = errors.some(({ kind }) => kind === 'intended') ? Infinity : live.rejects.room + 1;
      const end = done + Math.min(REJECTS_AT_ONCE, most);
      const rows = await live.session.select<Row>(`FROM ${sorted.table} WHERE rowid >= ${done} AND rowid < ${end}`);
      const places = await this.origins.describe(rows.map((row) => Number(row.origin)));
      const rejects = rows.map(({ error, reason, row }, index) => {
        const { step, kind } = errors[error] as PendingError;
        return { step, kind, reason, row, where: places[index] as string };
      });
      const abort = rejects.find(({ reason }) => reason.startsWith(ABORT_MARK));
      await live.rejects.add(abort ? rejects.slice(0, rejects.indexOf(abort)) : rejects);
      if (abort) {
        const { step, where, reason } = abort;
        throw new StepFailure(`The step "${step}" aborted the session at ${where}: ${reason.slice(ABORT_MARK.length)}`);
      }
      done = end;
    }
  }
}

function errorDetails(errors: PendingError[]): string {
  const first = (value: (error: PendingError, index: number) => string | number) =>
    `CASE ${errors.map((error, index) => `WHEN ${error.id} IS NOT NULL THEN ${value(error, index)}`).join(' ')} END`;
  const shown = (errors[0]?.fields ?? []).filter(({ id, name }) => id !== UNREAD && name !== '');
  const row = `json_object(${shown.map(({ name, id }) => `${quoteText(name)}, ${id}::VARCHAR`)})::VARCHAR`;
  const reason = anyError(errors);
  return `CASE WHEN ${reason} IS NOT NULL THEN {error: ${first((_, index) => index)}, reason: ${reason}, "row": ${row}} END`;
}
