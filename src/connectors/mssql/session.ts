import { quoteName } from '../../language/sql/token.ts';
import type { Database } from '../database.ts';
import { nameList, qualified } from '../loading/sql-text.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import { openServer, startSession } from '../servers/database.ts';
import { ServerError } from '../servers/errors.ts';
import { isTextual } from '../servers/narrowing.ts';
import type { ServerSession, Traits } from '../servers/session.ts';
import { type DriverValue, wireBatch } from '../servers/text-rows.ts';
import { shortHash } from '../servers/transaction.ts';
import { differsUncommitted } from '../servers/uncommitted.ts';
import { sessionNames } from '../session-names.ts';
import { describeTable, listReferences, listTables } from './catalog.ts';
import { MssqlConnection, type MssqlOpening, national } from './connection.ts';
import { executeMssql } from './execute.ts';
import { mssqlTypes } from './new-types.ts';
import { createStage, feedMssql, stagedStatements } from './staging.ts';
import { BINARY_COLLATION, type MssqlColumn, mssqlStorable, SYSTEM } from './types.ts';

/** The server refuses to compare these, or takes a variant's number for other than its text. */
const INCOMPARABLE = /^(n?text|image|xml|json|vector|geography|geometry|sql_variant)$/;

/** A killed attempt's statement may still be running. A user who may not end sessions sees no others. */
async function endOrphans(connection: MssqlConnection): Promise<void> {
  const { ofTask, ours } = sessionNames(connection.context.tag);
  const orphans = await connection.select(`
    SELECT session_id FROM sys.dm_exec_sessions
    WHERE CHARINDEX(${national(ofTask)}, program_name) = 1 AND program_name <> ${national(ours)} AND login_name = SUSER_SNAME()`);
  for (const [id] of orphans) await connection.send(`KILL ${id}`).catch(() => {});
}

/** A snapshot begins with its first reading. The readers do theirs while a lock, which is not waited for, keeps writers out. */
async function shareSnapshot(connection: MssqlConnection, table: string, readers: ServerSession<MssqlColumn>[]) {
  const [[allows] = []] = await connection.select(
    'SELECT CAST(snapshot_isolation_state AS int) FROM sys.databases WHERE database_id = DB_ID()',
  );
  if (allows !== '1') return undefined;
  const touch = `SELECT TOP 1 1 FROM ${table}`;
  await connection.run('BEGIN TRANSACTION');
  try {
    await connection.select(`${touch} WITH (TABLOCK, HOLDLOCK, NOWAIT)`);
    for (const reader of readers) {
      await reader.run('SET TRANSACTION ISOLATION LEVEL SNAPSHOT; BEGIN TRANSACTION');
      await reader.select(`${touch} WITH (NOWAIT)`);
    }
    return '';
  } catch (error) {
    if (error instanceof ServerError) return undefined;
    throw error;
  } finally {
    await connection.send('IF @@TRANCOUNT > 0 ROLLBACK').catch(connection.drop);
  }
}

