import * as z from 'zod';
import { defineConnector } from '../database.ts';
import { fileOptions } from './options.ts';

export const fileConnector = defineConnector({
  name: 'file',
  summary: 'A folder whose CSV, TSV, JSON, JSON Lines, Parquet and XLSX files are tables; one such file; or a pattern.',
  schemes: ['file'],
  capabilities: ['tables', 'mail'],
  options: z.lazy(() => fileOptions),
  optionsInUrl: true,
  example: 'file:data/',
  open: async (opening) => (await import('./database.ts')).openFiles(opening),
});
