import * as z from 'zod';
import { defineConnector } from '../database.ts';

const options = z.strictObject({
  format: z
    .enum(['csv', 'tsv', 'jsonl', 'parquet'])
    .optional()
    .meta({ description: 'The format of the files that a load creates. Default csv.' }),
});

export const fileConnector = defineConnector({
  name: 'file',
  summary: 'A folder whose CSV, TSV, JSON Lines and Parquet files are tables, or one such file.',
  schemes: ['file'],
  capabilities: ['tables'],
  options,
  example: 'file:data/',
});
