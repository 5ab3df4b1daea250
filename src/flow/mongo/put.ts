// The work of put_mongo and put_mongo_record.
import type { ClientSession, Collection, Document } from 'mongodb';
import { Failure, messageOf } from '../../common/failure.ts';
import { parseJson } from '../../language/nifi/json/parse.ts';
import { writeJson } from '../../language/nifi/json/value.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import type { PutOptions, PutRecordOptions } from '../processors/put-mongo.ts';
import { readRecords } from '../records/io.ts';
import { objectsOf } from '../records/objects.ts';
import { readerRole } from '../records/records.ts';
import { mongoRole } from '../services/mongo-db-controller-service.ts';
import { collectionFinder } from './collection.ts';
import { documentOf, mongo, queryOf } from './documents.ts';
import { type Insert, insertAll } from './insert.ts';
import { MongoOnce } from './once.ts';

const MOST_BYTES_AT_ONCE = 4 << 20;
const REPEATABLE = /^\$(set|setOnInsert|unset|min|max|addToSet|pull|pullAll|currentDate)$/;

/** `$eq` keeps a value that looks like an operator from becoming one. */
function filterBy(keys: string, document: Document): Document {
  const fields = keys.split(',').map((key) => key.trim());
  return Object.fromEntries(
    fields.map((field) => {
      const value = field.split('.').reduce((holder, step) => holder?.[step], document);
      if (value === undefined) throw new Failure(`A document has no "${field}", which is its key.`);
      return [field, { $eq: value }];
    }),
  );
}

function sent(item: Item, { namespace }: Collection, step: Step): void {
  step.record('SEND', item, namespace);
  step.send(item, 'success');
}

const textOf = ({ content }: Item): string => new TextDecoder('utf-8', { fatal: true }).decode(content.bytes());

async function toolsFor(options: PutOptions | PutRecordOptions, context: ProcessorContext) {
  const [driver, collectionFor] = [mongo(), await collectionFinder(options, context)];
  const client = await context.service(mongoRole, options.client_service);
  return { driver, collectionFor, once: new MongoOnce(client, driver, context.signal) };
}

export async function documentPutter(options: PutOptions, context: ProcessorContext): Promise<Worker> {
  const { driver, collectionFor, once } = await toolsFor(options, context);
  const { upsert, update_query: query, update_query_key: key } = options;

  async function update(item: Item, step: Step): Promise<void> {
    const [collection, document] = [collectionFor(item), documentOf(parseJson(textOf(item)), driver)];
    // As in NiFi, a key that spells an ObjectId is one.
    if (!query && /^[\da-f]{24}$/.test(document._id)) document._id = new driver.ObjectId(document._id);
    const filter = query ? queryOf(query, item, driver) : filterBy(key.evaluate(item), document);
    const operators = Object.fromEntries(Object.entries(document).filter(([name]) => !Object.hasOwn(filter, name)));
    const isWhole = options.update_mode === 'doc';
    const write = (session?: ClientSession) =>
      isWhole
        ? collection.replaceOne(filter, document, { upsert, session })
        : collection.updateOne(filter, operators, { upsert, session });
    // A query may find another document once the first has been changed.
    if (!query && (isWhole || Object.keys(operators).every((name) => REPEATABLE.test(name)))) await write();
    else await once.update(item, step, collection.dbName, write);
    sent(item, collection, step);
  }

  async function insert(items: Item[], step: Step): Promise<void> {
    const groups = new Map<string, [Collection, Insert[]]>();
    let bytes = 0;
    for (const item of items) {
      // A large document goes alone, since the driver refuses a whole list for one that is too large.
      if (bytes > 0 && bytes + item.size > MOST_BYTES_AT_ONCE) {
        for (const rest of items.slice(items.indexOf(item))) step.putBack(rest, 0);
        break;
      }
      bytes += item.size;
      try {
        const [collection, json] = [collectionFor(item), textOf(item)];
        const group = groups.get(collection.namespace) ?? [collection, []];
        group[1].push({ document: documentOf(parseJson(json), driver), item, origin: `${context.name} ${json}` });
        groups.set(collection.namespace, group);
      } catch (error) {
        step.fail(item, messageOf(error));
      }
    }
    for (const [collection, inserts] of groups.values()) {
      let refused = new Map<Insert, string>();
      const given = inserts.map(({ item }) => item);
      await once.insert(given, step, async (tried) => {
        refused = await insertAll(collection, inserts, tried, driver);
      });
      for (const each of inserts) {
        if (refused.has(each)) step.fail(each.item, refused.get(each) ?? '');
        else sent(each.item, collection, step);
      }
    }
  }

  return options.mode === 'insert' ? { batch: insert } : { each: update };
}

export async function recordPutter(options: PutRecordOptions, context: ProcessorContext): Promise<Worker> {
  const { driver, collectionFor, once } = await toolsFor(options, context);
  const reader = await context.service(readerRole, options.record_reader);
  const keys = options.update_key_fields;

  async function write(item: Item, collection: Collection, tried: Set<number>): Promise<void> {
    let count = 0;
    for await (const batch of objectsOf(await readRecords(reader, item))) {
      if (batch.length === 0) continue;
      if (keys) {
        const documents = batch.map((record) => documentOf(record, driver));
        await collection.bulkWrite(
          documents.map(($set) => ({ updateOne: { filter: filterBy(keys, $set), update: { $set }, upsert: true } })),
        );
        continue;
      }
      const inserts = batch.map((record) => ({
        document: documentOf(record, driver),
        item,
        origin: `${context.name} ${count++} ${writeJson(record)}`,
      }));
      const [why] = (await insertAll(collection, inserts, tried, driver)).values();
      if (why !== undefined) throw new Failure(why);
    }
  }

  return {
    async each(item, step) {
      const collection = collectionFor(item);
      await once.insert([item], step, (tried) => write(item, collection, tried));
      sent(item, collection, step);
    },
  };
}
