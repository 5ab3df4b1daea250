// A plug-in's connection as a database. Its rows go to a file first, so that types come from every row.
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { Failure, messageOf } from '../common/failure.ts';
import {
  type Database,
  type Load,
  type Opening,
  type Rows,
  type Since,
  type TableEntry,
  TypesRevised,
} from '../connectors/database.ts';
import { spooledTable } from '../connectors/formats/jsonl/spooled.ts';
import { textOptions } from '../connectors/formats/options.ts';
import { decodeRows } from '../connectors/formats/wire.ts';
import { Scratch } from '../connectors/scratch.ts';
import { jsonOf } from '../tasks/returned-outputs.ts';
import type { ConnectorPlugin, Row, Table } from './plugin-types.ts';
import { rowOf } from './rows.ts';

const CHUNK_CHARACTERS = 256 * 1024;

function valueAsJson(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (value instanceof Uint8Array) return `"\\\\x${Buffer.from(value).toString('hex')}"`;
  return JSON.stringify(value ?? null, typeof value === 'string' ? undefined : jsonOf);
}

async function* jsonLines(rows: Iterable<object> | AsyncIterable<object>): AsyncGenerator<string> {
  let chunk = '';
  for await (const row of rows) {
    if (typeof row !== 'object' || row === null || Array.isArray(row) || row instanceof Map) {
      throw new Failure('A row is not an object.', 'Give each as {column: value}.');
    }
    chunk += `{${Object.entries(row).map(([name, value]) => `${JSON.stringify(name)}:${valueAsJson(value)}`)}}\n`;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}

export async function openPluginDatabase(
  plugin: ConnectorPlugin,
  { settings, options, context }: Opening,
): Promise<Database> {
  const { root, signal, log } = context;
  async function called<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      signal.throwIfAborted();
      throw new Failure(`The connection "${settings.name}" failed: ${messageOf(error)}`);
    }
  }
  const opened = await called(() => plugin.open(settings.url, options, { root, signal, log }));
  const scratch = new Scratch();
  const tables = async (): Promise<Table[]> =>
    (await called(() => opened.tables())).map((table) => (typeof table === 'string' ? { name: table } : table));

  async function rowsOf({ name }: TableEntry, since?: Since): Promise<Rows> {
    const { key = [], types } = (await tables()).find((table) => table.name === name) ?? {};
    const declared = z.object(textOptions).safeParse({ types }).data;
    if (!declared)
      throw new Failure(`The types of "${name}" cannot be read.`, 'Write them as integer, date or decimal(10,2).');
    const path = scratch.newPath();
    await called(async () => pipeline(jsonLines(await opened.read(name, since)), createWriteStream(path), { signal }));
    return spooledTable(name, path, { ...declared, key }, signal);
  }

  async function load({ table, rows, mode: asked, declaredKey }: Load): Promise<number> {
    const key = declaredKey ?? rows.key;
    const mode = asked === 'merge' ? (key.length > 0 ? 'upsert' : 'replace') : asked;
    if (!opened.write) throw new Failure(`The connection "${settings.name}" can only be read.`, 'Load into another.');
    if (mode !== 'replace' && mode !== 'insert' && mode !== 'upsert') {
      throw new Failure(
        `The connection "${settings.name}" can only replace, insert or upsert rows.`,
        'Use the mode "full".',
      );
    }
    // A load finds its position in the rows that are there. If it could not see them, each run would add them again.
    if (mode === 'insert' && !(await tables()).some(({ name }) => name === table.name)) {
      throw new Failure(
        `The connection "${settings.name}" has no table "${table.name}" to add rows to.`,
        'Create it, or replace its rows.',
      );
    }
    const names = rows.columns.map(({ name }) => name);
    let [count, isWhole] = [0, false];
    async function* plainRows(): AsyncGenerator<Row> {
      for await (const batch of rows.read()) {
        signal.throwIfAborted();
        count += batch.rows;
        for (const values of decodeRows(batch)) {
          yield rowOf(
            names,
            values.map((text, at) => (text === null ? null : { kind: rows.columns[at]?.type.kind ?? 'text', text })),
          );
        }
      }
      isWhole = true;
    }
    await opened.write(table.name, { mode, key, rows: plainRows() }).catch((error: unknown) => {
      // A source that revises its types is read again, so its error must arrive as it is.
      if (error instanceof TypesRevised) throw error;
      return called(() => Promise.reject(error));
    });
    if (isWhole) return count;
    throw new Failure(
      `The connection "${settings.name}" did not take all the rows of "${table.name}".`,
      'Mend its "write".',
    );
  }

  return {
    hasSchemas: false,
    ignoresCase: false,
    listTables: async () => (await tables()).map(({ name, cursor }) => ({ name, cursor, inDefaultSchema: true })),
    rowsOf,
    transaction: (work) => work({ load, check: async () => {} }),
    async close() {
      scratch.remove();
      await called(() => opened.close?.());
    },
  };
}
