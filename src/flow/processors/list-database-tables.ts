import * as z from 'zod';
import { displayName } from '../../connectors/database.ts';
import { tableIn } from '../../connectors/loading/spelling.ts';
import { flag, text } from '../../definition/fields.ts';
import { javaPattern, quotePattern } from '../../language/nifi/java/pattern.ts';
import { compiled } from '../expressions.ts';
import { period } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { commaList, pool, poolConnections } from '../sql/options.ts';

const like = compiled((written) =>
  javaPattern([...written].map((sign) => ({ '%': '.*', _: '.' })[sign] ?? quotePattern(sign)).join('')),
).prefault('%');

export const listDatabaseTables = defineProcessor({
  kind: 'list_database_tables',
  nifi: ['ListDatabaseTables'],
  summary: 'Gives an empty item for each table that it has not listed before.',
  example: { database_connection_pooling_service: 'shop', table_name_pattern: 'sales%' },
  options: z.strictObject({
    database_connection_pooling_service: pool,
    schema_pattern: like.meta({ description: "A pattern as in SQL's LIKE." }),
    table_name_pattern: like.meta({ description: "A pattern as in SQL's LIKE." }),
    table_types: text.default('TABLE').meta({ description: 'TABLE, VIEW, or both with a comma between them.' }),
    include_count: flag.default(false).meta({ description: 'Whether `db.table.count` is set to the number of rows.' }),
    refresh_interval: period.default(0).meta({ description: 'How soon a table is listed again, or 0 for never.' }),
  }),
  connections: poolConnections,
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  async create(options, context) {
    const { Pool } = await import('../sql/pool.ts');
    const { firstRow } = await import('../sql/result.ts');
    const { STATE_TABLE } = await import('../../replicate/source-tables.ts');
    const databases = new Pool(options.database_connection_pooling_service, 'read', context);
    const types = commaList(options.table_types.toUpperCase());
    return {
      poll: (step) =>
        databases.use(async ({ database, sql }) => {
          for (const table of await database.listTables()) {
            const { schema, name } = table;
            if (name.toLowerCase() === STATE_TABLE) continue;
            const [fullName, type] = [displayName(table), table.derived ? 'VIEW' : 'TABLE'];
            const age = Date.now() - (step.state.get<number>(fullName) ?? Number.NEGATIVE_INFINITY);
            if (age < (options.refresh_interval || Number.MAX_VALUE) || !types.includes(type)) continue;
            if (!options.schema_pattern.matches(schema ?? '') || !options.table_name_pattern.matches(name)) continue;
            const quoted = tableIn(sql.dialect, table);
            const [count] = options.include_count ? await firstRow(sql, `SELECT count(*) FROM ${quoted}`) : [];
            const attributes = {
              'db.table.name': name,
              'db.table.schema': schema,
              'db.table.fullname': fullName,
              'db.table.type': type,
              'db.table.count': count?.text,
            };
            step.send(step.create(undefined, attributes), 'success');
            step.state.set(fullName, Date.now());
          }
        }),
      close: databases.close,
    };
  },
});
