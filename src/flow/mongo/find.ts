import type { SortDirection } from 'mongodb';
import type * as z from 'zod';
import { parseJson } from '../../language/nifi/json/parse.ts';
import { writeJson } from '../../language/nifi/json/value.ts';
import type { Expression } from '../expressions.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import { collectionFinder, type findOptions } from './collection.ts';
import { documentOf, jsonOfBson, mongo, queryOf } from './documents.ts';

type Emit = (
  documents: AsyncIterable<string>,
  from: { item?: Item; attributes: Record<string, string> },
  step: Step,
) => Promise<void>;

/** Runs the query for each item or on a schedule, and gives `emit` the documents as JSON. */
export async function finder(
  options: z.output<typeof findOptions>,
  isExtended: boolean,
  context: ProcessorContext,
  emit: Emit,
): Promise<Worker> {
  const driver = mongo();
  const collectionFor = await collectionFinder(options, context);
  async function find(item: Item | undefined, step: Step): Promise<void> {
    const read = (query: Expression | undefined) => query && queryOf(query, item, driver);
    const filter =
      read(options.query) ?? (item?.size ? documentOf(parseJson(item.content.bytes().toString()), driver) : {});
    const sort = Object.entries(read(options.sort) ?? {}).map(([field, way]): [string, SortDirection] => [
      field,
      way?.valueOf(),
    ]);
    const collection = collectionFor(item);
    const cursor = collection.find(filter, {
      projection: read(options.projection),
      sort: sort.length > 0 ? sort : undefined,
      limit: options.limit,
      promoteValues: false,
      bsonRegExp: true,
      signal: context.signal,
    });
    const attributes = { 'mongo.database.name': collection.dbName, 'mongo.collection.name': collection.collectionName };
    try {
      await emit(
        cursor.map((each) => writeJson(jsonOfBson(each, isExtended, driver))),
        { item, attributes },
        step,
      );
    } finally {
      await cursor.close();
    }
    if (item) step.send(item, 'original');
  }
  return { each: find, poll: (step) => find(undefined, step) };
}
