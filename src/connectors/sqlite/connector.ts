import * as z from 'zod';
import { defineConnector } from '../database.ts';

export const sqliteConnector = defineConnector({
  name: 'sqlite',
  summary: 'A SQLite file.',
  schemes: ['sqlite'],
  capabilities: ['tables', 'sql'],
  options: z.lazy(() => z.strictObject({})),
  example: 'sqlite:shop.db',
  open: async (opening) => (await import('./database.ts')).openSqlite(opening),
});
