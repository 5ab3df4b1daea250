// Alters a table to follow its source.
import { quoteName } from '../../language/sql/token.ts';
import type { TableName } from '../database.ts';
import { planLayout } from '../loading/layout.ts';
import { widenings } from '../loading/widening.ts';
import type { Write } from '../loading/writer.ts';
import type { LogicalType } from '../types.ts';
import { type DuckdbTable, qualifiedSchema } from './catalog.ts';
import { noteChange } from './known-tables.ts';
import { DuckdbError, type DuckdbSession } from './session.ts';
import { duckdbType, MOST_DIGITS, targetOf } from './types.ts';
import { NAMING } from './write.ts';

/** A decimal of any size gets all the digits that DuckDB has, shared between the two sides of the point. */
function bounded(type: LogicalType, stored: LogicalType): LogicalType {
  if (type.kind !== 'decimal' || (type.precision ?? Infinity) <= MOST_DIGITS) return type;
  const [whole, scale] =
    stored.kind === 'decimal' ? [(stored.precision ?? 0) - (stored.scale ?? 0), stored.scale ?? 0] : [19, 0];
  return { kind: 'decimal', precision: MOST_DIGITS, scale: Math.min(MOST_DIGITS - whole, Math.max(scale, 18)) };
}

export function alterations(write: Write, table: DuckdbTable): string[] {
  return widenings(write, table, planLayout(write, table, NAMING)).flatMap(({ column, type, allowsNull }) => {
    const name = quoteName(column.name);
    const wider = type && duckdbType({ name, type: bounded(type, column.type), nullable: true });
    const isFull = column.type.kind === 'decimal' && (column.type.precision ?? 0) >= MOST_DIGITS;
    // DuckDB cannot alter the type of a key.
    const retypes = wider && !isFull && targetOf(column.typeName) && !table.key.includes(column.name);
    return [
      ...(retypes ? [`ALTER ${name} TYPE ${wider} USING ${name}::VARCHAR::${wider}`] : []),
      ...(allowsNull ? [`ALTER ${name} DROP NOT NULL`] : []),
    ];
  });
}

/** An index of the user's keeps the table as it is, and then each value is checked as it comes. */
export async function widenTable(session: DuckdbSession, name: TableName, actions: string[]): Promise<void> {
  const table = `${await qualifiedSchema(session, name)}.${quoteName(name.name)}`;
  noteChange(session, name, 'shape');
  try {
    for (const action of actions) await session.run(`ALTER TABLE ${table} ${action}`);
    session.context.log(`${quoteName(name.name)} was widened to follow its source: ${actions.join(', ')}.`);
  } catch (error) {
    if (!(error instanceof DuckdbError) || !/^(Dependency|Catalog|Binder) Error/.test(error.message)) throw error;
  }
}
