// Values on their way into a server: checked, and spelt as it reads them.
import { decodeRows } from '../formats/wire.ts';
import { type Misfit, NULL_REFUSED } from '../loading/fit.ts';
import { type Layout, rulesFor } from '../loading/layout.ts';
import type { RowBatch } from '../types.ts';
import type { Field, ServerColumn, TextRow } from './session.ts';
import { chained } from './storable.ts';

export class MisfitError extends Error {
  constructor(readonly misfit: Misfit) {
    super(misfit.reason);
  }
}

/** Every column of the layout exists. A stage holds the computed columns of a key, and no table does. */
export function fieldsOf<Described extends ServerColumn>(layout: Layout<Described>, staged = false) {
  return rulesFor(layout).map((rule, index): Field<Described> => {
    const column = layout.placements[index]?.existing as Described;
    const skipped = !!column.generated && !(staged && layout.key.includes(rule.name));
    return { ...rule, column, skipped, convert: skipped ? undefined : chained(rule.convert, column.store) };
  });
}

export function stagedNames(layout: Layout<ServerColumn>): string[] {
  return fieldsOf(layout, true).flatMap(({ name, skipped }) => (skipped ? [] : name));
}

export function storedText(value: string | null, field: Field, row: number): string | null {
  const { name: column, typeName, required, convert } = field;
  if (value === null && required) throw new MisfitError({ column, row, ...NULL_REFUSED });
  const stored = value === null || !convert ? value : convert(value);
  if (stored !== undefined) return stored;
  throw new MisfitError({ column, row, value, reason: `does not fit ${typeName} exactly` });
}

/** The values of the fields that are not skipped, a batch at a time. */
export async function* storedRows(batches: AsyncIterable<RowBatch>, fields: Field[]): AsyncIterable<TextRow[]> {
  let row = 0;
  const kept = [...fields.entries()].filter(([, { skipped }]) => !skipped);
  for await (const batch of batches) {
    yield decodeRows(batch).map((values) => {
      row++;
      return kept.map(([index, field]) => storedText(values[index] ?? null, field, row));
    });
  }
}
