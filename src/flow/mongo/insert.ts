// Inserts that a crash or a retry can repeat without doubling a document.
import { createHash } from 'node:crypto';
import type * as Mongo from 'mongodb';
import type { Item } from '../item.ts';

const DUPLICATE_KEY = 11_000;

export interface Insert {
  document: Mongo.Document;
  /** The item that it comes from, and what tells it from that item's others. */
  item: Item;
  origin: string;
}

/** An ObjectId starts with its time, here that of the item. */
function idOf({ item, origin }: Insert, { ObjectId }: typeof Mongo): Mongo.ObjectId {
  const id = createHash('sha1').update(`${item.uuid} ${origin}`).digest().subarray(0, 12);
  id.writeUInt32BE(Math.floor(item.identity.entryDate / 1000));
  return new ObjectId(id);
}

/**
 * Gives why each that was refused was. The others are written. A document that brings its own `_id` is a duplicate,
 * unless its item has been tried before and the very same is stored.
 */
export async function insertAll(
  collection: Mongo.Collection,
  inserts: Insert[],
  tried: Set<number>,
  driver: typeof Mongo,
): Promise<Map<Insert, string>> {
  const documents = inserts.map((each) =>
    '_id' in each.document ? each.document : { _id: idOf(each, driver), ...each.document },
  );
  const faults = await collection.insertMany(documents, { ordered: false }).then(
    () => [],
    (error: unknown) => {
      const found = error instanceof driver.MongoBulkWriteError ? [error.writeErrors].flat() : [];
      if (found.length === 0 || (error as Mongo.MongoBulkWriteError).result.getWriteConcernError()) throw error;
      return found;
    },
  );
  const bytesOf = (document: Mongo.Document) => driver.BSON.serialize({ _id: document._id, ...document });
  const isStored = async (document: Mongo.Document): Promise<boolean> => {
    const stored = await collection.findOne({ _id: { $eq: document._id } }, { promoteValues: false, bsonRegExp: true });
    return stored !== null && Buffer.compare(bytesOf(stored), bytesOf(document)) === 0;
  };
  const refused = new Map<Insert, string>();
  for (const { index, code, errmsg = '' } of faults) {
    const insert = inserts[index] as Insert;
    const isTaken = code === DUPLICATE_KEY && errmsg.includes('index: _id_ ');
    const { document, item } = insert;
    if (!isTaken || ('_id' in document && !(tried.has(item.id) && (await isStored(document)))))
      refused.set(insert, errmsg);
  }
  return refused;
}
