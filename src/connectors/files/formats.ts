// Every kind of file that can be a table.
import { createWriteStream } from 'node:fs';
import { basename, extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { WorkContext } from '../connector.ts';
import type { Rows } from '../database.ts';
import type { TextFormat } from '../formats/format.ts';
import { parquetRows, writeParquet } from '../formats/parquet/parquet.ts';
import type { RowBatch } from '../types.ts';
import { textFormats } from './text-formats.ts';

export interface FileFormat {
  /** Whether a file remembers its key. */
  keepsKeys?: boolean;
  /** With `exact`, no value is respelt and no row is passed over, as befits a file that will be rewritten. */
  rows(path: string, label: string, exact?: boolean): Promise<Rows>;
  /** Gives the number of rows. */
  write(path: string, rows: Rows): Promise<number>;
}

function textFile(format: TextFormat, extension: string, written: object, { signal }: WorkContext): FileFormat {
  const options = format.options.parse(written);
  return {
    async rows(path, label, exact) {
      const file = await format.inspect(path, exact ? format.options.parse({ ...written, exact }) : options, signal);
      return {
        label,
        columns: file.columns,
        key: [],
        estimatedCount: file.rows,
        read: () => file.read(),
        locate: async (row) => `line ${await file.lineOf(row)} of ${basename(path)}`,
      };
    },
    async write(path, rows) {
      let count = 0;
      async function* counted(): AsyncIterable<RowBatch> {
        for await (const batch of rows.read()) {
          count += batch.rows;
          yield batch;
        }
      }
      await pipeline(format.encode(rows.columns, counted(), options, extension), createWriteStream(path));
      return count;
    },
  };
}

const PARQUET = '.parquet';

export const tableExtensions = (): string[] => [...textFormats.flatMap(({ extensions }) => extensions), PARQUET];

export function isTableFile(path: string): boolean {
  return tableExtensions().includes(extname(path).toLowerCase());
}

/** `path` must be a table file. `options` are the connection's, as they were written. */
export function formatOf(path: string, options: object, context: WorkContext): FileFormat {
  const extension = extname(path).toLowerCase();
  const text = textFormats.find(({ extensions }) => extensions.includes(extension));
  if (text) return textFile(text, extension, options, context);
  return {
    keepsKeys: true,
    rows: (file, label) => parquetRows(file, label, context),
    write: (file, rows) => writeParquet(file, rows, context),
  };
}
