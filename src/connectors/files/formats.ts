// Every kind of file that can be a table.
import { createWriteStream, statSync } from 'node:fs';
import { basename, extname, parse } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Failure } from '../../common/failure.ts';
import type { WorkContext } from '../connector.ts';
import type { Rows } from '../database.ts';
import { type Codec, unwrapName } from '../formats/compression/codecs.ts';
import type { InspectedFile, TextFormat } from '../formats/format.ts';
import { parquetRows, writeParquet } from '../formats/parquet/parquet.ts';
import { xlsxOptions } from '../formats/xlsx/options.ts';
import { type Scratch, withScratch } from '../scratch.ts';
import type { RowBatch } from '../types.ts';
import { pathNamed, zipFolder } from './folder.ts';
import { textFormats } from './text-formats.ts';

export type FileRows = Rows & Pick<InspectedFile, 'delimiter'>;

export interface FileFormat {
  /** Whether a file remembers its key. */
  keepsKeys?: boolean;
  /** With `exact`, no value is respelt and no row is passed over, as befits a file that will be rewritten. */
  rows(path: string, label: string, exact?: boolean): Promise<FileRows>;
  /** Present for JSON: its exact rows, with these columns as JSON although they may hold only strings or numbers. */
  rowsWithJson?(path: string, label: string, columns: string[]): Promise<Rows>;
  /** Gives the number of rows. `earlier` are those of the file that it continues, whose delimiter it keeps. */
  write(path: string, rows: Rows, earlier?: FileRows): Promise<number>;
  /** The names of the tables that one file holds. */
  sheets?(path: string): Promise<string[]>;
  /** Fails for a file that holds more than the table that would take its place. */
  refuseToReplace?(path: string): Promise<void>;
}

/** A connection's options, as they were written. */
type Written = Record<string, unknown>;

const [PARQUET, XLSX] = ['.parquet', '.xlsx'];
const COMPRESSIONS = new Map<unknown, string>(Object.entries({ gzip: '.gz', brotli: '.br', zip: '.zip' }));

const tableExtensions = (): string[] => [...textFormats.flatMap(({ extensions }) => extensions), PARQUET, XLSX];
const extensionOf = (path: string): string => extname(unwrapName(path).inner).toLowerCase();

export const isTableFile = (path: string): boolean => tableExtensions().includes(extensionOf(path));

/** A zip file whose name does not say what it holds. */
export const isArchive = (path: string): boolean => /\.zip$/i.test(path) && !isTableFile(path);

export const tableNameOf = (path: string): string => parse(isArchive(path) ? path : unwrapName(path).inner).name;

export function newFileName(table: string, { format = 'csv', compression }: Written): string {
  return `${table}.${format}${COMPRESSIONS.get(compression) ?? ''}`;
}

function inspectedRows(
  file: InspectedFile,
  label: string,
  place: (line: number) => string,
  { log }: WorkContext,
): FileRows {
  for (const note of file.notes ?? []) log(note);
  return {
    label,
    columns: file.columns,
    key: [],
    estimatedCount: file.rows,
    respelt: file.respelt,
    delimiter: file.delimiter,
    read: () => file.read(),
    locate: async (row) => place(await file.lineOf(row)),
  };
}

function textFile(format: TextFormat, extension: string, written: object, context: WorkContext): FileFormat {
  const options = format.options.parse(written);
  function rowsWithJson(path: string, label: string, columns: string[]): Promise<Rows> {
    const types = Object.fromEntries(columns.map((name) => [name, 'json']));
    return textFile(format, extension, { ...written, types }, context).rows(path, label, true);
  }
  return {
    rowsWithJson: format.name.startsWith('JSON') ? rowsWithJson : undefined,
    async rows(path, label, exact) {
      const file = await format.inspect(
        path,
        exact ? format.options.parse({ ...written, exact }) : options,
        context.signal,
      );
      return inspectedRows(file, label, (line) => `line ${line} of ${basename(path)}`, context);
    },
    async write(path, rows, earlier) {
      const kept = earlier?.delimiter ? { ...(options as object), delimiter: earlier.delimiter } : options;
      let count = 0;
      async function* counted(): AsyncIterable<RowBatch> {
        for await (const batch of rows.read()) {
          count += batch.rows;
          yield batch;
        }
      }
      await pipeline(format.encode(rows.columns, counted(), kept, extension), createWriteStream(path));
      return count;
    },
  };
}

