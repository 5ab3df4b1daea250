import { Failure } from '../../common/failure.ts';
import { quoteName } from '../../language/sql/token.ts';
import { pickColumns, type Rows, sourceLabel, type TableEntry } from '../database.ts';
import type { ExistingTable } from '../loading/layout.ts';
import { qualified } from '../loading/sql-text.ts';
import type { Column, RowBatch } from '../types.ts';
import { describeTable, type PostgresColumn } from './catalog.ts';
import { copyOut } from './copy-out.ts';
import { explain } from './errors.ts';
import type { PostgresSession } from './session.ts';
import { SYSTEM } from './types.ts';

const BINARY_TRAILER_ROWS = 1;

function toColumn({ name, type, nullable, portableType = 'text' }: PostgresColumn): Column {
  // Only PostgreSQL has a scale below zero or above the precision.
  const odd = type.kind === 'decimal' && ((type.scale ?? 0) < 0 || (type.scale ?? 0) > (type.precision ?? 0));
  return { name, type: odd ? { kind: 'decimal' } : type, nullable, native: { system: SYSTEM, type: portableType } };
}

function expression({ name, portableType }: PostgresColumn, format: 'csv' | 'binary'): string {
  if (portableType === undefined) return `${quoteName(name)}::text`;
  return portableType === 'money' && format === 'csv' ? `${quoteName(name)}::numeric` : quoteName(name);
}

export async function postgresRows(connected: () => Promise<PostgresSession>, entry: TableEntry): Promise<Rows> {
  const label = sourceLabel(entry);
  const table = await describeTable(await connected(), entry);
  if (!table) throw new Failure(`The table "${label}" was dropped before it could be read.`);

  async function* copy(columns: PostgresColumn[], format: 'csv' | 'binary'): AsyncIterable<RowBatch> {
    const select = `SELECT ${columns.map((column) => expression(column, format)).join(', ')} FROM ${qualified(entry)}`;
    try {
      yield* copyOut(await connected(), `COPY (${select}) TO STDOUT (FORMAT ${format})`);
    } catch (error) {
      throw explain(error, `Cannot read the table "${label}"`);
    }
  }

  async function* binary(columns: PostgresColumn[]): AsyncIterable<RowBatch> {
    let uncounted = BINARY_TRAILER_ROWS;
    for await (const { bytes, rows } of copy(columns, 'binary')) {
      yield { bytes, rows: rows - uncounted };
      uncounted = 0;
    }
  }

  const rowsWith = ({ columns, key }: ExistingTable<PostgresColumn>): Rows => ({
    label,
    columns: columns.map(toColumn),
    key,
    estimatedCount: table.estimatedCount,
    read: () => copy(columns, 'csv'),
    shortcuts: { postgresBinary: () => binary(columns) },
    pick: (names) => rowsWith(pickColumns({ columns, key }, names)),
  });
  return rowsWith(table);
}
