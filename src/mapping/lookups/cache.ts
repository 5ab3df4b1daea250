// A lookup's rows in memory, for the steps that run in TypeScript.
import type { Native } from '../../language/expression/types.ts';
import type { Live, Pipeline } from '../pipeline.ts';
import type { Field, Relation } from '../relation.ts';
import { batchesOf } from '../rows/vectors.ts';

/** Equal numbers are spelt alike whatever their type, and NULL matches NULL. */
export function cacheKey(values: Native[]): string {
  let key = '';
  for (const value of values) {
    const text = value === null ? undefined : String(value);
    key += text === undefined ? '-' : `${text.length}:${text}`;
  }
  return key;
}

/** The values of `fields` in each row of a table, in order, under the key that `keys` make. */
export async function loadCache(
  table: Relation,
  keys: Field[],
  fields: Field[],
  pipeline: Pipeline,
  asCompared = (value: Native): Native => value,
): Promise<Map<string, Native[][]>> {
  const cache = new Map<string, Native[][]>();
  const { session } = pipeline.live as Live;
  for await (const { size, columns } of batchesOf(session, table, [...keys, ...fields])) {
    const [ofKeys, ofFields] = [columns.slice(0, keys.length), columns.slice(keys.length)];
    for (let row = 0; row < size; row++) {
      const key = cacheKey(ofKeys.map((column) => asCompared(column[row] as Native)));
      const values = ofFields.map((column) => column[row] as Native);
      const rows = cache.get(key);
      if (rows) rows.push(values);
      else cache.set(key, [values]);
    }
  }
  return cache;
}
