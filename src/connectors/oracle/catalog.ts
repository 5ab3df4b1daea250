import { quoteText } from '../../language/sql/literal.ts';
import type { TableEntry, TableName } from '../database.ts';
import { OWN_TABLES } from '../drafts.ts';
import type { Converter } from '../loading/conversion.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import type { ServerTable, TextRow } from '../servers/session.ts';
import type { OracleConnection } from './connection.ts';
import { type OracleColumn, oracleColumn } from './types.ts';

const optional = (text: string | null | undefined): number | undefined => (text == null ? undefined : Number(text));

export class OracleCatalog {
  constructor(
    private readonly connection: OracleConnection,
    private readonly schema: string,
    private readonly inCharacterSet?: Converter,
  ) {}

  async listTables(): Promise<TableEntry[]> {
    const rows = await this.connection.select(`
      SELECT owner, object_name, object_type FROM all_objects
      WHERE object_type IN ('TABLE', 'VIEW') AND generated = 'N' AND secondary = 'N' AND object_name NOT LIKE 'BIN$%'
        AND (oracle_maintained = 'N' OR owner = ${quoteText(this.schema)})
      ORDER BY 1, 2`);
    return rows
      .map((row) => ({ ...this.entry(row), derived: row[2] === 'VIEW' }))
      .filter(({ name }) => !name.startsWith(OWN_TABLES));
  }

  async listReferences(): Promise<[TableEntry, TableEntry][]> {
    const rows = await this.connection.select(`
      SELECT c.owner, c.table_name, p.owner, p.table_name FROM all_constraints c
      JOIN all_constraints p ON p.owner = c.r_owner AND p.constraint_name = c.r_constraint_name
      WHERE c.constraint_type = 'R'`);
    return rows.map((row) => [this.entry(row), this.entry(row.slice(2))]);
  }

  /** A name that was created without quotes is stored in upper case, and is found in any. */
  async storedAs({ schema, name }: TableName): Promise<TableName> {
    const either = async (view: string, column: string, written: string, condition = '1 = 1') => {
      const found = await this.connection.select(
        `SELECT ${column} FROM ${view} WHERE ${condition} AND ${column} IN (${quoteText(written)}, ${quoteText(written.toUpperCase())})`,
      );
      return found.length === 1 ? (found[0]?.[0] as string) : written;
    };
    const owner = schema === undefined ? undefined : await either('all_users', 'username', schema);
    return {
      schema: owner,
      name: await either('all_tables', 'table_name', name, `owner = ${quoteText(owner ?? this.schema)}`),
    };
  }

  async describe({ schema = this.schema, name }: TableName): Promise<ServerTable<OracleColumn> | undefined> {
    const isIt = (alias: string) =>
      `${alias}.owner = ${quoteText(schema)} AND ${alias}.table_name = ${quoteText(name)}`;
    const rows = await this.connection.select(`
      SELECT column_name, data_type, data_precision, data_scale, char_length, nullable, virtual_column, default_length
      FROM all_tab_cols c WHERE ${isIt('c')} AND user_generated = 'YES' ORDER BY column_id, internal_column_id`);
    if (rows.length === 0) return undefined;
    const key = await this.connection.select(`
      SELECT k.column_name FROM all_constraints c
      JOIN all_cons_columns k ON k.owner = c.owner AND k.constraint_name = c.constraint_name
      WHERE ${isIt('c')} AND c.constraint_type = 'P' ORDER BY k.position`);
    const [[count] = []] = await this.connection.select(`SELECT num_rows FROM all_tables t WHERE ${isIt('t')}`);
    const [[remark] = []] = await this.connection.select(`SELECT comments FROM all_tab_comments t WHERE ${isIt('t')}`);
    const columns = rows.map(([name, dataType, precision, scale, length, nullable, virtual, fallback]) =>
      oracleColumn(
        {
          ...{ name: name as string, dataType: dataType as string, hasDefault: fallback !== null },
          ...{ precision: optional(precision), scale: optional(scale), length: optional(length) },
          // An XMLTYPE is listed as virtual, though it is stored.
          ...{ nullable: nullable === 'Y', generated: virtual === 'YES' && dataType !== 'XMLTYPE' },
        },
        this.inCharacterSet,
      ),
    );
    return {
      columns,
      key: key.map(([column]) => column as string),
      estimatedCount: Number(count) || undefined,
      isOwn: remark === OWN_TABLE,
    };
  }

  private entry([schema, name]: TextRow): TableEntry {
    const inDefaultSchema = schema === this.schema;
    return { schema: schema as string, name: name as string, inDefaultSchema, elsewhere: !inDefaultSchema };
  }
}
