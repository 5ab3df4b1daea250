// Loads one item's records, in one transaction.
import { Failure } from '../../common/failure.ts';
import type { Load, Operation, Rejection } from '../../connectors/database.ts';
import { type Scratch, withScratch } from '../../connectors/scratch.ts';
import type { Column } from '../../connectors/types.ts';
import { type JsonObject, textOfJson } from '../../language/nifi/json/value.ts';
import { InDoubt } from '../commit-notes.ts';
import { host } from '../expressions.ts';
import type { Item } from '../item.ts';
import type { ServiceContext, Step, Worker } from '../processor.ts';
import type { PutRecordOptions } from '../processors/put-database-record.ts';
import { keeping } from '../records/batches.ts';
import { RecordBuilder } from '../records/builder.ts';
import { readRecords } from '../records/io.ts';
import { objectsOf, withBareStrings } from '../records/objects.ts';
import { type RecordSink, type Records, readerRole } from '../records/records.ts';
import { Once, type Transact } from './once.ts';
import { type Connection, Pool, type Table } from './pool.ts';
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
  const once = new Once<string>(options.database_connection_pooling_service, pool, context);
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

  function loadOf(item: Item, given: Records, table: Table): Load {
    const how = modeFor(item);
    const first = typePath ? given.columns.slice(0, 1) : [];
    const matched = targets.match(
      given.columns.slice(first.length).map(({ name }) => name),
      table,
      how.mode === 'insert',
    );
    const records = withBareStrings(given, (index) => matched[index - first.length]?.type.kind !== 'json');
    const fields = records.columns.slice(first.length);
    const isKeyed = how.mode !== 'insert' && (how.mode !== 'changes' || table.key.length > 0);
    if (isKeyed) requireKey(table, matched);
    const columns = fields.flatMap((field, index) => (matched[index] ? { ...field, name: matched[index].name } : []));
    const read = matched.every(Boolean) ? records.read : () => keeping(records.read(), [...first, ...matched]);
    const rows = { label: item.get('filename') ?? '', columns: [...first, ...columns], key: [], read };
    return { ...how, table: table.entry, rows, declaredKey: isKeyed ? table.key : undefined };
  }

  /** A column of text gets a value as it was written. */
  async function asWritten(records: Records, table: Table): Promise<Records> {
    const names = records.columns.map(({ name }) => name);
    const matched = records.withText ? targets.match(names, table, false) : [];
    return (await records.withText?.(names.filter((_, index) => matched[index]?.type.kind === 'text'))) ?? records;
  }

  async function put(given: Records, item: Item, step: Step): Promise<string> {
    const earlier = (await once.earlier(step, [item.id])).get(item.id);
    if (earlier instanceof InDoubt) throw earlier;
    if (earlier !== undefined) return earlier;
    let name = '';
    await withScratch(async (scratch) => {
      const records = typePath || dataPath ? await unwrapped(given, scratch) : given;
      const write = async (connection: Connection, transact: Transact<string>): Promise<void> => {
        const table = await targets.tableFor(item, connection);
        name = table.entry.name;
        if (records.columns.length <= (typePath ? 1 : 0)) return;
        const rows = await asWritten(records, table);
        await transact((transaction) => transaction.load(loadOf(item, rows, table)).then(() => [[item.id, name]]));
      };
      const { mode } = modeFor(item);
      if (mode === 'insert' || mode === 'changes') return once.write(step, write);
      // The others find their rows by key, and so double nothing.
      return pool.use((connection) =>
        write(connection, async (work) => void (await connection.database.transaction(work))),
      );
    });
    return name;
  }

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
  const put = async (item: Item, step: Step) => sink.put(await readRecords(reader, item, 'computing'), item, step);
  return {
    each: (item, step) =>
      put(item, step).then(
        (where) => {
          step.record('SEND', item, where);
          step.send(item, 'success');
        },
        (error: unknown) => refuse([item], error, step),
      ),
  };
}
