import * as z from 'zod';
import { Content } from '../content.ts';
import { whole } from '../fields.ts';
import type { Item } from '../item.ts';
import { defineProcessor, type Step } from '../processor.ts';
import type { Reached } from '../sql/new-range.ts';
import { pool, poolConnections, selectionFields } from '../sql/options.ts';

export const generateTableFetch = defineProcessor({
  kind: 'generate_table_fetch',
  nifi: ['GenerateTableFetch'],
  summary: "Gives queries for execute_sql, each for one page of a table's new rows.",
  example: { database_connection_pooling_service: 'shop', table_name: 'orders', maximum_value_columns: 'id' },
  options: z.strictObject({
    database_connection_pooling_service: pool,
    ...selectionFields,
    partition_size: whole.default(10_000).meta({ description: 'The rows in a page, or 0 for all in one.' }),
  }),
  connections: poolConnections,
  input: 'optional',
  relationships: ['success', 'failure'],
  isSerial: true,
  async create(options, context) {
    const { Pool } = await import('../sql/pool.ts');
    const { newRange } = await import('../sql/new-range.ts');
    const { pagesOf } = await import('../sql/pages.ts');
    const { Selection } = await import('../sql/selection.ts');
    const databases = new Pool(options.database_connection_pooling_service, 'read', context);

    const generate = (item: Item | undefined, step: Step) =>
      databases.use(async (connection) => {
        const { sql } = connection;
        const selection = new Selection(options, item, sql.dialect);
        const tableName = options.table_name.evaluate(item);
        const before = step.state.get<Reached>(selection.key) ?? { mark: selection.initialMark };
        const { range: where, count, reached } = await newRange(selection, connection, before);
        const range = [where];
        const size = options.partition_size || count;
        const table = count > size ? await connection.table(tableName) : undefined;
        const pages = step.split(item ?? step.create(undefined), 'success', 0);
        const queries = table
          ? pagesOf(selection, sql, table, { range, count, size })
          : [selection.select(selection.columns, range)];
        let offset = 0;
        for await (const query of count > 0 ? queries : []) {
          pages.add(Content.of(query), {
            'generatetablefetch.tableName': tableName,
            'generatetablefetch.columnNames': options.columns_to_return,
            'generatetablefetch.maxColumnNames': options.maximum_value_columns,
            'generatetablefetch.whereClause': where ?? '1=1',
            'generatetablefetch.limit': String(size),
            'generatetablefetch.offset': String(offset),
          });
          offset += size;
        }
        if (count > 0) step.state.set(selection.key, reached);
        if (item) step.drop(item);
      });

    return { each: generate, poll: (step) => generate(undefined, step), close: databases.close };
  },
});
