import { type FileHandle, open } from 'node:fs/promises';
import { Failure } from '../../common/failure.ts';
import { Channel } from '../channel.ts';
import { pickColumns, type Rows, TypesRevised } from '../database.ts';
import { Scratch } from '../scratch.ts';
import type { RowBatch } from '../types.ts';
import type { SqliteChild } from './child.ts';
import type { DumpColumn, Dumped, DumpRequest } from './dump.ts';
import { sqliteClauses } from './selection.ts';

/** The real types of columns that disobeyed their declared ones, by table and column. */
export type Revisions = Map<string, DumpColumn>;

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
      if (bytesRead < size) throw new Failure(`The temporary file ${path} was cut short while it was in use.`);
      yield { bytes: buffer, rows } satisfies RowBatch;
    }
  } finally {
    if (running) await child.end();
    await file?.close();
    scratch.remove();
  }
}

export async function sqliteRows(child: () => SqliteChild, table: string, revisions: Revisions): Promise<Rows> {
  const described = await child().call('describe', table);
  if (!described) throw new Failure(`The table "${table}" was dropped before it could be read.`);
  const all = described.columns.map(
    ({ name, type, nullable }) => revisions.get(revisionKey(table, name)) ?? { name, type, nullable },
  );
  const rowsWith = ({ columns, key }: { columns: DumpColumn[]; key: string[] }, clauses: string): Rows => ({
    label: table,
    columns,
    key,
    read: () => dump(child(), { table, columns, clauses }, revisions),
    pick: (names) => rowsWith(pickColumns({ columns, key }, names), clauses),
    select: (selection) => rowsWith({ columns, key }, sqliteClauses(selection, all)),
  });
  return rowsWith({ key: described.key, columns: all }, '');
}
