// The options that name a collection, and a query on it.
import type { Collection } from 'mongodb';
import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { whole } from '../fields.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext } from '../processor.ts';
import { mongoRole } from '../services/mongo-db-controller-service.ts';

export const collectionOptions = z.strictObject({
  client_service: text.meta({ description: 'The mongo_db_controller_service.' }),
  mongo_database_name: expression.meta({ description: 'The database.' }),
  mongo_collection_name: expression.meta({ description: 'The collection.' }),
});

export const findOptions = collectionOptions.extend({
  query: expression.optional().meta({ description: "A filter, as JSON. By default the item's content, or else all." }),
  projection: expression.optional().meta({ description: 'The fields to give, as JSON.' }),
  sort: expression.optional().meta({ description: 'The order, as JSON.' }),
  limit: whole.optional().meta({ description: 'The most documents.' }),
});

export const mongoServices = { client_service: mongoRole };

export async function collectionFinder(
  options: z.output<typeof collectionOptions>,
  context: ProcessorContext,
): Promise<(item?: Item) => Collection> {
  const client = await context.service(mongoRole, options.client_service);
  return (item) =>
    client.db(options.mongo_database_name.evaluate(item)).collection(options.mongo_collection_name.evaluate(item));
}
