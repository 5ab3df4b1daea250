// The options that the SQL processors share.
import * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { choice, period, unneeded, whole } from '../fields.ts';
import { avroCompression } from '../services/avro-record-set-writer.ts';

export const pool = text.meta({ description: "A connection's name or URL." });
export const poolConnections = { database_connection_pooling_service: 'sql' } as const;

export const resultOptions = z.strictObject({
  database_connection_pooling_service: pool,
  max_rows_per_flowfile: whole.default(0).meta({ description: 'The most rows in one item, or 0 for all in one.' }),
  output_batch_size: unneeded,
  fetch_size: unneeded,
  max_wait_time: period.default(0).meta({ description: 'How long the query may run, or 0 for any time.' }),
  normalize_table_column_names: flag
    .default(false)
    .meta({ description: 'Whether characters that Avro does not allow in a name become underscores.' }),
});

export const avroFields = {
  use_avro_logical_types: flag
    .default(false)
    .meta({ description: 'Whether decimals, dates and times keep their types. If not, they are strings.' }),
  compression_format: avroCompression,
};

export const queryOptions = resultOptions.extend({
  sql_query: expression.optional().meta({ description: 'The query. By default the content of the item.' }),
  sql_pre_query: expression.optional().meta({ description: 'Statements to run first, in the same transaction.' }),
  sql_post_query: expression.optional().meta({ description: 'Statements to run afterwards.' }),
});

export const selectionFields = {
  table_name: expression.meta({ description: 'The table.' }),
  database_type: unneeded,
  columns_to_return: text.optional().meta({ description: 'Columns, with commas between them. By default all.' }),
  maximum_value_columns: text
    .optional()
    .meta({ description: 'Columns that only grow, with commas between them. With none, every run reads all rows.' }),
  additional_where_clause: expression.optional().meta({ description: 'A condition that rows must meet.' }),
  properties: z
    .record(z.string().regex(/^initial\.maxvalue\./, 'Write initial.maxvalue.<column>.'), expression)
    .default({})
    .meta({ description: '`initial.maxvalue.<column>`: the value after which the first run starts.' }),
};

export const tableOptions = resultOptions.extend({
  ...selectionFields,
  custom_query: expression.optional().meta({ description: 'A query to read in place of the table.' }),
  initial_load_strategy: choice(['Start at Beginning', 'Start at Current Maximum Values'])
    .prefault('Start at Beginning')
    .meta({ description: 'Whether the rows that are there at the first run are given.' }),
});

export const targetOptions = z.strictObject({
  table_name: expression.meta({ description: 'The table, which must exist.' }),
  schema_name: expression.optional().meta({ description: 'Its schema.' }),
  database_name: expression
    .optional()
    .meta({ description: 'Its database, on MySQL. Elsewhere the connection says which.' }),
  update_keys: expression
    .optional()
    .meta({ description: 'The columns that identify a row, with commas between them. By default the primary key.' }),
  translate_field_names: flag
    .default(true)
    .meta({ description: 'Whether fields match columns whatever their letter case and underscores.' }),
  unmatched_field_behavior: choice(['Ignore Unmatched Fields', 'Fail on Unmatched Fields'], {
    Fail: 'Fail on Unmatched Fields',
    Ignore: 'Ignore Unmatched Fields',
  })
    .prefault('Ignore Unmatched Fields')
    .meta({ description: 'What becomes of a field that has no column. One that is ignored is logged.' }),
  unmatched_column_behavior: choice([
    'Fail on Unmatched Columns',
    'Warn on Unmatched Columns',
    'Ignore Unmatched Columns',
  ])
    .prefault('Fail on Unmatched Columns')
    .meta({
      description:
        'What an insert does about a NOT NULL column that has no default and no field. Unless it fails, the database decides.',
    }),
});

export const rollbackOnFailure = flag
  .default(false)
  .meta({ description: 'Whether an item that fails stays at the head of its queue, to be tried again.' });

export type ResultOptions = z.output<typeof resultOptions>;
export type QueryOptions = z.output<typeof queryOptions>;
export type TableOptions = z.output<typeof tableOptions>;
export type TargetOptions = z.output<typeof targetOptions>;

export function commaList(written: string | undefined): string[] {
  return (written ?? '').split(',').flatMap((name) => name.trim() || []);
}
