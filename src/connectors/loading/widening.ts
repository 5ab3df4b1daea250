// How a table follows its source: its columns grow, and none shrinks or goes.
import type { LogicalType } from '../types.ts';
import { INTEGER_DIGITS } from './conversion.ts';
import type { ExistingColumn, ExistingTable, Layout } from './layout.ts';
import type { Write } from './writer.ts';

/** The comment on a table that a load created. */
export const OWN_TABLE = 'Created by Millrace';

export interface Widening<Existing extends ExistingColumn = ExistingColumn> {
  column: Existing;
  /** A type that holds every value of the old type, and of the source's. */
  type?: LogicalType;
  /** Whether NOT NULL must go. */
  allowsNull: boolean;
}

function digitsOf(type: LogicalType): { whole: number; scale: number } | undefined {
  if (type.kind === 'integer') return { whole: INTEGER_DIGITS[type.bits], scale: 0 };
  if (type.kind === 'decimal' && type.precision !== undefined)
    return { whole: type.precision - (type.scale ?? 0), scale: type.scale ?? 0 };
  return type.kind === 'decimal' || type.kind === 'float' ? { whole: Infinity, scale: Infinity } : undefined;
}

/** Undefined if `stored` is wide enough, or of another family. Then each value is checked as it comes. */
function widerType(stored: LogicalType, source: LogicalType): LogicalType | undefined {
  if (stored.kind === 'text') {
    if (source.kind !== 'text') return undefined;
    return (source.length ?? Infinity) > (stored.length ?? Infinity) ? source : undefined;
  }
  if (stored.kind === 'date') return source.kind === 'timestamp' ? source : undefined;
  // A stored 0.1 shows as 0.10000000149 afterwards, unless the connector can widen it by way of its text.
  if (stored.kind === 'float') return source.kind === 'float' && source.bits > stored.bits ? source : undefined;
  if (stored.kind === 'integer' && source.kind === 'integer') return source.bits > stored.bits ? source : undefined;
  if (stored.kind === 'integer' && stored.bits < 64 && source.kind === 'float') return { kind: 'float', bits: 64 };
  const [has, needs] = [digitsOf(stored), digitsOf(source)];
  if (!has || !needs || (needs.whole <= has.whole && needs.scale <= has.scale)) return undefined;
  const scale = Math.max(has.scale, needs.scale);
  const precision = Math.max(has.whole, needs.whole) + scale;
  return precision === Infinity ? { kind: 'decimal' } : { kind: 'decimal', precision, scale };
}

/** What to alter before a write. A column that the source has dropped stays, and must take NULL in new rows. */
export function widenings<Existing extends ExistingColumn>(
  { widens }: Pick<Write, 'widens'>,
  table: ExistingTable<Existing>,
  { placements, key, mode }: Layout<Existing>,
): Widening<Existing>[] {
  if (mode === 'delete' || !(widens === 'any' || (widens === 'own' && table.isOwn))) return [];
  return table.columns.flatMap((column) => {
    const source = placements.find(({ existing }) => existing === column)?.source;
    const type = source && widerType(column.type, source.type);
    const isKey = key.includes(column.name) || table.key.includes(column.name);
    const getsNull = source ? source.nullable : mode !== 'update' && !column.hasDefault;
    const allowsNull = getsNull && !column.nullable && !isKey;
    return !column.generated && (type || allowsNull) ? { column, type, allowsNull } : [];
  });
}
