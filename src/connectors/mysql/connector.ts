import * as z from 'zod';
import { defineConnector } from '../database.ts';
import { serverOptions } from '../servers/options.ts';

export const mysqlConnector = defineConnector({
  name: 'mysql',
  summary: 'A MySQL or MariaDB database.',
  schemes: ['mysql', 'mariadb'],
  capabilities: ['tables', 'sql'],
  options: z.lazy(() => serverOptions),
  example: 'mysql://user:{secret:MYSQL_PASSWORD}@localhost:3306/shop',
  open: async (opening) => (await import('./session.ts')).openMysql(opening),
});
