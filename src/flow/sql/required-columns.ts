import type { SqlAccess, TableEntry } from '../../connectors/database.ts';
import { runScript } from '../../connectors/script.ts';
import { quoteText } from '../../language/sql/literal.ts';

function queryFor(dialect: SqlAccess['dialect'], { schema, name }: TableEntry): string | undefined {
  // A backslash means different things to different servers. With no answer, the database is left to refuse a row.
  if (`${schema}${name}`.includes('\\') || dialect === 'mssql' || dialect === 'oracle') return undefined;
  if (dialect === 'sqlite') {
    return `SELECT name FROM pragma_table_info(${quoteText(name)})
      WHERE "notnull" AND dflt_value IS NULL AND NOT (pk > 0 AND upper(type) = 'INTEGER')`;
  }
  const isMysql = dialect.startsWith('mysql');
  const place = schema === undefined ? (isMysql ? 'database()' : 'current_schema()') : quoteText(schema);
  const isPlain = isMysql
    ? "extra = ''"
    : "coalesce(is_identity, 'NO') = 'NO' AND coalesce(is_generated, 'NEVER') = 'NEVER'";
  return `SELECT column_name FROM information_schema.columns WHERE table_schema = ${place}
    AND table_name = ${quoteText(name)} AND is_nullable = 'NO' AND column_default IS NULL AND ${isPlain}`;
}

/** The NOT NULL columns that the database has no value of its own for. */
export async function requiredColumns(sql: SqlAccess, table: TableEntry): Promise<string[]> {
  const query = queryFor(sql.dialect, table);
  const names: string[] = [];
  if (query) await runScript(sql, query, ({ rows }) => void names.push(...rows.map(([cell]) => cell?.text ?? '')));
  return names;
}
