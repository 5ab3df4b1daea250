import { DatabaseError, type FieldDef, Query, type QueryResult } from 'pg';
import { Failure } from '../../common/failure.ts';
import { Channel } from '../channel.ts';
import type { Cell, ResultBatch, ResultReceiver } from '../database.ts';
import type { PostgresSession } from './session.ts';
import { logicalType } from './types.ts';

const BATCH_ROWS = 1000;
const MONEY = 790;
const COPIES_THROUGH_CLIENT = /^COPY\b.*\b(FROM|TO)\s+STD(IN|OUT)\b/is;
const CHANGING = /^(INSERT|UPDATE|DELETE|MERGE)$/;

function toBatch(fields: FieldDef[], rows: (string | null)[][]): ResultBatch {
  const kinds = fields.map(({ dataTypeID: oid }) => (oid === MONEY ? undefined : logicalType(oid, -1)?.kind));
  const toCell = (text: string | null, index: number): Cell =>
    text === null ? null : { kind: kinds[index] ?? 'text', text };
  const types = fields.map(
    ({ dataTypeID, dataTypeModifier }, index) =>
      (kinds[index] && logicalType(dataTypeID, dataTypeModifier)) || { kind: 'text' as const },
  );
  return { names: fields.map(({ name }) => name), types, rows: rows.map((row) => row.map(toCell)) };
}

/** Runs a user's statement. The socket is paused while the receiver is behind. */
export async function executePostgres(
  session: PostgresSession,
  text: string,
  receive?: ResultReceiver,
): Promise<number> {
  if (COPIES_THROUGH_CLIENT.test(text)) {
    throw new Failure('COPY cannot read or write a stream here.', 'Use a replicate task, or millrace copy.');
  }
  const socket = session.client.connection.stream;
  const batches = new Channel<ResultBatch>(() => socket.resume());
  let rows: (string | null)[][] = [];
  let changed = 0;

  // The extended protocol takes one statement at a time, so nothing can ride along with it.
  const query = new Query({ text, rowMode: 'array', queryMode: 'extended' } as never);
  query.on('row', (row, result) => {
    if (!receive || rows.push(row) < BATCH_ROWS) return;
    batches.push(toBatch(result?.fields ?? [], rows));
    rows = [];
    socket.pause();
  });
  const run = () =>
    new Promise<QueryResult>((resolve, reject) => {
      session.client.query(query.on('end', resolve as () => void).on('error', reject));
    });
  session.interruptibly(run).then(
    ({ command, rowCount, fields }) => {
      // CREATE TABLE AS reports itself as a SELECT that has no columns.
      if (CHANGING.test(command) || (command === 'SELECT' && fields.length === 0)) changed = rowCount ?? 0;
      if (fields.length > 0) batches.push(toBatch(fields, rows));
      batches.end();
    },
    (error: unknown) => batches.end(error),
  );

  try {
    for await (const batch of batches) await receive?.(batch);
    return changed;
  } catch (error) {
    // If it was the receiver that failed, the server is still sending.
    if (!(error instanceof DatabaseError)) socket.destroy();
    throw error;
  } finally {
    socket.resume();
  }
}
