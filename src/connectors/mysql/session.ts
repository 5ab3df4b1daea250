import type { SqlDialect } from '../../language/sql/dialect.ts';
import { quoteText } from '../../language/sql/literal.ts';
import { quoteName } from '../../language/sql/token.ts';
import type { Database, TableName } from '../database.ts';
import { qualified } from '../loading/sql-text.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import { uninterrupted } from '../servers/address.ts';
import { openServer, startSession } from '../servers/database.ts';
import { ServerError } from '../servers/errors.ts';
import type { ServerSession, Traits } from '../servers/session.ts';
import { finiteValues } from '../servers/storable.ts';
import { shortHash } from '../servers/transaction.ts';
import { differsUncommitted } from '../servers/uncommitted.ts';
import { modifyColumn } from './alter.ts';
import { MysqlCatalog, type MysqlTable } from './catalog.ts';
import { MYSQL_COMPARING } from './comparing.ts';
import { MysqlConnection, type MysqlOpening } from './connection.ts';
import { LOCK_WAIT_TIMEOUT } from './errors.ts';
import { executeMysql } from './execute.ts';
import { insertRows, loadData } from './feed.ts';
import { mysqlChangeLog } from './log/change-log.ts';
import { mysqlTypes } from './new-types.ts';
import { describeQuery } from './query.ts';
import { readRows } from './read.ts';
import { beginSnapshot, whileUnwritten } from './snapshot.ts';
import { createStage, stagedStatements } from './staging.ts';
import { type MysqlColumn, SYSTEM } from './types.ts';

/** A name has at most three bytes for a character, and does not end in a space. */
const NAMING = { mostCharacters: 64, refused: /[\u{10000}-\u{10ffff}]|[ \t\r\n]+$/gu };
const A_DAY = 86_400;
const SIDE_LOCK_WAIT_SECONDS = 10;

/** Whatever the server's defaults are, rows in transit are spelt, checked and counted in one way. */
const TRANSIT_SETTINGS = {
  sql_mode: "'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'",
  time_zone: "'+00:00'",
  default_storage_engine: 'InnoDB',
  sql_select_limit: '18446744073709551615',
  sql_safe_updates: 0,
  sql_big_selects: 1,
  sql_notes: 1,
  // A slow source or destination keeps the server waiting.
  net_read_timeout: A_DAY,
  net_write_timeout: A_DAY,
  wait_timeout: A_DAY,
};
/** The first refuses a wide table whose rows would fit, and the second lets keys with no index be joined by hash. */
const MARIADB_SETTINGS = { innodb_strict_mode: 0, join_cache_level: 4 };

export interface MysqlSession extends ServerSession<MysqlColumn> {
  connection: MysqlConnection;
  isMariadb: boolean;
  another(): Promise<MysqlSession>;
  describe(table: TableName): Promise<MysqlTable | undefined>;
}

function dialectOf(sqlMode: string): SqlDialect {
  const modes = sqlMode.split(',');
  return `mysql${modes.includes('ANSI_QUOTES') ? '+quotes' : ''}${modes.includes('NO_BACKSLASH_ESCAPES') ? '+plain' : ''}`;
}

