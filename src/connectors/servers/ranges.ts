// Reads one table in ranges of a key that is a number, on several sessions that share a snapshot.
import { evenBounds, interleaved, openUpTo, rangeCondition, rangesBetween } from '../key-ranges.ts';
import type { RowBatch } from '../types.ts';
import type { ServerColumn, ServerSession } from './session.ts';

interface RangedTable {
  session(): Promise<ServerSession>;
  openReader(): Promise<ServerSession>;
  /** Both are quoted. */
  table: string;
  key: string;
}

/** MySQL's BIT and YEAR are read as integers, and are not compared as such. */
export const isPlainNumber = ({ type: { kind }, typeName }: ServerColumn): boolean =>
  (kind === 'integer' || kind === 'decimal') && !/^(bit|year)/i.test(typeName);

export async function boundsOf({ session, table, key }: RangedTable, count: number): Promise<string[]> {
  // Asked apart, each is one step into the index.
  const end = async (which: string) =>
    (await (await session()).select(`SELECT ${which}(${key}) FROM ${table}`))[0]?.[0];
  return evenBounds(await end('MIN'), await end('MAX'), count);
}

/** Where no snapshot can be shared, one session reads it all. */
export async function* readRanges(
  { session, openReader, table, key }: RangedTable,
  bounds: string[],
  read: (reader: ServerSession, from: string) => AsyncIterable<RowBatch>,
): AsyncIterable<RowBatch> {
  const readers = await openUpTo(bounds.length + 1, openReader);
  try {
    const asOf = readers.length > 1 ? await (await session()).shareSnapshot(table, readers) : undefined;
    if (asOf === undefined) return yield* read(await session(), `${table} t`);
    const literal = (bound: string) => String(BigInt(bound));
    yield* interleaved(
      rangesBetween(bounds.slice(0, readers.length - 1)).map((range, index) =>
        read(readers[index] as ServerSession, `${table}${asOf} t WHERE ${rangeCondition(key, range, literal)}`),
      ),
    );
  } finally {
    await Promise.all(readers.map((reader) => reader.close()));
  }
}
