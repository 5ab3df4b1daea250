// Alters a table to follow its source. SQLite holds a value to no size, but its declared type tells readers one.
import type { Database as Sqlite } from 'better-sqlite3';
import { quoteName } from '../../language/sql/token.ts';
import { type ExistingTable, type LoadShape, planLayout } from '../loading/layout.ts';
import { type Widening, widenings } from '../loading/widening.ts';
import { describeTable } from './catalog.ts';
import { affinityOf, NAMING, sqliteType } from './types.ts';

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

function widen(sqlite: Sqlite, table: string, { column, allowsNull }: Widening, wider: string | undefined): void {
  const name = quoteName(column.name);
  if (allowsNull) sqlite.exec(`ALTER TABLE ${quoteName(table)} ALTER COLUMN ${name} DROP NOT NULL`);
  if (!wider) return;
  redeclare(sqlite, table, `${name} ${column.typeName}`, `${name} ${wider}`);
  if (affinityOf(wider) === affinityOf(column.typeName)) return;
  sqlite.exec(`UPDATE ${quoteName(table)} SET ${name} = CAST(${name} AS TEXT); REINDEX ${quoteName(table)}`);
}

export function widenedTable(sqlite: Sqlite, shape: LoadShape): ExistingTable | undefined {
  const { name } = shape.table;
  const existing = describeTable(sqlite, name);
  if (!existing) return undefined;
  const layout = planLayout(shape, existing, NAMING);
  const needed = widenings(shape, existing, layout);
  for (const one of needed) {
    const source = layout.placements.find((placement) => placement.existing === one.column)?.source;
    // Numbers become text only if the source's would, in a new table.
    const staysNumeric =
      !!source && ![sqliteType(source), one.column.typeName].some((type) => affinityOf(type) === 'text');
    const type =
      one.type && sqliteType({ name, type: one.type, nullable: true, digitsSeen: staysNumeric ? 0 : undefined });
    // An INTEGER key is the row's id, and is not stored as a column is.
    widen(sqlite, name, one, existing.key.includes(one.column.name) ? undefined : type);
  }
  return needed.length > 0 ? describeTable(sqlite, name) : existing;
}
