import * as z from 'zod';
import { defineConnector } from '../database.ts';
import { serverOptions } from '../servers/options.ts';

export const mssqlConnector = defineConnector({
  name: 'mssql',
  summary: 'A SQL Server database. It needs the package `tedious`.',
  schemes: ['mssql', 'sqlserver'],
  capabilities: ['tables', 'sql'],
  options: z.lazy(() => serverOptions),
  example: 'mssql://user:{secret:MSSQL_PASSWORD}@localhost:1433/shop',
  open: async (opening) => (await import('./session.ts')).openMssql(opening),
});
