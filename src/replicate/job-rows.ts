// The rows that a job loads: read from its source, filtered, computed and shaped.
import { displayName, type Rows, type Since, type TableEntry } from '../connectors/database.ts';
import type { Condition } from '../connectors/selection.ts';
import type { Column } from '../connectors/types.ts';
import { quoteName } from '../language/sql/token.ts';
import { storedColumn } from './destination.ts';
import { cutText } from './rows/rewrite.ts';
import { computeRows } from './select/compute.ts';
import { narrowed } from './select/pushdown.ts';
import type { TableFinder } from './select/workspace.ts';
import { chooseColumns, columnNamed, declareTypes, dropColumns, findColumn, keepColumns } from './shape.ts';
import type { Work } from './work.ts';

interface Asking {
  /** The rows are wanted in the order of this column of theirs. */
  cursor?: string;
  /** For a source that is fetched as it is opened. */
  since?: string;
  /** Gives the conditions on the source's column behind the cursor. It is called just before the source is read. */
  narrow?(table: Rows, column: Column): Promise<Condition[]>;
  /** In place of the job's own SELECT. */
  sql?: string;
  /** In place of the source table's rows. */
  given?: Rows;
  /** Gives the source table as it is to be read, if it is read whole. */
  divide?(table: Rows): Promise<Rows>;
}

export interface JobRows {
  rows: Rows;
  isSorted: boolean;
  /** Columns that depend on no row, such as the time of the run. They are left out of every comparison. */
  stamps: string[];
  /** Whether each row comes from one row of the source, and from nothing else. */
  isRowWise: boolean;
}

/** The source's name for a column that the job may have renamed. */
export function nameInSource({ job: { plan } }: Pick<Work, 'job'>, name: string): string {
  return plan.columns?.find((choice) => (choice.as ?? choice.name).toLowerCase() === name.toLowerCase())?.name ?? name;
}

async function computed(work: Work, sql: string, label: string, asking: Asking, table?: Rows): Promise<JobRows> {
  const { tables, job } = work;
  const cursor = asking.cursor && nameInSource(work, asking.cursor);
  const find: TableFinder = async (name, required, pushdown) => {
    const isGiven = table && (typeof job.source === 'string' || name === job.source.name);
    const origin = cursor && pushdown?.originOf(cursor);
    const since = origin && asking.since !== undefined ? { column: origin, value: asking.since } : undefined;
    const rows = isGiven ? table : await tables.rowsNamed(name, required, since);
    if (!rows || !pushdown) return rows;
    const column = origin ? findColumn(rows, origin) : undefined;
    return narrowed(rows, [...pushdown.conditions(rows), ...((column && (await asking.narrow?.(rows, column))) ?? [])]);
  };
  const { stamps, isRowWise, ...rows } = await computeRows(sql, label, find, work, cursor);
  return { rows, isSorted: cursor !== undefined, stamps, isRowWise };
}

/** The source table, asked to spell its values as suits the destination. */
async function forDestination(work: Work, source: TableEntry): Promise<TableEntry> {
  const { tables, destination, job } = work;
  const { sql, writesJson } = destination.database;
  // A log spells its arrays as text, and the first copy must agree with it.
  if (job.plan.mode !== 'cdc' && (await writesJson?.(destination.table))) return { ...source, arraysAsJson: true };
  if (tables.database.sql || !sql || job.plan.where !== undefined) return source;
  // A file's types come from its rows, so a column that was text may look like dates today.
  const texts = (await destination.stored())?.columns.filter(({ type }) => type.kind === 'text');
  return { ...source, asText: texts?.map(({ name }) => nameInSource(work, name).toLowerCase()) };
}

async function sourceRows(work: Work, asking: Asking): Promise<JobRows> {
  const { plan, source, destination } = work.job;
  if (typeof source === 'string') return computed(work, asking.sql ?? source, destination.name, asking, asking.given);
  const cursor = asking.cursor && nameInSource(work, asking.cursor);
  const since: Since | undefined =
    cursor && asking.since !== undefined ? { column: cursor, value: asking.since } : undefined;
  const table =
    asking.given ?? (await work.tables.rowsOf(await forDestination(work, source), { since, mayBeBlank: true }));
  const plain = { rows: table, isSorted: false, stamps: [], isRowWise: true };
  if (table.columns.length === 0) return plain;
  const filtered = (where: string) => {
    const chosen = plan.columns?.map(({ name }) => quoteName(columnNamed(table, name).name)).join(', ') ?? '*';
    return computed(
      work,
      `SELECT ${chosen} FROM ${quoteName(source.name)} WHERE (${where}\n)`,
      table.label,
      asking,
      table,
    );
  };
  if (plan.where !== undefined) return filtered(plan.where);
  if (asking.divide) return { ...plain, rows: await asking.divide(table) };
  if (!cursor) return plain;
  // Only rows that are in order can be committed a part at a time.
  if (!table.select && plan.commitEvery && work.destination.database.sql) return filtered('true');
  const column = columnNamed(table, cursor);
  const where = (await asking.narrow?.(table, column)) ?? [];
  return table.select ? { ...plain, rows: table.select({ where, orderBy: column.name }), isSorted: true } : plain;
}

/** Text is cut to its declared length, or else to that of the destination's column. */
function withTextCut({ job, tally, destination }: Work, rows: Rows, stored: Rows | undefined): Rows {
  const lengths = rows.columns.map(({ name, type }) => {
    const declared = job.plan.types?.find((one) => columnNamed(rows, one.name).name === name);
    const limit = (declared ?? (stored && storedColumn(stored, name)))?.type;
    return type.kind === 'text' && limit?.kind === 'text' ? limit.length : undefined;
  });
  return cutText(rows, lengths, (counts) => {
    const change = 'text was cut to fit';
    tally.losses = rows.columns.flatMap(({ name }, index) =>
      counts[index] ? { table: destination.label, column: name, count: counts[index], change } : [],
    );
  });
}

async function shaped(work: Work, read: Rows): Promise<Rows> {
  const { plan, source, destination } = work.job;
  const { columns, excluded = [], types = [], altersSchema, cutsText } = plan;
  const dropped = excluded.filter(({ table }) => table === undefined || work.tables.get(table) === source);
  let rows = dropColumns(
    columns ? chooseColumns(read, columns) : read,
    dropped.map(({ column }) => column),
  );
  if (altersSchema === false || cutsText) work.storedAtStart ??= { rows: await work.destination.stored() };
  const stored = work.storedAtStart?.rows;
  if (cutsText) rows = withTextCut(work, rows, stored);
  rows = declareTypes(rows, displayName(destination), types);
  const known = rows.columns.flatMap(({ name }) => (stored && storedColumn(stored, name) ? name : []));
  // What could be asked of the source no longer fits these columns.
  return { ...(altersSchema === false && known.length > 0 ? keepColumns(rows, known) : rows), select: undefined };
}

/** A source with no rows may have no columns either. */
export async function jobRows(work: Work, asking: Asking = {}): Promise<JobRows> {
  const read = await sourceRows(work, asking);
  return read.rows.columns.length === 0 ? read : { ...read, rows: await shaped(work, read.rows) };
}
