// Loads one item's records, in one transaction.
import { Failure } from '../../common/failure.ts';
import type { Load, Operation, Rejection } from '../../connectors/database.ts';
import { type Scratch, withScratch } from '../../connectors/scratch.ts';
import type { Column } from '../../connectors/types.ts';
import { type JsonObject, textOfJson } from '../../language/nifi/json/value.ts';
import { host } from '../expressions.ts';
import type { Item } from '../item.ts';
import type { ServiceContext, Worker } from '../processor.ts';
import type { PutRecordOptions } from '../processors/put-database-record.ts';
import { keeping } from '../records/batches.ts';
import { RecordBuilder } from '../records/builder.ts';
import { readRecords } from '../records/io.ts';
import { objectsOf } from '../records/objects.ts';
import { type RecordSink, type Records, readerRole } from '../records/records.ts';
import { Pool, type Table } from './pool.ts';
import { type refuser, requireKey, Targets } from './target.ts';

const OPERATION = 'millrace operation';
/** The single letters are Debezium's. */
const OPERATIONS = new Map<string, Operation>([
  ...(['insert', 'update', 'upsert', 'delete'] as const).map((name) => [name, name] as const),
  ...Object.entries({ c: 'insert', r: 'insert', u: 'update', d: 'delete' } as const),
]);

function operationNamed(name: string | null | undefined, where: string): Operation {
  const operation = OPERATIONS.get(name?.toLowerCase() ?? '');
  if (operation) return operation;
  throw new Failure(`${where} is "${name ?? ''}".`, 'It must be INSERT, UPDATE, UPSERT or DELETE.');
}

function ignoreDuplicate({ row, reason }: Rejection): void {
  if (!/duplicate|unique|primary key/i.test(reason)) throw new Failure(`Record ${row}: ${reason}.`);
}

export function tableSink(
  options: Omit<PutRecordOptions, 'record_reader' | 'rollback_on_failure'>,
  context: ServiceContext,
): RecordSink {
  const pool = new Pool(options.database_connection_pooling_service, 'write', context);
  const targets = new Targets(options, context);
  const typePath = options.statement_type === 'Use Record Path' ? options.statement_type_record_path : undefined;
  const dataPath = options.data_record_path;

  /** The data inside each record, after a column that says what to do with it. */
  async function unwrapped(records: Records, scratch: Scratch): Promise<Records> {
    const operation: Column[] = typePath ? [{ name: OPERATION, type: { kind: 'text' }, nullable: false }] : [];
    const own = dataPath ? [] : records.columns;
    const builder = new RecordBuilder(scratch, [...operation, ...own]);
    for await (const batch of objectsOf(records)) {
      for (const record of batch) {
        const type = typePath && textOfJson(typePath.select(record, host)[0]?.value ?? null);
        const found = dataPath?.select(record, host).flatMap(({ value }) => value) ?? [record];
        if (found.length === 0 || !found.every((data) => data instanceof Map))
          throw new Failure(`In record ${builder.count + 1}, "data_record_path" does not lead to a record.`);
        for (const data of found as JsonObject[])
          builder.add(typePath ? data.set(OPERATION, operationNamed(type, "A record's statement type")) : data);
      }
    }
    return builder.finish();
  }

  function modeFor(item: Item): Pick<Load, 'mode' | 'onReject'> {
    if (typePath) return { mode: 'changes' };
    const type =
      options.statement_type === 'Use statement.type Attribute' ? item.get('statement.type') : options.statement_type;
    if (type?.toUpperCase() === 'INSERT_IGNORE') return { mode: 'insert', onReject: ignoreDuplicate };
    return { mode: operationNamed(type, 'The attribute statement.type') };
  }

  function loadOf(item: Item, records: Records, table: Table): Load {
    const how = modeFor(item);
    const first = typePath ? records.columns.slice(0, 1) : [];
    const fields = records.columns.slice(first.length);
    const matched = targets.match(
      fields.map(({ name }) => name),
      table,
      how.mode === 'insert',
    );
    const isKeyed = how.mode !== 'insert' && (how.mode !== 'changes' || table.key.length > 0);
    if (isKeyed) requireKey(table, matched);
    const columns = fields.flatMap((field, index) => (matched[index] ? { ...field, name: matched[index].name } : []));
    const read = matched.every(Boolean) ? records.read : () => keeping(records.read(), [...first, ...matched]);
    const rows = { label: item.get('filename') ?? '', columns: [...first, ...columns], key: [], read };
    return { ...how, table: table.entry, rows, declaredKey: isKeyed ? table.key : undefined };
  }

  const put = (given: Records, item: Item) =>
    withScratch(async (scratch) => {
      const records = typePath || dataPath ? await unwrapped(given, scratch) : given;
      return pool.use(async (connection) => {
        const table = await targets.tableFor(item, connection);
        if (records.columns.length > (typePath ? 1 : 0))
          await connection.database.transaction((transaction) => transaction.load(loadOf(item, records, table)));
        return table.entry.name;
      });
    });

  return { put, close: pool.close };
}

/** The worker that gives each item's records to a sink. */
export async function recordPutter(
  readerName: string,
  sink: RecordSink,
  refuse: ReturnType<typeof refuser>,
  context: ServiceContext,
): Promise<Worker> {
  const reader = await context.service(readerRole, readerName);
  const put = async (item: Item) => sink.put(await readRecords(reader, item, 'computing'), item);
  return {
    each: (item, step) =>
      put(item).then(
        (where) => {
          step.record('SEND', item, where);
          step.send(item, 'success');
        },
        (error: unknown) => refuse([item], error, step),
      ),
  };
}
