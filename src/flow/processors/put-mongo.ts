import type { Document } from 'mongodb';
import { Failure } from '../../common/failure.ts';
import { flag, text } from '../../definition/fields.ts';
import { parseJson } from '../../language/nifi/json/parse.ts';
import { expression } from '../expressions.ts';
import { choice } from '../fields.ts';
import { collectionFinder, collectionOptions, mongoServices } from '../mongo/collection.ts';
import { defineProcessor } from '../processor.ts';
import { readerRole, recordReader } from '../records/records.ts';

const example = { client_service: 'mongo', mongo_database_name: 'shop', mongo_collection_name: 'orders' };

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

export const putMongo = defineProcessor({
  kind: 'put_mongo',
  nifi: ['PutMongo'],
  summary: "Inserts an item's JSON object into MongoDB, or updates a document with it.",
  example,
  options: collectionOptions.extend({
    mode: choice(['insert', 'update']).prefault('insert').meta({ description: 'What is done.' }),
    upsert: flag.default(false).meta({ description: 'Whether an update that finds no document inserts one.' }),
    update_query_key: expression.prefault('_id').meta({ description: 'The fields that find it, apart by commas.' }),
    update_query: expression.optional().meta({ description: 'A filter that finds it, in place of those fields.' }),
    update_mode: choice(['doc', 'operators'])
      .prefault('doc')
      .meta({ description: 'Whether the content replaces the document, or holds operators such as $set.' }),
  }),
  services: mongoServices,
  relationships: ['success', 'failure'],
  effects: true,
  async create(options, context) {
    const { documentOf, mongo, queryOf } = await import('../mongo/documents.ts');
    const [driver, collectionFor] = [mongo(), await collectionFinder(options, context)];
    const { upsert, update_query: query, update_query_key: key } = options;
    return {
      async each(item, step) {
        const json = new TextDecoder('utf-8', { fatal: true }).decode(item.content.bytes());
        const [collection, document] = [collectionFor(item), documentOf(parseJson(json), driver)];
        if (options.mode === 'insert') await collection.insertOne(document);
        else {
          // As in NiFi, a key that spells an ObjectId is one.
          if (!query && /^[\da-f]{24}$/.test(document._id)) document._id = new driver.ObjectId(document._id);
          const filter = query ? queryOf(query, item, driver) : filterBy(key.evaluate(item), document);
          const operators = Object.fromEntries(
            Object.entries(document).filter(([name]) => !Object.hasOwn(filter, name)),
          );
          if (options.update_mode === 'doc') await collection.replaceOne(filter, document, { upsert });
          else await collection.updateOne(filter, operators, { upsert });
        }
        step.record('SEND', item, collection.namespace);
        step.send(item, 'success');
      },
    };
  },
});

export const putMongoRecord = defineProcessor({
  kind: 'put_mongo_record',
  nifi: ['PutMongoRecord'],
  summary: "Writes an item's records to MongoDB. Those before a failure stay written.",
  example: { ...example, record_reader: 'csv', update_key_fields: 'id' },
  options: collectionOptions.extend({
    record_reader: recordReader,
    update_key_fields: text
      .optional()
      .meta({ description: 'Fields, apart by commas, by which records are upserted. By default they are inserted.' }),
  }),
  services: { ...mongoServices, record_reader: readerRole },
  relationships: ['success', 'failure'],
  effects: true,
  async create(options, context) {
    const { documentOf, mongo } = await import('../mongo/documents.ts');
    const { readRecords } = await import('../records/io.ts');
    const { objectsOf } = await import('../records/objects.ts');
    const [driver, collectionFor] = [mongo(), await collectionFinder(options, context)];
    const reader = await context.service(readerRole, options.record_reader);
    const keys = options.update_key_fields;
    const writeOf = (document: Document) =>
      keys
        ? { updateOne: { filter: filterBy(keys, document), update: { $set: document }, upsert: true } }
        : { insertOne: { document } };
    return {
      async each(item, step) {
        const collection = collectionFor(item);
        for await (const batch of objectsOf(await readRecords(reader, item)))
          if (batch.length > 0) await collection.bulkWrite(batch.map((each) => writeOf(documentOf(each, driver))));
        step.record('SEND', item, collection.namespace);
        step.send(item, 'success');
      },
    };
  },
});
