import * as z from 'zod';
import { defineConnector } from '../database.ts';
import { csvOptions } from '../formats/csv/options.ts';

const options = z.strictObject({
  ...csvOptions.shape,
  format: z
    .enum(['csv', 'tsv', 'jsonl', 'parquet'])
    .optional()
    .meta({ description: 'The format of the files that a load creates. Default csv.' }),
});

export type FileOptions = z.output<typeof options>;

export const fileConnector = defineConnector({
  name: 'file',
  summary: 'A folder whose CSV, TSV, JSON Lines and Parquet files are tables, or one such file.',
  schemes: ['file'],
  capabilities: ['tables', 'mail'],
  options,
  example: 'file:data/',
  open: async (opening) => (await import('./database.ts')).openFiles(opening),
});
