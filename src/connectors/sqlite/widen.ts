// Alters a table to follow its source. SQLite holds a value to no size, but its declared type tells readers one.
import type { Database as Sqlite } from 'better-sqlite3';
import { quoteName } from '../../language/sql/token.ts';
import { type ExistingTable, type LoadShape, planLayout } from '../loading/layout.ts';
import { type Widening, widenings } from '../loading/widening.ts';
import { describeTable } from './catalog.ts';
import { affinityOf, EXACT_DIGITS, NAMING, sqliteType } from './types.ts';

/** SQLite's documented way to change a definition in a manner that leaves the stored rows valid. */
function redeclare(sqlite: Sqlite, table: string, old: string, wider: string): void {
  const version = sqlite.pragma('schema_version', { simple: true }) as number;
  sqlite.unsafeMode(true).pragma('writable_schema = ON');
  try {
    sqlite
      .prepare(`UPDATE sqlite_schema SET sql = replace(sql, ?, ?) WHERE type = 'table' AND name = ? COLLATE NOCASE`)
      .run(old, wider, table);
    sqlite.pragma(`schema_version = ${version + 1}`);
  } finally {
    sqlite.pragma('writable_schema = RESET');
    sqlite.unsafeMode(false);
  }
}

function widen(sqlite: Sqlite, table: string, isKey: boolean, { column, type, allowsNull }: Widening): void {
  const name = quoteName(column.name);
  if (allowsNull) sqlite.exec(`ALTER TABLE ${quoteName(table)} ALTER COLUMN ${name} DROP NOT NULL`);
  // An INTEGER key is the row's id, and is not stored as a column is.
  if (!type || isKey) return;
  const wider = sqliteType({ name, type, nullable: true });
  redeclare(sqlite, table, `${name} ${column.typeName}`, `${name} ${wider}`);
  if (affinityOf(wider) === affinityOf(column.typeName)) return;
  sqlite.exec(`UPDATE ${quoteName(table)} SET ${name} = CAST(${name} AS TEXT); REINDEX ${quoteName(table)}`);
}

export function widenedTable(sqlite: Sqlite, shape: LoadShape): ExistingTable | undefined {
  const { name } = shape.table;
  const existing = describeTable(sqlite, name);
  if (!existing) return undefined;
  const layout = planLayout(shape, existing, NAMING);
  // A computed decimal whose values are short stays a number, as it did when the table was made.
  const isShort = ({ column }: Widening) =>
    layout.placements.some(
      ({ existing, source }) => existing === column && (source.digitsSeen ?? Infinity) <= EXACT_DIGITS,
    );
  const needed = widenings(shape, existing, layout).map((one) => (isShort(one) ? { ...one, type: undefined } : one));
  for (const one of needed) widen(sqlite, name, existing.key.includes(one.column.name), one);
  return needed.length > 0 ? describeTable(sqlite, name) : existing;
}
