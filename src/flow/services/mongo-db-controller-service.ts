import type { MongoClient } from 'mongodb';
import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { defineService, type Role } from '../processor.ts';

export const mongoRole: Role<MongoClient> = { name: 'MongoDB client' };

export const mongoDbControllerService = defineService({
  kind: 'mongo_db_controller_service',
  nifi: ['MongoDBControllerService'],
  summary: 'A MongoDB server. Its driver is installed apart: npm install mongodb@6.',
  example: { mongo_uri: 'mongodb://db.example.com', database_user: 'etl', password: '{secret:MONGO_PASSWORD}' },
  role: mongoRole,
  options: z.strictObject({
    mongo_uri: text.meta({ description: 'The connection string, with any TLS and write concern settings.' }),
    database_user: text.optional().meta({ description: 'The login.' }),
    password: text.optional().meta({ description: 'Its password.' }),
  }),
  async create({ mongo_uri, database_user: username, password }) {
    const { MongoClient } = (await import('../mongo/documents.ts')).mongo();
    return new MongoClient(mongo_uri, username ? { auth: { username, password } } : {});
  },
});