async function sessionOn(connection: MysqlConnection): Promise<MysqlSession> {
  await connection.run('SET NAMES utf8mb4, autocommit = 1');
  await connection.register();
  const [[version, sqlMode, foldsNames, localInfile, database = null] = []] = await connection.select(
    'SELECT @@version, @@sql_mode, @@lower_case_table_names, @@local_infile, DATABASE() LIMIT 1',
  );
  const isMariadb = /mariadb/i.test(version ?? '');
  const collation = isMariadb ? 'utf8mb4_nopad_bin' : version?.startsWith('5.') ? 'utf8mb4_bin' : 'utf8mb4_0900_bin';
  const traits: Traits = {
    system: SYSTEM,
    product: isMariadb ? 'MariaDB' : 'MySQL',
    dialect: dialectOf(sqlMode ?? ''),
    tableNaming: { ignoresCase: foldsNames !== '0', ...NAMING },
    columnNaming: { ignoresCase: true, ...NAMING, fold: (name) => name.toLowerCase() },
    definitionsCommit: true,
    canOverwrite: true,
    widensFloats: true,
    decimals: { precision: 65, scale: isMariadb ? 38 : 30 },
    storable: finiteValues,
    typesOf: (columns, key) => mysqlTypes(columns, key, collation),
  };
  const catalog = new MysqlCatalog(connection, database, isMariadb);
  const settings = Object.entries({ ...TRANSIT_SETTINGS, ...(isMariadb ? MARIADB_SETTINGS : {}) });
  const run = async (sql: string) => (await connection.run(sql)).affectedRows;
  const another = () => sideSession(connection.opening);
  let current = 'statements';

  return {
    connection,
    isMariadb,
    traits,
    get isLost() {
      return connection.isLost;
    },
    async prepareFor(purpose) {
      if (purpose === current) return;
      const inTransit = purpose === 'transit';
      const assignments = settings.map(([name, value]) => `${name} = ${inTransit ? value : `@@global.${name}`}`);
      await run(`SET NAMES utf8mb4, ${assignments.join(', ')}`);
      current = purpose;
    },
    select: (sql) => connection.select(sql),
    run,
    execute: (statement, receive) => executeMysql(connection, statement, receive),
    async begin() {
      // A snapshot would hide the tables that a load creates, and lock the gaps between the rows that it touches.
      if (current === 'transit') await run('SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED');
      // Unlike START TRANSACTION, it still holds after a statement that commits by itself.
      await run('SET autocommit = 0');
    },
    async commit() {
      connection.context.signal.throwIfAborted();
      await connection.send('COMMIT AND NO CHAIN NO RELEASE');
      await connection.sendOrDrop('SET autocommit = 1');
    },
    async rollBack() {
      await connection.sendOrDrop('ROLLBACK AND NO CHAIN NO RELEASE');
      await connection.sendOrDrop('SET autocommit = 1');
    },
    savepoint: async (action) => void (await run(`${action === 'set' ? '' : 'ROLLBACK TO '}SAVEPOINT attempt`)),
    another,
    close: () => connection.close(),
    listTables: () => catalog.listTables(),
    listReferences: () => catalog.listReferences(),
    describe: (table) => catalog.describe(table),
    isReplica: async () =>
      (await connection.select('SELECT 1 FROM DUAL WHERE @@read_only OR @@innodb_read_only')).length > 0,
    watchWriters(_table, from, columns) {
      const values = columns.map((name) => `HEX(CONCAT(${quoteName(name)}))`);
      return () =>
        differsUncommitted(connection, `SELECT COUNT(*), SUM(CRC32(CONCAT_WS(',', ${values}))) FROM ${from}`);
    },
    async shareSnapshot(table, readers) {
      const isShared = await whileUnwritten(another, [table], () => Promise.all(readers.map(beginSnapshot)));
      return isShared ? '' : undefined;
    },
    // It needs WITH, which MySQL 5 lacks.
    describeQuery: isMariadb || !version?.startsWith('5.') ? (query) => describeQuery(connection, query) : undefined,
    comparing: MYSQL_COMPARING,
    read: (select, columns) => readRows(connection, select, columns),
    async takeTurn({ schema = database ?? '', name }) {
      const lock = `'millrace table ${shortHash(qualified({ schema, name }).toLowerCase())}'`;
      while ((await connection.select(`SELECT GET_LOCK(${lock}, ${A_DAY})`))[0]?.[0] !== '1');
      return () => connection.sendOrDrop(`DO RELEASE_LOCK(${lock})`);
    },
    async createSchema(schema, define) {
      // IF NOT EXISTS alone asks for a privilege even when there is nothing to do.
      const found = await connection.select(
        `SELECT 1 FROM information_schema.schemata WHERE schema_name = ${quoteText(schema)}`,
      );
      if (found.length === 0) await define(`CREATE DATABASE IF NOT EXISTS ${quoteName(schema)}`);
    },
    createStage: (table, layout) => createStage(connection, table, layout),
    // MySQL's LOAD DATA would put a zero in a required column, without a warning.
    feed: (feed) => (localInfile === '1' && !feed.omitsRequired ? loadData : insertRows)(connection, feed),
    staged: stagedStatements(connection),
    // Preparing a statement checks its privileges.
    checkCreatable: async (table) =>
      void (await run(`PREPARE millrace_check FROM ${quoteText(`CREATE TABLE ${qualified(table)} (n INT)`)}`)),
    createTable: (create) => [`${create} COMMENT ${quoteText(OWN_TABLE)}`],
    alterColumn: (table, alteration) => modifyColumn(connection, table, alteration),
    addColumn: (table, definition) => `ALTER TABLE ${table} ADD COLUMN ${definition}`,
    drafting: {
      rename: (from, to) => `RENAME TABLE ${qualified(from)} TO ${qualified(to)}`,
      list: (schema) => catalog.listOwnTables(schema),
    },
  };
}

async function openSession(opening: MysqlOpening): Promise<MysqlSession> {
  return startSession(await MysqlConnection.open(opening), sessionOn, opening);
}

/** The transaction beside it may hold the very lock that it waits for. */
async function sideSession(opening: MysqlOpening): Promise<MysqlSession> {
  const session = await openSession(uninterrupted(opening));
  await session.prepareFor('transit');
  await session.run(`SET lock_wait_timeout = ${SIDE_LOCK_WAIT_SECONDS}`);
  const { run } = session;
  session.run = (sql) =>
    run(sql).catch((error) => {
      if (error.code !== LOCK_WAIT_TIMEOUT) throw error;
      throw new ServerError('a transaction that uses the table did not end in time');
    });
  return session;
}

export function openMysql(opening: MysqlOpening): Promise<Database> {
  return openServer(() => openSession(opening), mysqlChangeLog);
}
