// Loads a test's rows into its connections, and reads back what a run has left there.

import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { withDatabase } from '../connectors/connect.ts';
import { loadTable, newTableName, type ResultBatch, type ResultReceiver, type Rows } from '../connectors/database.ts';
import { decodeRows } from '../connectors/formats/wire.ts';
import { withSettledTypes } from '../replicate/load-table.ts';
import { runQuery } from '../replicate/query.ts';
import { SourceTables } from '../replicate/source-tables.ts';
import type { Table } from './expect/fields.ts';
import { writeFiles } from './files.ts';
import type { GivenRows } from './schema.ts';
import type { Stage } from './stage.ts';

/** The rows as a file, which is then read as any other is. */
export function rowsFile(stage: Stage, { rows, from = '' }: GivenRows): string {
  const path = join(stage.newPath(), rows?.name ?? basename(from));
  mkdirSync(dirname(path), { recursive: true });
  if (rows) writeFileSync(path, rows.content);
  else writeFiles(stage, { [path]: { from } });
  return path;
}

export async function runSql(stage: Stage, connection: string, sql: string): Promise<void> {
  await runQuery(stage.connection(connection), sql, () => undefined, stage.context);
}

function withRowsOf<Result>(
  stage: Stage,
  path: string,
  label: string,
  work: (rows: Rows) => Promise<Result>,
  asText?: string[],
): Promise<Result> {
  const file = { name: `the rows for "${label}"`, url: `file:${path}`, options: {} };
  return withDatabase(file, 'read', stage.context, async (source) => {
    const tables = await SourceTables.of(source, file.name);
    return work(await tables.rowsOf({ ...(tables.matching()[0] ?? tables.get(label)), asText }));
  });
}

export const readFileRows = (stage: Stage, path: string): Promise<ResultBatch> =>
  withRowsOf(stage, path, basename(path), cellsOf);

/** Where the rows that were found have text, these keep their spelling. */
export async function readExpected(stage: Stage, given: GivenRows, { names, rows }: ResultBatch): Promise<Table> {
  const texts = names.filter((_, at) => rows.some((row) => row[at]?.kind === 'text')).map((name) => name.toLowerCase());
  const read = await withRowsOf(stage, rowsFile(stage, given), 'expect', cellsOf, texts);
  // A separator at the end of each line makes a column with no name and no values.
  const isSpare = (name: string, at: number) => name === `column${at + 1}` && read.rows.every((row) => !row[at]);
  const places = read.names.flatMap((name, at) => (isSpare(name, at) && !names.includes(name) ? [] : at));
  return {
    columns: places.map((at) => read.names[at] as string),
    rows: read.rows.map((row) => places.map((at) => row[at]?.text ?? null)),
  };
}

export function loadRows(stage: Stage, connection: string, written: string, given: GivenRows): Promise<number> {
  const { context } = stage;
  return withRowsOf(stage, rowsFile(stage, given), written, (rows) => {
    return withDatabase(stage.connection(connection), 'write', context, (database) => {
      const table = newTableName(database, written);
      return loadTable(database, { table, rows: { ...rows, label: written }, mode: 'replace', declaredKey: given.key });
    });
  });
}

export async function gathered(read: (receive: ResultReceiver) => Promise<unknown>): Promise<ResultBatch> {
  const all: ResultBatch = { names: [], rows: [] };
  await read(({ names, rows }) => {
    all.names = names;
    for (const row of rows) all.rows.push(row);
  });
  return all;
}

async function cellsOf(source: Rows): Promise<ResultBatch> {
  const { columns } = source;
  const found: ResultBatch = { names: columns.map(({ name }) => name), rows: [] };
  for await (const batch of source.read()) {
    for (const row of decodeRows(batch)) {
      found.rows.push(row.map((text, at) => (text === null ? null : { kind: columns[at]?.type.kind ?? 'text', text })));
    }
  }
  return found;
}

/** `table` may be a SELECT. */
export function readTable(stage: Stage, connection: string, table: string): Promise<ResultBatch> {
  const [settings, { context }] = [stage.connection(connection), stage];
  if (/^\s*(SELECT|WITH)\s/i.test(table)) return gathered((receive) => runQuery(settings, table, receive, context));
  return withDatabase(settings, 'read', context, async (database) => {
    const tables = await SourceTables.of(database, connection);
    return withSettledTypes(async () => cellsOf(await tables.rowsOf(tables.get(table))));
  });
}
