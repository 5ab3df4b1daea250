// Reads one table in key ranges, on several sessions that share a snapshot.
import { quoteName } from '../../language/sql/token.ts';
import { quoteText } from '../loading/sql-text.ts';
import type { RowBatch } from '../types.ts';
import { copyOut } from './copy-out.ts';
import type { PostgresSession } from './session.ts';

export interface RangedRead {
  table: string;
  key: string;
  estimatedCount: number;
  count: number;
  format: 'csv' | 'binary';
  statement(where: string): string;
  openSession(): Promise<PostgresSession>;
}

const SAMPLE_ROWS = 10_000;
const BINARY_HEADER = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');
const BINARY_TRAILER = Buffer.from([0xff, 0xff]);

/** As many sessions as the server allows at once. One that queued for the table's lock could wait for the first. */
async function joinSnapshot(read: RangedRead, sessions: PostgresSession[]): Promise<void> {
  const [first] = sessions as [PostgresSession];
  const lock = `LOCK ${read.table} IN ACCESS SHARE MODE`;
  await first.run(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${lock}`);
  const [exported] = await first.select<{ name: string }>('SELECT pg_export_snapshot() AS name');
  const join = async () => {
    const session = await read.openSession();
    await session.enterSnapshot(exported?.name ?? '', `${lock} NOWAIT`).then(
      () => sessions.push(session),
      () => session.close(),
    );
  };
  await Promise.allSettled(Array.from({ length: read.count - 1 }, join));
}

async function rangesOf(session: PostgresSession, read: RangedRead, count: number): Promise<string[]> {
  const key = quoteName(read.key);
  const shares = Array.from({ length: count - 1 }, (_, index) => (index + 1) / count);
  const found = await session.select<{ bound: string }>(`
    SELECT unnest(percentile_disc('{${shares}}'::float8[]) WITHIN GROUP (ORDER BY ${key}))::text AS bound
    FROM ${read.table} TABLESAMPLE SYSTEM (${Math.min(100, (100 * SAMPLE_ROWS) / read.estimatedCount)})`);
  const bounds = found.map(({ bound }) => quoteText(bound));
  return [...bounds, undefined].map((upper, index) => {
    const lower = bounds[index - 1];
    return ` WHERE ${lower ? `${key} >= ${lower}` : 'true'} AND ${upper ? `${key} < ${upper}` : 'true'}`;
  });
}

/** Only the rows of a binary copy, so that several can be mixed. */
async function* withoutFrame(batches: AsyncIterable<RowBatch>): AsyncIterable<RowBatch> {
  let held: RowBatch | undefined;
  for await (const { bytes, rows } of batches) {
    if (held) yield held;
    held = { bytes: held ? bytes : bytes.subarray(BINARY_HEADER.length), rows };
  }
  if (held) yield { bytes: held.bytes.subarray(0, -BINARY_TRAILER.length), rows: held.rows - 1 };
}

/** The parts take turns, while each fills its own buffer. */
async function* interleaved(parts: AsyncIterable<RowBatch>[]): AsyncIterable<RowBatch> {
  const live = new Set(parts.map((part) => part[Symbol.asyncIterator]()));
  try {
    while (live.size > 0) {
      for (const part of live) {
        const { done, value } = await part.next();
        if (done) live.delete(part);
        else yield value;
      }
    }
  } finally {
    for (const part of live) await part.return?.();
  }
}

/** Gives what one COPY of the whole table would, in another order. */
export async function* readRanges(read: RangedRead): AsyncIterable<RowBatch> {
  const first = await read.openSession();
  const sessions = [first];
  try {
    await joinSnapshot(read, sessions);
    const ranges = await rangesOf(first, read, sessions.length);
    const parts = ranges.map((where, index) => copyOut(sessions[index] as PostgresSession, read.statement(where)));
    if (read.format === 'csv') return yield* interleaved(parts);
    yield { bytes: BINARY_HEADER, rows: 0 };
    yield* interleaved(parts.map(withoutFrame));
    yield { bytes: BINARY_TRAILER, rows: 1 };
  } finally {
    await Promise.all(sessions.map((session) => session.close()));
  }
}
