import { quoteText } from '../../language/sql/literal.ts';
import type { TableEntry, TableName } from '../database.ts';
import { OWN_TABLES } from '../drafts.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import type { ServerTable } from '../servers/session.ts';
import type { MysqlConnection } from './connection.ts';
import { type MysqlColumn, mysqlColumn } from './types.ts';

const SYSTEM_SCHEMAS = "('mysql', 'information_schema', 'performance_schema', 'sys')";

const schemaOf = ({ schema }: TableName): string => (schema === undefined ? 'DATABASE()' : quoteText(schema));

export interface MysqlTable extends ServerTable<MysqlColumn> {
  /** As `BASE TABLE` or `VIEW`. */
  kind: string;
}

export class MysqlCatalog {
  /** @param database The connection's own, if it has one. */
  constructor(
    private readonly connection: MysqlConnection,
    private readonly database: string | null,
    private readonly isMariadb: boolean,
  ) {}

  /** The server's other databases are its schemas. */
  async listTables(): Promise<TableEntry[]> {
    const rows = await this.connection.select(`
      SELECT table_schema, table_name, table_type FROM information_schema.tables
      WHERE table_schema NOT IN ${SYSTEM_SCHEMAS} OR table_schema = DATABASE()
      ORDER BY 1, 2`);
    return rows
      .map(([schema, name, type]) => ({ ...this.entry(schema, name), derived: !/TABLE|VERSIONED/.test(type ?? '') }))
      .filter(({ name }) => !name.startsWith(OWN_TABLES));
  }

  async listOwnTables(schema: string | undefined): Promise<string[]> {
    const rows = await this.connection.select(`
      SELECT table_name FROM information_schema.tables
      WHERE table_schema = ${schemaOf({ schema, name: '' })} AND table_name LIKE '${OWN_TABLES}%'`);
    return rows.map(([name]) => name as string);
  }

  async listReferences(): Promise<[TableEntry, TableEntry][]> {
    const rows = await this.connection.select(`
      SELECT table_schema, table_name, referenced_table_schema, referenced_table_name
      FROM information_schema.key_column_usage
      WHERE referenced_table_name IS NOT NULL AND table_schema NOT IN ${SYSTEM_SCHEMAS}`);
    return rows.map(([schema, name, parentSchema, parent]) => [
      this.entry(schema, name),
      this.entry(parentSchema, parent),
    ]);
  }

  async describe(table: TableName): Promise<MysqlTable | undefined> {
    const select = (list: string, view: string, rest = '', schemaColumn = 'table_schema') =>
      this.connection.select(`
        SELECT ${list} FROM information_schema.${view}
        WHERE ${schemaColumn} = ${schemaOf(table)} AND table_name = ${quoteText(table.name)} ${rest}`);
    const described = await select(
      'column_name, column_type, is_nullable, extra, character_set_name, column_comment, collation_name, column_default',
      'columns',
      'ORDER BY ordinal_position',
    );
    if (described.length === 0) return undefined;
    const key = await select('column_name', 'statistics', "AND index_name = 'PRIMARY' ORDER BY seq_in_index");
    const transactional = 'SELECT transactions FROM information_schema.engines e WHERE e.engine = t.engine';
    const [[count, kind, remark, engine, transactions] = []] = await select(
      `table_rows, table_type, table_comment, engine, (${transactional})`,
      'tables t',
    );
    const mayHoldJson = this.isMariadb && described.some(([, type]) => type === 'longtext');
    const checks = mayHoldJson ? await select('check_clause', 'check_constraints', '', 'constraint_schema') : [];
    const jsonColumns = checks.map(([clause]) => /^json_valid\(["`](.*)["`]\)$/.exec(clause ?? '')?.[1]);
    const columns = described.map(([name, typeName, nullable, extra, charset, comment, collation, fallback]) =>
      mysqlColumn({
        name: name as string,
        typeName: typeName as string,
        nullable: nullable === 'YES',
        generated: /(VIRTUAL|STORED) GENERATED/.test(extra ?? ''),
        isVirtual: /VIRTUAL GENERATED/.test(extra ?? ''),
        hasDefault: fallback !== null || /auto_increment/.test(extra ?? ''),
        collation: collation ?? undefined,
        charset: charset ?? undefined,
        comment: comment ?? '',
        holdsJson: jsonColumns.includes(name as string),
      }),
    );
    const refusal = {
      problem: `its engine, ${engine}, has no transactions, so a failed load would leave it half written`,
      fix: 'Change it with ALTER TABLE … ENGINE = InnoDB.',
    };
    return {
      columns,
      // The key of a system-versioned table ends with a hidden column.
      key: key.flatMap(([name]) => columns.find((column) => column.name === name)?.name ?? []),
      kind: kind as string,
      isOwn: remark === OWN_TABLE,
      estimatedCount: Number(count) || undefined,
      refusal: transactions === 'NO' ? refusal : undefined,
    };
  }

  private entry(schema?: string | null, name?: string | null): TableEntry {
    const inDefaultSchema = schema === this.database;
    return {
      schema: schema as string,
      name: name as string,
      inDefaultSchema,
      elsewhere: !inDefaultSchema && this.database !== null,
    };
  }
}