function workbookFile(name: string, written: object, context: WorkContext, scratch: Scratch): FileFormat {
  const options = xlsxOptions.parse(written);
  async function sheets(path: string): Promise<string[]> {
    const { Workbook } = await import('../formats/xlsx/workbook.ts');
    return (await Workbook.open(path, name, context.signal)).sheets.map((sheet) => sheet.name);
  }
  return {
    sheets,
    async rows(path, label, exact) {
      const { inspectSheet } = await import('../formats/xlsx/read.ts');
      const file = await inspectSheet(
        { path, name },
        { ...options, exact: exact ?? options.exact },
        scratch.newPath(),
        context.signal,
      );
      return inspectedRows(file, label, (row) => `row ${row} of ${name}`, context);
    },
    async write(path, rows) {
      const { writeWorkbook } = await import('../formats/xlsx/write.ts');
      return writeWorkbook(path, rows, options.sheet ?? tableNameOf(name), options.header ?? true);
    },
    async refuseToReplace(path) {
      const present = statSync(path).size > 0 ? await sheets(path) : [];
      const isOther = (sheet: string) => sheet.toLowerCase() !== (options.sheet ?? present[0])?.toLowerCase();
      const other = present.find(isOther);
      if (other === undefined) return;
      throw new Failure(`Writing ${name} anew would lose its sheet "${other}".`, 'Write to a workbook of its own.');
    },
  };
}

function compressedFile(
  name: string,
  codec: Codec,
  inner: FileFormat,
  context: WorkContext,
  scratch: Scratch,
): FileFormat {
  const innerName = unwrapName(name).inner;
  return {
    keepsKeys: inner.keepsKeys,
    async rows(path, label, exact) {
      const unpacked = pathNamed(innerName, scratch);
      await codec.unpack(path, unpacked, name, context.signal);
      if (statSync(unpacked).size > 0 || !exact) return inner.rows(unpacked, label, exact);
      return { label, columns: [], key: [], estimatedCount: 0, async *read() {} };
    },
    write: (path, rows, earlier) =>
      withScratch(async (own) => {
        const unpacked = own.newPath();
        const count = await inner.write(unpacked, rows, earlier);
        await codec.pack(unpacked, path, innerName, context.signal);
        return count;
      }),
  };
}

function archivedFile(name: string, options: Written, context: WorkContext, scratch: Scratch): FileFormat {
  return {
    async rows(path, label) {
      const archive = await zipFolder(path, scratch, context.signal);
      const [only, ...others] = (await archive.list()).filter(isTableFile);
      if (only && others.length === 0)
        return formatOf(only, options, context, scratch).rows(await archive.fetch(only), label);
      throw new Failure(
        `${name} holds ${only ? 'several tables' : 'no table'}.`,
        'Make it the URL, to read it as a folder.',
      );
    },
    write: () =>
      Promise.reject(new Failure(`The name ${name} does not say what it should hold.`, 'End it in .csv.zip, say.')),
  };
}

/** Tables when they are named, as Excel's "Text" files are, though not when they merely lie in a folder. */
const DELIMITED_TEXT = /\.(txt|dat|psv|tab)$/i;

/** A file is of the kind that its name says, or else `format`. What is read from it lasts as long as `scratch`. */
export function formatOf(path: string, options: Written, context: WorkContext, scratch: Scratch): FileFormat {
  const name = basename(path);
  const { inner, codec } = unwrapName(name);
  if (isArchive(name)) return archivedFile(name, options, context, scratch);
  if (codec) return compressedFile(name, codec, formatOf(inner, options, context, scratch), context, scratch);
  const extension = isTableFile(name)
    ? extensionOf(name)
    : `.${options.format ?? (DELIMITED_TEXT.test(name) ? 'csv' : '')}`;
  const text = textFormats.find(({ extensions }) => extensions.includes(extension));
  if (text) return textFile(text, extension, options, context);
  if (extension === XLSX) return workbookFile(name, options, context, scratch);
  if (extension !== PARQUET) {
    throw new Failure(
      `${path} is not a kind of file that holds a table.`,
      `These are: ${tableExtensions().join(', ')}, also packed as .gz, .br or .zip. If it is one of them, set "format".`,
    );
  }
  return {
    keepsKeys: true,
    rows: (file, label) => parquetRows(file, label, context),
    write: (file, rows) => writeParquet(file, rows, context),
  };
}
