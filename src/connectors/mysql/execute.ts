// Runs a user's statement.
import type { FieldPacket } from 'mysql2';
import type { Cell, ResultBatch, ResultReceiver } from '../database.ts';
import type { LogicalType } from '../types.ts';
import type { MysqlConnection } from './connection.ts';
import { type RowScanner, streamResult } from './results.ts';

const BATCH_ROWS = 1000;
const BINARY_CHARSET = 63;
const BIT = 16;
const CHANGING = /^(INSERT|UPDATE|DELETE|REPLACE|LOAD|WITH|CREATE\s+(OR\s+REPLACE\s+)?(TEMPORARY\s+)?TABLE)\b/i;

/** By the protocol's numbers for types. */
const KINDS: [LogicalType['kind'], number[]][] = [
  ['integer', [1, 2, 3, 8, 9, 13, BIT]],
  ['decimal', [0, 246]],
  ['float', [4, 5]],
  ['timestamp', [7, 12]],
  ['date', [10, 14]],
  ['time', [11]],
  ['json', [245]],
];

function cellReader({ columnType = -1, characterSet }: FieldPacket): (row: RowScanner) => Cell {
  const kind = KINDS.find(([, types]) => types.includes(columnType))?.[0];
  if (columnType === BIT) return (row) => ({ kind: 'integer', text: String(BigInt(`0x0${row.text('hex')}`)) });
  // ZEROFILL pads a number.
  if (kind === 'integer' || kind === 'decimal') return (row) => ({ kind, text: row.text().replace(/^0+(?=\d)/, '') });
  if (!kind && characterSet === BINARY_CHARSET) return (row) => ({ kind: 'binary', text: `\\x${row.text('hex')}` });
  return (row) => ({ kind: kind ?? 'text', text: row.text() });
}

export async function executeMysql(connection: MysqlConnection, statement: string, receive?: ResultReceiver) {
  let changed = 0;
  let batch: ResultBatch = { names: [], rows: [] };
  let readers: ((row: RowScanner) => Cell)[] = [];
  let results = 0;
  const batches = streamResult<ResultBatch>(connection, statement, {
    begin(fields) {
      // A procedure may give several results, of which the first is the statement's.
      if (++results > 1) return;
      batch = { names: fields.map(({ name }) => name), rows: [] };
      readers = fields.map(cellReader);
    },
    add: (row) =>
      !!receive &&
      results === 1 &&
      batch.rows.push(readers.map((read) => (row.next() ? read(row) : null))) >= BATCH_ROWS,
    take: () => (results === 1 ? { names: batch.names, rows: batch.rows.splice(0) } : undefined),
    changed({ affectedRows }) {
      if (CHANGING.test(statement)) changed = affectedRows;
    },
  });
  for await (const one of batches) await receive?.(one);
  return changed;
}
