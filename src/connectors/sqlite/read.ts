import { type FileHandle, open } from 'node:fs/promises';
import { Failure } from '../../common/failure.ts';
import { Channel } from '../channel.ts';
import { pickColumns, type Rows, TypesRevised } from '../database.ts';
import { evenBounds, type KeyRanges, rangeCondition, rangesBetween } from '../key-ranges.ts';
import { Scratch } from '../scratch.ts';
import type { RowBatch } from '../types.ts';
import type { SqliteChild } from './child.ts';
import type { DumpColumn, Dumped, DumpRequest } from './dump.ts';
import { hasSeveralKinds } from './kinds.ts';
import { cutShort } from './parcels.ts';
import { sqliteClauses } from './selection.ts';

/** The real types of columns that disobeyed their declared ones, by table and column. */
export type Revisions = Map<string, DumpColumn>;

type Dumper = (reader: SqliteChild, clauses: string) => AsyncGenerator<RowBatch, void>;

const revisionKey = (table: string, column: string): string => JSON.stringify([table, column]);

/** The child writes to a file at its own pace, so a slow consumer never keeps the database locked. */
async function* dump(child: SqliteChild, request: Omit<DumpRequest, 'path'>, revisions: Revisions) {
  const { table } = request;
  const scratch = new Scratch();
  const path = scratch.newPath();
  const ready = new Channel<Dumped>();
  let running = true;
  let file: FileHandle | undefined;
  child
    .call('dump', { ...request, path }, (dumped: Dumped) => ready.push(dumped))
    .finally(() => {
      running = false;
    })
    .then((revised) => {
      for (const column of revised ?? []) revisions.set(revisionKey(table, column.name), column);
      ready.end(revised && new TypesRevised(table));
    })
    .catch((error: unknown) => ready.end(error));
  try {
    for await (const { size, rows } of ready) {
      file ??= await open(path);
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size);
      if (bytesRead < size) throw cutShort(path);
      yield { bytes: buffer, rows } satisfies RowBatch;
    }
  } finally {
    if (running) await child.end();
    await file?.close();
    scratch.remove();
  }
}

/**
 * Each range is dumped by a process of its own, and they are given in their order. They are of one moment if nothing
 * was committed between the first one's start and the last one's. Otherwise the table is read whole.
 */
async function* dumpRanges(child: () => SqliteChild, another: () => SqliteChild, bounds: string[], read: Dumper) {
  const version = await child().call('dataVersion');
  const dumps = rangesBetween(bounds).map((range) => {
    const reader = another();
    return {
      reader,
      batches: read(reader, ` WHERE ${rangeCondition('_rowid_', range, (bound) => `${BigInt(bound)}`)}`),
    };
  });
  try {
    const firsts = await Promise.all(dumps.map(({ batches }) => batches.next()));
    if ((await child().call('dataVersion')) === version) {
      for (const [index, { batches }] of dumps.entries()) {
        if (firsts[index]?.value) yield firsts[index].value;
        yield* batches;
      }
      return;
    }
  } finally {
    await Promise.all(dumps.map(({ reader, batches }) => reader.end().then(() => batches.return())));
  }
  yield* read(child(), '');
}

export async function sqliteRows(
  child: () => SqliteChild,
  another: () => SqliteChild,
  table: string,
  revisions: Revisions,
): Promise<Rows> {
  const described = await child().call('describe', table);
  if (!described) throw new Failure(`The table "${table}" was dropped before it could be read.`);
  const all = described.columns.map(
    ({ name, type, nullable }) => revisions.get(revisionKey(table, name)) ?? { name, type, nullable },
  );
  const span = await child().call('rowidSpan', table);
  function rowsWith(
    { columns, key }: { columns: DumpColumn[]; key: string[] },
    clauses: string,
    bounds?: string[],
  ): Rows {
    function read(withKinds: boolean): AsyncIterable<RowBatch> {
      const dumper: Dumper = (reader, picked) =>
        dump(reader, { table, columns, clauses: picked, withKinds }, revisions);
      return bounds ? dumpRanges(child, another, bounds, dumper) : dumper(child(), clauses);
    }
    return {
      label: table,
      columns,
      key,
      estimatedCount: clauses ? undefined : span?.count,
      read: () => read(false),
      shortcuts: columns.some(hasSeveralKinds) ? { sqliteKinds: () => read(true) } : undefined,
      pick: (names) => rowsWith(pickColumns({ columns, key }, names), clauses, bounds),
      select: (selection) => rowsWith({ columns, key }, sqliteClauses(selection, all)),
    };
  }
  const whole = { key: described.key, columns: all };
  const ranges: KeyRanges | undefined = span && {
    bounds: async (count) => evenBounds(span.lowest, span.highest, count),
    all: (bounds) => rowsWith(whole, '', bounds),
  };
  return { ...rowsWith(whole, ''), ranges };
}
