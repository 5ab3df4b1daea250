import * as z from 'zod';
import { defineConnector } from '../database.ts';

export const duckdbConnector = defineConnector({
  name: 'duckdb',
  summary: 'A DuckDB file.',
  schemes: ['duckdb'],
  capabilities: ['tables', 'sql'],
  options: z.lazy(() => z.strictObject({})),
  example: 'duckdb:warehouse.duckdb',
  open: async (opening) => (await import('./database.ts')).openDuckdb(opening),
});
