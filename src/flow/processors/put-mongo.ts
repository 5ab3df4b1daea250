import type * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { choice } from '../fields.ts';
import { collectionOptions, mongoServices } from '../mongo/collection.ts';
import { defineProcessor } from '../processor.ts';
import { readerRole, recordReader } from '../records/records.ts';

const example = { client_service: 'mongo', mongo_database_name: 'shop', mongo_collection_name: 'orders' };

const documentOptions = collectionOptions.extend({
  mode: choice(['insert', 'update']).prefault('insert').meta({ description: 'What is done.' }),
  upsert: flag.default(false).meta({ description: 'Whether an update that finds no document inserts one.' }),
  update_query_key: expression.prefault('_id').meta({ description: 'The fields that find it, apart by commas.' }),
  update_query: expression.optional().meta({ description: 'A filter that finds it, in place of those fields.' }),
  update_mode: choice(['doc', 'operators'])
    .prefault('doc')
    .meta({ description: 'Whether the content replaces the document, or holds operators such as $set.' }),
});

export type PutOptions = z.output<typeof documentOptions>;

const recordOptions = collectionOptions.extend({
  record_reader: recordReader,
  update_key_fields: text
    .optional()
    .meta({ description: 'Fields, apart by commas, by which records are upserted. By default they are inserted.' }),
});

export type PutRecordOptions = z.output<typeof recordOptions>;

export const putMongo = defineProcessor({
  kind: 'put_mongo',
  nifi: ['PutMongo'],
  summary: "Inserts an item's JSON object into MongoDB, or updates a document with it.",
  example,
  options: documentOptions,
  services: mongoServices,
  relationships: ['success', 'failure'],
  effects: true,
  batchSize: 200,
  create: async (options, context) => (await import('../mongo/put.ts')).documentPutter(options, context),
});

export const putMongoRecord = defineProcessor({
  kind: 'put_mongo_record',
  nifi: ['PutMongoRecord'],
  summary: "Writes an item's records to MongoDB. They are not one transaction.",
  example: { ...example, record_reader: 'csv', update_key_fields: 'id' },
  options: recordOptions,
  services: { ...mongoServices, record_reader: readerRole },
  relationships: ['success', 'failure'],
  effects: true,
  create: async (options, context) => (await import('../mongo/put.ts')).recordPutter(options, context),
});
