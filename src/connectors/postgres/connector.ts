import * as z from 'zod';
import { duration } from '../../definition/fields.ts';
import { defineConnector } from '../database.ts';

const options = z.lazy(() =>
  z.strictObject({
    connect_timeout: duration
      .optional()
      .meta({ description: 'How long to wait for the server to answer. Default 15s.' }),
  }),
);

export type PostgresOptions = z.output<typeof options>;

export const postgresConnector = defineConnector({
  name: 'postgres',
  summary: 'A PostgreSQL database.',
  schemes: ['postgres', 'postgresql'],
  capabilities: ['tables', 'sql'],
  options,
  example: 'postgres://user:{secret:PG_PASSWORD}@localhost:5432/shop',
  open: async (opening) => (await import('./database.ts')).openPostgres(opening),
});
