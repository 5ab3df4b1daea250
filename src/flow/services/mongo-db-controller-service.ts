import { createSecureContext } from 'node:tls';
import type { MongoClient } from 'mongodb';
import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { defineService, type Role } from '../processor.ts';
import { tlsFields, tlsOf, tlsServices } from './ssl-context.ts';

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
    ...tlsFields,
  }),
  services: tlsServices,
  async create(options, context) {
    const { mongo_uri, database_user: username, password } = options;
    const tls = await tlsOf(options, context);
    const { MongoClient } = (await import('../mongo/documents.ts')).mongo();
    return new MongoClient(mongo_uri, {
      ...(username && { auth: { username, password } }),
      ...(tls && { tls: true, secureContext: createSecureContext(tls) }),
    });
  },
});
