// The work of query_record.
import type { Expression } from '../expressions.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import { statementFor } from '../sql/statement.ts';
import { noRecords } from './batches.ts';
import { csvToJson } from './csv-to-json.ts';
import { recordTools } from './io.ts';
import { RecordQueries, type Select } from './query.ts';
import type { Glance, RecordOptions, Records } from './records.ts';

interface Options extends RecordOptions {
  include_zero_record_flowfiles: boolean;
  properties: Record<string, Expression>;
}

/** An empty item has no columns for a query to name. */
const nothing: Select = async () => noRecords();

export async function recordQuerier(options: Options, context: ProcessorContext): Promise<Worker> {
  const { reader, writer, read, write } = await recordTools(options, context);
  const idle: RecordQueries[] = [];

  async function query(
    item: Item,
    glance: Glance | undefined,
    engine: () => Promise<RecordQueries>,
    step: Step,
  ): Promise<void> {
    let select: Select | undefined;
    async function inFull(sql: string) {
      if (!select) {
        const records = await read(item, 'computing');
        select = records.columns.length > 0 ? await (await engine()).over(records) : nothing;
      }
      return select(sql);
    }
    for (const [route, written] of Object.entries(options.properties)) {
      const sql = statementFor(written, item, 'duckdb').replace(/[\s;]+$/, '');
      const save = (result: Records) => write(result, item, step);
      const quick =
        glance && !select
          ? ((await csvToJson({ item, glance, sql }, writer, step, context)) ??
            (await (await engine()).inFile(glance, sql, save)))
          : undefined;
      const { content, attributes, count } = quick ?? (await save(await inFull(sql)));
      if (count > 0 || options.include_zero_record_flowfiles)
        step.send(step.create(item, { ...attributes, 'QueryRecord.Route': route }, content), route);
    }
    step.send(item, 'original');
  }

  return {
    async each(item, step) {
      // What a DuckDB may read is fixed when it starts, so an item that is read in place has one of its own.
      const glance = await reader.glance?.(item, 'computing');
      let engine = glance ? undefined : idle.pop();
      async function opened(): Promise<RecordQueries> {
        engine ??= await RecordQueries.open(context, glance?.path);
        return engine;
      }
      try {
        await query(item, glance, opened, step);
      } finally {
        engine?.clear();
        if (glance) engine?.close();
        else if (engine) idle.push(engine);
      }
    },
    close() {
      for (const engine of idle) engine.close();
    },
  };
}
