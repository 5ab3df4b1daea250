// How a query is limited in time, and how its result becomes items.
import { formatDuration } from '../../common/duration.ts';
import { Failure } from '../../common/failure.ts';
import { distinctNames } from '../../connectors/formats/column-names.ts';
import type { Changes } from '../attributes.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step } from '../processor.ts';
import { inParts, writeRecords } from '../records/io.ts';
import type { Records, RecordWriter } from '../records/records.ts';
import type { ResultOptions } from './options.ts';
import { type Connection, Pool } from './pool.ts';
import type { Result } from './result.ts';

export interface Output {
  writer: RecordWriter;
  logicalTypes: boolean;
}

/** A pool. With a time limit each use has a connection of its own, since only its signal can interrupt one. */
export function queryPool(
  options: ResultOptions,
  access: 'read' | 'write',
  context: ProcessorContext,
): Pick<Pool, 'use' | 'close'> {
  const { database_connection_pooling_service: name, max_wait_time: limit } = options;
  if (limit === 0) return new Pool(name, access, context);
  async function use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    const timeout = AbortSignal.timeout(limit);
    const signal = AbortSignal.any([context.signal, timeout]);
    const pool = new Pool(name, access, Object.create(context, { signal: { value: signal } }));
    try {
      return await pool.use(work);
    } catch (error) {
      if (!timeout.aborted) throw error;
      throw new Failure(`The query took longer than ${formatDuration(limit)}.`, 'Raise "max_wait_time".');
    } finally {
      await pool.close();
    }
  }
  return { use, close: async () => {} };
}

function normalized(records: Records): Records {
  const names = distinctNames(records.columns.map(({ name }) => name.replace(/\W/g, '_').replace(/^(?=\d)/, '_')));
  return { ...records, columns: records.columns.map((column, index) => ({ ...column, name: names[index] as string })) };
}

export function resultSender(options: ResultOptions, { writer, logicalTypes }: Output, { signal }: ProcessorContext) {
  return async (result: Result, input: Item | undefined, step: Step, describe: (rows: string) => Changes) => {
    const found = result.records(signal, logicalTypes);
    const records = options.normalize_table_column_names ? normalized(found) : found;
    const most = options.max_rows_per_flowfile;
    if (most === 0 || result.count === 0) {
      const { content, attributes, count } = await writeRecords(writer, records, input, step);
      const changes = { ...attributes, ...describe(String(count)) };
      return step.send(input?.with(changes, content) ?? step.create(undefined, changes, content), 'success');
    }
    const parent = input ?? step.create(undefined);
    const fragments = step.split(parent, 'success', 0);
    await inParts(records, most, signal, async (part) => {
      const { content, attributes, count } = await writeRecords(writer, part, input, step);
      fragments.add(content, { ...attributes, ...describe(String(count)) });
    });
    if (input) step.drop(input);
  };
}
