import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';
import type { RecordQueries } from '../records/query.ts';
import { type Records, recordOptions, recordServices } from '../records/records.ts';

const NONE: Records = { columns: [], async *read() {} };

export const queryRecord = defineProcessor({
  kind: 'query_record',
  nifi: ['QueryRecord'],
  summary: "Runs SELECTs over an item's records, which are the table FLOWFILE. Each result has a relationship.",
  example: {
    record_reader: 'csv',
    record_writer: 'json',
    properties: { large: 'SELECT * FROM FLOWFILE WHERE total > 100' },
  },
  options: recordOptions.extend({
    include_zero_record_flowfiles: flag
      .default(true)
      .meta({ description: 'Whether a result with no rows is an item.' }),
    properties: z
      .record(z.string(), expression)
      .meta({ description: "Relationships, each with its SELECT in DuckDB's SQL." }),
  }),
  services: recordServices,
  relationships: { of: ({ properties }) => [...Object.keys(properties), 'original', 'failure'] },
  check({ properties }, checker) {
    for (const name of ['original', 'failure'].filter((taken) => taken in properties))
      checker.error(['properties', name], `"${name}" is a relationship already.`, 'Give the query another name.');
  },
  async create(options, context) {
    const { recordTools } = await import('../records/io.ts');
    const { RecordQueries } = await import('../records/query.ts');
    const { statementFor } = await import('../sql/statement.ts');
    const { read, write } = await recordTools(options, context);
    const routes = Object.keys(options.properties);
    const idle: RecordQueries[] = [];
    return {
      async each(item, step) {
        const queries = Object.values(options.properties).map((sql) =>
          statementFor(sql, item, 'duckdb').replace(/[\s;]+$/, ''),
        );
        async function send(result: Records, index: number): Promise<void> {
          const { content, attributes, count } = await write(result, item, step);
          const route = routes[index] as string;
          if (count > 0 || options.include_zero_record_flowfiles)
            step.send(step.create(item, { ...attributes, 'QueryRecord.Route': route }, content), route);
        }
        const records = await read(item);
        if (records.columns.length === 0) for (const index of routes.keys()) await send(NONE, index);
        else {
          const file = records.wireFile?.path;
          const engine = (file ? undefined : idle.pop()) ?? (await RecordQueries.open(context, file));
          await engine.run(records, queries, send).finally(() => (file ? engine.close() : idle.push(engine)));
        }
        step.send(item, 'original');
      },
      close() {
        for (const engine of idle) engine.close();
      },
    };
  },
});
