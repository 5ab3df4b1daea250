// Keeps a processor's databases open from one item to the next.

import { Failure } from '../../common/failure.ts';
import { openDatabase } from '../../connectors/connect.ts';
import type { Database, Rows, SqlAccess, TableEntry } from '../../connectors/database.ts';
import { steadyNow } from '../../connectors/local/clocks.ts';
import type { Column } from '../../connectors/types.ts';
import type { SqlDialect } from '../../language/sql/dialect.ts';
import { SourceTables } from '../../replicate/source-tables.ts';
import type { ServiceContext } from '../processor.ts';
import { requiredColumns } from './required-columns.ts';

/** Short enough that no server or firewall has dropped the connection, and that a changed table is soon seen. */
const IDLE_MS = 3000;
const TRANSIENT =
  /connection was lost|deadlock|lock wait timeout|could not serialize|lock timeout|database is locked|conflict on/i;

class Unreachable extends Failure {}

/** Whether the same work may succeed later. */
export function isTransient(error: unknown): boolean {
  return error instanceof Unreachable || (error instanceof Failure && TRANSIENT.test(error.problem));
}

/** Whether the server may have done what it was last asked. */
export const isCut = (error: unknown): boolean => error instanceof Failure && /connection was lost/.test(error.problem);

export interface Table {
  entry: TableEntry;
  columns: Column[];
  key: string[];
  /** The columns for which an insert must give a value. */
  required: string[];
  dialect: SqlDialect;
}

export class Connection {
  private readonly tables = new Map<string, { table: Table; until: number }>();

  constructor(
    readonly database: Database,
    readonly sql: SqlAccess,
    private readonly name: string,
  ) {}

  async table(name: string): Promise<Table> {
    const known = this.tables.get(name);
    if (known && known.until > steadyNow()) return known.table;
    const entry = (await SourceTables.of(this.database, this.name)).get(name);
    const { columns, key } = await this.database.rowsOf(entry);
    const table = { entry, columns, key, required: await requiredColumns(this.sql, entry), dialect: this.sql.dialect };
    this.tables.set(name, { table, until: steadyNow() + IDLE_MS });
    return table;
  }

  /** Undefined for what only the database can resolve, such as a synonym or a join. */
  async rowsIfTable(name: string | undefined): Promise<Rows | undefined> {
    // Only a server commits out of order, and SQLite would read a whole table to describe it.
    if (name === undefined || this.database.takesOneWriter) return undefined;
    const entry = (await SourceTables.of(this.database, this.name)).find(name.replace(/["`[\]]/g, ''));
    return entry && this.database.rowsOf(entry);
  }
}

export class Pool {
  private readonly idle = new Map<Connection, NodeJS.Timeout>();

  constructor(
    private readonly name: string,
    private readonly access: 'read' | 'write',
    private readonly context: ServiceContext,
  ) {}

  /** A connection on which work failed is closed, which rolls it back. */
  async use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    const [connection = await this.open()] = this.idle.keys();
    clearTimeout(this.idle.get(connection));
    this.idle.delete(connection);
    try {
      const result = await work(connection);
      this.idle.set(connection, setTimeout(() => this.end(connection), IDLE_MS).unref());
      return result;
    } catch (error) {
      await this.end(connection);
      throw error;
    }
  }

  readonly close = async (): Promise<void> => {
    await Promise.all([...this.idle.keys()].map((connection) => this.end(connection)));
  };

  private async end(connection: Connection): Promise<void> {
    clearTimeout(this.idle.get(connection));
    this.idle.delete(connection);
    // Its work is committed or has failed already, so a fault in closing changes nothing.
    await connection.database.close().catch(() => {});
  }

  private async open(): Promise<Connection> {
    const settings = this.context.connection(this.name);
    const database = await openDatabase(settings, this.access, this.context).catch((error: unknown) => {
      throw error instanceof Failure ? new Unreachable(error.problem, error.fix) : error;
    });
    if (database.sql) return new Connection(database, database.sql, settings.name);
    await database.close();
    throw new Failure(`The connection "${settings.name}" does not run SQL.`, 'Name a database instead.');
  }
}
