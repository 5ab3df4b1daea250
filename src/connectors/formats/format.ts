import type * as z from 'zod';
import type { Column, RowBatch } from '../types.ts';

/** A file whose every row has been looked at. */
export interface InspectedFile {
  columns: Column[];
  rows: number;
  /** The columns whose values are not given as they were written, such as 31/01/2024 or TRUE. */
  respelt?: string[];
  /** The byte between its fields, if it is delimited text with several. */
  delimiter?: number;
  /** Sentences for the log that account for rows which are not data, such as titles and empty rows. */
  notes?: string[];
  /** The rows as wire CSV, in file order. Fails if the file has changed since it was inspected. */
  read(): AsyncIterable<RowBatch>;
  /** Where a row, counted from 1, starts in the file. For messages, so it may read the file again. */
  lineOf(row: number): Promise<number>;
}

/** A text file format, translated to and from wire CSV. */
export interface TextFormat<Options = unknown> {
  name: string;
  /** With the dot, in lower case. */
  extensions: string[];
  /** The keys of a `file:` connection that it reads. Other keys are ignored. */
  options: z.ZodType<Options>;
  inspect(path: string, options: Options, signal: AbortSignal): Promise<InspectedFile>;
  /** The bytes of a whole file that holds these rows. `extension` is the one that the file will have. */
  encode(
    columns: Column[],
    batches: AsyncIterable<RowBatch>,
    options: Options,
    extension: string,
  ): AsyncIterable<Buffer>;
}
