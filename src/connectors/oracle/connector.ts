import * as z from 'zod';
import { defineConnector } from '../database.ts';
import { serverOptions } from '../servers/options.ts';

export const oracleConnector = defineConnector({
  name: 'oracle',
  summary: 'An Oracle database. It needs the package `oracledb`.',
  schemes: ['oracle'],
  capabilities: ['tables', 'sql'],
  options: z.lazy(() => serverOptions),
  example: 'oracle://user:{secret:ORACLE_PASSWORD}@localhost:1521/FREEPDB1',
  open: async (opening) => (await import('./session.ts')).openOracle(opening),
});
