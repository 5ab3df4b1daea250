import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { period, whole } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { pool, rollbackOnFailure } from '../sql/options.ts';

const options = z.strictObject({
  jdbc_connection_pool: pool,
  sql_statement: expression
    .optional()
    .meta({ description: 'The statement. By default the content. Each `?` takes the attributes `sql.args.N.*`.' }),
  batch_size: whole.default(100).meta({ description: 'How many items share a transaction. A bad one fails alone.' }),
  support_fragmented_transactions: flag
    .default(true)
    .meta({ description: 'Whether the fragments of one item wait for each other, and are committed together.' }),
  transaction_timeout: period.optional().meta({ description: 'How long fragments wait before they fail.' }),
  obtain_generated_keys: flag.default(false).meta({
    description:
      "Whether `sql.generated.key` is set to the first column of an INSERT's row. On MySQL it is the AUTO_INCREMENT value.",
  }),
  rollback_on_failure: rollbackOnFailure,
});

export type PutSqlOptions = z.output<typeof options>;

export const putSql = defineProcessor({
  kind: 'put_sql',
  nifi: ['PutSQL'],
  summary: 'Runs a statement for each item.',
  example: { jdbc_connection_pool: 'shop', sql_statement: "INSERT INTO arrivals (name) VALUES ('${filename}')" },
  options,
  connections: { jdbc_connection_pool: 'sql' },
  relationships: ['success', 'retry', 'failure'],
  failures: ['failure', 'retry'],
  effects: true,
  batchSize: 100,
  isSerial: true,
  create: async (settings, context) => (await import('../sql/put-statements.ts')).statementPutter(settings, context),
});
