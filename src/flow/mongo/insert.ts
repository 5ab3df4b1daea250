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

/** Gives why each that was refused was. The others are written. */
export async function insertAll(
  collection: Mongo.Collection,
  inserts: Insert[],
  driver: typeof Mongo,
): Promise<Map<Insert, string>> {
  const documents = inserts.map((each) =>
    '_id' in each.document ? each.document : { _id: idOf(each, driver), ...each.document },
  );
  const refused = new Map<Insert, string>();
  await collection.insertMany(documents, { ordered: false }).catch((error: unknown) => {
    const faults = error instanceof driver.MongoBulkWriteError ? [error.writeErrors].flat() : [];
    if (faults.length === 0 || (error as Mongo.MongoBulkWriteError).result.getWriteConcernError()) throw error;
    for (const { index, code, errmsg = '' } of faults) {
      const insert = inserts[index] as Insert;
      const isRepeat = code === DUPLICATE_KEY && errmsg.includes('index: _id_ ') && !('_id' in insert.document);
      if (!isRepeat) refused.set(insert, errmsg);
    }
  });
  return refused;
}
