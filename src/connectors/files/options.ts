import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { jsonOptions } from '../formats/json/format.ts';
import { xlsxOptions } from '../formats/xlsx/options.ts';

const tableOptions = {
  ...xlsxOptions.shape,
  ...jsonOptions.shape,
  format: z.enum(['csv', 'tsv', 'json', 'jsonl', 'parquet', 'xlsx']).optional().meta({
    description: 'The format of the files that a load creates (default csv), and of one whose name does not say.',
  }),
  filename_column: text.optional().meta({ description: "Adds a column of this name, with each row's file." }),
};

/** What every connection to files takes, wherever they are. */
export const fileOptions = z.strictObject({
  ...tableOptions,
  compression: z
    .enum(['gzip', 'brotli', 'zip'])
    .optional()
    .meta({ description: 'Packs the files that a load creates.' }),
  tables: z
    .record(z.string(), z.union([z.string(), z.strictObject({ files: z.string(), ...tableOptions })]))
    .optional()
    .meta({ description: 'Tables by name, each a file pattern, or {files: pattern} with options of its own.' }),
});

export type FileOptions = z.output<typeof fileOptions>;
