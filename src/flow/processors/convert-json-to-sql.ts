import type * as z from 'zod';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { pool, targetOptions } from '../sql/options.ts';

const options = targetOptions.extend({
  jdbc_connection_pool: pool,
  statement_type: choice(['INSERT', 'UPDATE', 'DELETE']).meta({
    description: 'An UPDATE finds its row by the key, and a DELETE by every field.',
  }),
});

export type JsonToSqlOptions = z.output<typeof options>;

export const convertJsonToSql = defineProcessor({
  kind: 'convert_json_to_sql',
  nifi: ['ConvertJSONToSQL'],
  summary: 'Makes a statement for put_sql of each JSON object. put_database_record does both, and is faster.',
  example: { jdbc_connection_pool: 'shop', statement_type: 'INSERT', table_name: 'orders' },
  options,
  connections: { jdbc_connection_pool: 'sql' },
  aliases: { catalog_name: 'database_name' },
  relationships: ['sql', 'original', 'failure'],
  create: async (settings, context) => (await import('../sql/json-to-sql.ts')).jsonToSql(settings, context),
});