async function sessionOn(connection: MssqlConnection): Promise<ServerSession<MssqlColumn>> {
  if (connection.context.followsCrash) await endOrphans(connection);
  const [[ignoresCase] = []] = await connection.select("SELECT IIF('a' = 'A', 1, 0)");
  const naming = { ignoresCase: ignoresCase === '1', mostCharacters: 128 };
  const traits: Traits = {
    system: SYSTEM,
    product: 'SQL Server',
    dialect: 'mssql',
    tableNaming: naming,
    columnNaming: { ...naming, ignoresCase: true },
    definitionsCommit: false,
    widensFloats: true,
    decimals: { precision: 38, scale: 38 },
    storable: mssqlStorable,
    typesOf: mssqlTypes,
  };
  const sendOrDrop = (sql: string) => connection.send(sql).catch(connection.drop);
  let current: string | undefined;

  return {
    traits,
    get isLost() {
      return connection.isLost;
    },
    async prepareFor(purpose) {
      // A user's batch must stop at its first error, and a load must be able to go back to a savepoint.
      if (purpose !== current) await connection.run(`SET XACT_ABORT ${purpose === 'statements' ? 'ON' : 'OFF'}`);
      current = purpose;
    },
    select: (sql) => connection.select(sql),
    run: (sql) => connection.run(sql),
    execute: (batch, receive) => executeMssql(connection, batch, receive),
    begin: async () => void (await connection.run('BEGIN TRANSACTION')),
    async commit() {
      connection.context.signal.throwIfAborted();
      await connection.send('WHILE @@TRANCOUNT > 0 COMMIT');
    },
    rollBack: () => sendOrDrop('IF @@TRANCOUNT > 0 ROLLBACK'),
    savepoint: async (action) =>
      void (await connection.run(`${action === 'set' ? 'SAVE' : 'ROLLBACK'} TRANSACTION attempt`)),
    close: () => connection.close(),
    listTables: () => listTables(connection),
    listReferences: () => listReferences(connection),
    describe: (table) => describeTable(connection, table),
    // Without READ_COMMITTED_SNAPSHOT the second reading waits for the writers, as the load's own would.
    isReplica: async () =>
      (await connection.select("SELECT 1 WHERE DATABASEPROPERTYEX(DB_NAME(), 'Updateability') = 'READ_ONLY'")).length >
      0,
    watchWriters(_table, from, columns) {
      const values = `BINARY_CHECKSUM(${nameList(columns)})`;
      return () => differsUncommitted(connection, `SELECT COUNT_BIG(*), SUM(CAST(${values} AS bigint)) FROM ${from}`);
    },
    shareSnapshot: (table, readers) => shareSnapshot(connection, table, readers),
    comparing: {
      ordersTextByBytes: false,
      operand(column, isOrdered) {
        const name = quoteName(column.name);
        if (isOrdered && isTextual(column)) return `CONVERT(nvarchar(max), ${name}) COLLATE ${BINARY_COLLATION}`;
        return INCOMPARABLE.test(column.typeName) ? undefined : name;
      },
      // The outer conversion makes a `datetime` equal to its own text.
      literal: (text, { fromText, typeName }) =>
        typeName === 'datetime' ? `CONVERT(datetime, ${fromText(national(text))})` : fromText(national(text)),
      limit: (count, isOrdered) =>
        `${isOrdered ? '' : 'ORDER BY (SELECT 0) '}OFFSET 0 ROWS FETCH FIRST ${count} ROWS ONLY`,
    },
    async *read(select, columns) {
      for await (const piece of connection.stream(select)) {
        if ('rows' in piece && piece.rows.length > 0) yield wireBatch(piece.rows as DriverValue[][], columns);
      }
    },
    async takeTurn(table) {
      const lock = `@Resource = 'millrace ${shortHash(qualified(table).toLowerCase())}', @LockOwner = 'Session'`;
      const [[status] = []] = await connection.select(
        `DECLARE @status int; EXEC @status = sp_getapplock ${lock}, @LockMode = 'Exclusive', @LockTimeout = -1; SELECT @status`,
      );
      if (Number(status) < 0) throw new ServerError('it was chosen to end a deadlock with another load');
      return () => sendOrDrop(`EXEC sp_releaseapplock ${lock}`);
    },
    // CREATE SCHEMA must be alone in its batch.
    createSchema: (schema, define) =>
      define(`IF SCHEMA_ID(${national(schema)}) IS NULL EXEC(${national(`CREATE SCHEMA ${quoteName(schema)}`)})`),
    createStage: (table, layout) => createStage(connection, table, layout),
    feed: (feed) => feedMssql(connection, feed),
    staged: stagedStatements(connection),
    async checkCreatable() {
      const [[may] = []] = await connection.select("SELECT HAS_PERMS_BY_NAME(DB_NAME(), 'DATABASE', 'CREATE TABLE')");
      if (may === '0') throw new ServerError('the user lacks CREATE TABLE', 'privilege');
    },
    createTable: (create, { schema, name }) => [
      create,
      `DECLARE @schema sysname = ${schema === undefined ? 'SCHEMA_NAME()' : national(schema)};
       EXEC sp_addextendedproperty 'MS_Description', ${national(OWN_TABLE)}, 'SCHEMA', @schema, 'TABLE', ${national(name)}`,
    ],
    async alterColumn(table, { column, typeName = column.typeName, allowsNull }) {
      const collation = column.collation && !typeName.includes('COLLATE') ? ` COLLATE ${column.collation}` : '';
      const nullability = column.nullable || allowsNull ? 'NULL' : 'NOT NULL';
      return `ALTER TABLE ${table} ALTER COLUMN ${quoteName(column.name)} ${typeName}${collation} ${nullability}`;
    },
    addColumn: (table, definition) => `ALTER TABLE ${table} ADD ${definition}`,
  };
}

export function openMssql(opening: MssqlOpening): Promise<Database> {
  return openServer(async () => startSession(await MssqlConnection.open(opening), sessionOn, opening));
}
