// Fetches the rows of a table that some other rows could match.
import type { Rows } from '../../connectors/database.ts';
import { decodeRows } from '../../connectors/formats/wire.ts';
import { converterFor } from '../../connectors/loading/conversion.ts';
import type { RowBatch } from '../../connectors/types.ts';
import type { Field } from './values.ts';

const VALUES_PER_LOOKUP = 1000;
const MOST_LOOKED_UP = 200_000;

/**
 * At least the rows of `table` that share a key with one of `wanted`, and some perhaps twice. Both have the fields
 * of `key` in the same places.
 */
export async function* lookUp(table: Rows, wanted: Rows, key: Field[]): AsyncIterable<RowBatch> {
  const usable = key.flatMap(({ index, type }) => {
    const column = table.columns[index];
    const isExact = column?.type.kind === type.kind && ['integer', 'text', 'uuid'].includes(type.kind);
    return isExact ? { index, column, fits: converterFor(type, column), values: new Set<string>() } : [];
  });
  if (!table.select || usable.length === 0 || (wanted.estimatedCount ?? Infinity) > MOST_LOOKED_UP)
    return yield* table.read();
  for await (const batch of wanted.read()) {
    for (const row of decodeRows(batch)) {
      for (const { index, fits, values } of usable) {
        const value = row[index] ?? null;
        if (value !== null && (!fits || fits(value) !== undefined)) values.add(value);
      }
    }
  }
  const { column, values } = usable.reduce((best, one) => (one.values.size > best.values.size ? one : best));
  const all = [...values];
  for (let at = 0; at < all.length; at += VALUES_PER_LOOKUP) {
    const some = all.slice(at, at + VALUES_PER_LOOKUP);
    yield* table.select({ where: [{ column: column.name, operator: 'in', values: some }] }).read();
  }
}
