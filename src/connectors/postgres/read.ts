import { Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import { pickColumns, type Rows, sourceLabel, type TableEntry } from '../database.ts';
import type { KeyRanges } from '../key-ranges.ts';
import type { ExistingTable } from '../loading/layout.ts';
import { qualified } from '../loading/sql-text.ts';
import { type Condition, type Selection, selectionSql } from '../selection.ts';
import type { Column, RowBatch } from '../types.ts';
import { readAsJson } from './arrays.ts';
import { withoutFrame } from './binary-frame.ts';
import { describeQuery, describeTable, type PostgresColumn, type ReadColumn } from './catalog.ts';
import { copyOut } from './copy-out.ts';
import { explain, rethrow } from './errors.ts';
import { type Copier, PostgresRanges } from './ranges.ts';
import type { PostgresSession } from './session.ts';
import { settledValue } from './settled.ts';
import { SYSTEM } from './types.ts';

function toColumn({ name, type, nullable, portableType = 'text' }: ReadColumn): Column {
  // Only PostgreSQL has a scale below zero or above the precision.
  const odd = type.kind === 'decimal' && ((type.scale ?? 0) < 0 || (type.scale ?? 0) > (type.precision ?? 0));
  return { name, type: odd ? { kind: 'decimal' } : type, nullable, native: { system: SYSTEM, type: portableType } };
}

function expression({ name, portableType, expression: own }: ReadColumn, format: 'csv' | 'binary'): string {
  if (own) return own;
  if (portableType === undefined) return `${quoteName(name)}::text`;
  return portableType === 'money' && format === 'csv' ? `${quoteName(name)}::numeric` : quoteName(name);
}

/** A cast would spell some types in another way than COPY does. */
function wireText(column: ReadColumn): string {
  const value = expression(column, 'csv');
  const isText = /^(text|character)\b[^[]*$/.test(column.portableType ?? 'text');
  return isText ? value : `CASE WHEN ${value} IS NOT NULL THEN concat(${value}) END`;
}

/** Text is ordered by its bytes. Any collation will do for equality, as it can only match more. */
function operand({ name, type, opaque, portableType }: PostgresColumn, isOrdered: boolean): string {
  if (opaque || (type.kind === 'text' && isOrdered)) return `${quoteName(name)}::text COLLATE "C"`;
  if (type.kind === 'json') return `${quoteName(name)}::text`;
  return portableType === 'money' ? `${quoteName(name)}::numeric` : quoteName(name);
}

interface Reading extends ExistingTable<PostgresColumn> {
  selection?: Selection;
  inRanges?(copier: Copier): AsyncIterable<RowBatch>;
}

/** `another` opens a further session. `snapshot` is the one that the `connected` session is in, if any. */
export async function postgresRows(
  connected: () => Promise<PostgresSession>,
  entry: TableEntry,
  another: () => Promise<PostgresSession>,
  snapshot?: string,
): Promise<Rows> {
  const [label, table] = [sourceLabel(entry), qualified(entry)];
  const described = await describeTable(await connected(), entry);
  if (!described) throw new Failure(`The table "${label}" was dropped before it could be read.`);
  const { columns: all, estimatedCount } = described;
  const [key] = described.key;
  const clauses = (selection: Selection) =>
    selectionSql(selection, all, { operand }) + (selection.limit === undefined ? '' : ` LIMIT ${selection.limit}`);
  const unreadable = (error: unknown) => explain(error, `Cannot read the table "${label}"`);

  async function* copy({ columns, selection, inRanges }: Reading, format: 'csv' | 'binary', asText: boolean[] = []) {
    const list = columns.map((column, index) => (asText[index] ? wireText(column) : expression(column, format)));
    const copier: Copier = (session, where) => {
      const batches = copyOut(session, `COPY (SELECT ${list} FROM ${table}${where}) TO STDOUT (FORMAT ${format})`);
      return format === 'csv' ? batches : withoutFrame(batches);
    };
    try {
      if (inRanges && !selection) yield* inRanges(copier);
      else yield* copier(await connected(), selection ? clauses(selection) : '');
    } catch (error) {
      throw unreadable(error);
    }
  }

  function rangesOf(reading: Reading): KeyRanges | undefined {
    if (!key || !estimatedCount) return undefined;
    const ranges = new PostgresRanges(table, key, another);
    const within = snapshot === undefined ? undefined : { snapshot, connected };
    const explained = (error: unknown) => Promise.reject(unreadable(error));
    return {
      bounds: async (count) => ranges.bounds(await connected(), count, estimatedCount).catch(explained),
      all: (bounds) => rowsWith({ ...reading, inRanges: (copier) => ranges.all(bounds, copier, within) }),
      shared: within
        ? undefined
        : {
            holding: (work) => ranges.holding(work).catch(explained),
            one: (snapshot, range) =>
              rowsWith({ ...reading, inRanges: (copier) => ranges.one(snapshot, range, copier) }),
          },
    };
  }

  async function settled(name: string, from?: string): Promise<string | undefined> {
    const where: Condition[] = from === undefined ? [] : [{ column: name, operator: '>=', values: [from] }];
    const column = all.find((one) => one.name === name) as PostgresColumn;
    return settledValue(await connected(), table, table + clauses({ where }), column).catch((error: unknown) =>
      Promise.reject(unreadable(error)),
    );
  }

  const rowsWith = (reading: Reading): Rows => ({
    label,
    columns: reading.columns.map(toColumn),
    key: reading.key,
    isUnordered: reading.inRanges !== undefined && !reading.selection,
    estimatedCount: reading.selection?.where.length ? undefined : estimatedCount,
    read: () => copy(reading, 'csv'),
    shortcuts: { postgresBinary: (asText) => copy(reading, 'binary', asText) },
    pick: (names) => rowsWith({ ...reading, ...pickColumns(reading, names) }),
    select: (selection) => rowsWith({ ...reading, selection }),
    ranges: rangesOf(reading),
    settled,
  });
  return rowsWith(entry.arraysAsJson ? { ...described, columns: all.map(readAsJson) } : described);
}

export async function postgresQueryRows(
  connected: () => Promise<PostgresSession>,
  query: string,
  label: string,
): Promise<Rows> {
  const from = `(${query}\n) AS query`;
  const columns = await describeQuery(await connected(), from).catch(rethrow);
  // A query may give one name twice.
  const placed = columns.map((column, index) => ({ ...column, name: `c${index}` }));
  const select = `SELECT ${placed.map((column) => expression(column, 'csv'))} FROM ${from} (${placed.map(({ name }) => name)})`;
  async function* read(): AsyncIterable<RowBatch> {
    try {
      yield* copyOut(await connected(), `COPY (${select}) TO STDOUT (FORMAT csv)`);
    } catch (error) {
      rethrow(error);
    }
  }
  return { label, columns: columns.map(toColumn), key: [], read };
}
