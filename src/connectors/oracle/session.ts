import { decode, encode } from 'iconv-lite';
import { quoteText } from '../../language/sql/literal.ts';
import { quoteName } from '../../language/sql/token.ts';
import type { Database } from '../database.ts';
import { type Converter, only } from '../loading/conversion.ts';
import { qualified } from '../loading/sql-text.ts';
import { OWN_TABLE } from '../loading/widening.ts';
import { uninterrupted } from '../servers/address.ts';
import { openServer, startSession } from '../servers/database.ts';
import { ServerError } from '../servers/errors.ts';
import { isTextual } from '../servers/narrowing.ts';
import type { ServerSession, Traits } from '../servers/session.ts';
import { wireBatch } from '../servers/text-rows.ts';
import { sessionNames } from '../session-names.ts';
import { OracleCatalog } from './catalog.ts';
import { OracleConnection, type OracleOpening } from './connection.ts';
import { executeOracle } from './execute.ts';
import { asOfNow, watchWriters } from './moments.ts';
import { oracleTypes } from './new-types.ts';
import { createStage, feedOracle, stagedStatements } from './staging.ts';
import { type OracleColumn, oracleStorable, SYSTEM } from './types.ts';

const TRANSIT_SETTINGS = { NLS_NUMERIC_CHARACTERS: '.,', NLS_CALENDAR: 'GREGORIAN', NLS_COMP: 'BINARY' };
const SIDE_LOCK_WAIT_SECONDS = 10;

/** The server would replace a character that its character set lacks. Of a set that is not known here, only ASCII is trusted. */
export function inCharacterSet(characterSet: string): Converter | undefined {
  if (/UTF8$/.test(characterSet)) return undefined;
  const [, windows, iso] = /MSWIN(\d+)$|ISO8859P(\d+)$/.exec(characterSet) ?? [];
  const encoding = windows ? `cp${windows}` : iso ? `iso-8859-${iso}` : 'ascii';
  return only((text) => decode(encode(text, encoding), encoding) === text);
}

/** LOBs, LONGs, and what is read as text without being text. */
const isIncomparable = (column: OracleColumn): boolean =>
  column.empty !== undefined || column.typeName.startsWith('LONG') || (isTextual(column) && !!column.expression);

/** A statement is turned into the database's character set, N'…' included, before it is read. */
export const nationalText = (text: string): string =>
  `UNISTR(${quoteText(text.replace(/[^ -[\]-~]/g, (unit) => `\\${unit.charCodeAt(0).toString(16).padStart(4, '0')}`))})`;

/** A killed attempt's statement may still be running. Without the right to end it, its locks are waited for. */
async function endOrphans(connection: OracleConnection): Promise<void> {
  const { ofTask, ours } = sessionNames(connection.context.tag);
  const orphans = await connection.select(`
    SELECT sid || ',' || serial# FROM v$session
    WHERE INSTR(client_info, ${quoteText(ofTask)}) = 1 AND client_info <> ${quoteText(ours)} AND username = USER`);
  for (const [id] of orphans) await connection.run(`ALTER SYSTEM KILL SESSION '${id}' IMMEDIATE`);
}

async function sessionOn(connection: OracleConnection): Promise<ServerSession<OracleColumn>> {
  if (connection.context.followsCrash) await endOrphans(connection).catch(() => {});
  const [[schema, characterSet] = []] = await connection.select(`
    SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'), value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'`);
  const own = await connection.select(
    `SELECT parameter, value FROM nls_session_parameters WHERE parameter IN (${Object.keys(TRANSIT_SETTINGS).map(quoteText)})`,
  );
  const narrowText = inCharacterSet(characterSet ?? '');
  const catalog = new OracleCatalog(connection, schema as string, narrowText);
  // It is 30 while the database's COMPATIBLE is below 12.2.
  const naming = { ignoresCase: false, mostBytes: connection.driver.maxIdentifierLength ?? 128, refused: /"/g };
  const traits: Traits = {
    system: SYSTEM,
    product: 'Oracle',
    dialect: 'oracle',
    tableNaming: naming,
    columnNaming: naming,
    definitionsCommit: true,
    widensFloats: false,
    decimals: { precision: 38, scale: 38 },
    anyText: narrowText ? 'NCLOB' : 'CLOB',
    storable: oracleStorable,
    typesOf: (columns, key) => oracleTypes(columns, key, !narrowText),
  };
  const end = (how: 'commit' | 'rollback') => {
    connection.autoCommit = true;
    return connection.call((driver) => driver[how]());
  };
  let current = 'statements';

  return {
    traits,
    get isLost() {
      return connection.isLost;
    },
    async prepareFor(purpose) {
      if (purpose === current) return;
      const settings = purpose === 'transit' ? Object.entries(TRANSIT_SETTINGS) : own;
      await connection.run(
        `ALTER SESSION SET ${settings.map(([name, value]) => `${name} = ${quoteText(value ?? '')}`).join(' ')}`,
      );
      current = purpose;
    },
    select: (sql) => connection.select(sql),
    run: (sql) => connection.run(sql),
    execute: (statement, receive) => executeOracle(connection, statement, receive),
    async begin() {
      connection.autoCommit = false;
    },
    async commit() {
      connection.context.signal.throwIfAborted();
      await end('commit');
    },
    rollBack: () => end('rollback').catch(connection.drop),
    savepoint: async (action) =>
      void (await connection.run(`${action === 'set' ? '' : 'ROLLBACK TO '}SAVEPOINT attempt`)),
    checkConstraints: async () => void (await connection.run('SET CONSTRAINTS ALL IMMEDIATE')),
    async another() {
      const side = await openSession(uninterrupted(connection.opening));
      await side.run(`ALTER SESSION SET DDL_LOCK_TIMEOUT = ${SIDE_LOCK_WAIT_SECONDS}`);
      return side;
    },
    close: () => connection.close(),
    listTables: () => catalog.listTables(),
    listReferences: () => catalog.listReferences(),
    storedAs: (table) => catalog.storedAs(table),
    describe: (table) => catalog.describe(table),
    isReplica: async () =>
      (await connection.select("SELECT 1 FROM dual WHERE SYS_CONTEXT('USERENV', 'DATABASE_ROLE') <> 'PRIMARY'"))
        .length > 0,
    watchWriters: (table) => watchWriters(connection, { ...table, schema: table.schema ?? (schema as string) }),
    shareSnapshot: (table) => asOfNow(connection, table),
    comparing: {
      ordersTextByBytes: false,
      operand: (column, isOrdered) => {
        if (isIncomparable(column)) return undefined;
        return isOrdered && isTextual(column)
          ? `NLSSORT(${quoteName(column.name)}, 'NLS_SORT = BINARY')`
          : quoteName(column.name);
      },
      literal: (text, { type, fromText, isNational }) =>
        type.kind === 'binary'
          ? `HEXTORAW('${text.slice(2)}')`
          : (fromText?.(quoteText(text)) ?? (isNational ? nationalText(text) : quoteText(text))),
      limit: (count) => `FETCH FIRST ${count} ROWS ONLY`,
    },
    async *read(select, columns) {
      for await (const rows of connection.fetch(select, columns.some(isIncomparable))) yield wireBatch(rows, columns);
    },
    // Named locks need a privilege that few users have.
    excludeWriters: async (table) => void (await connection.run(`LOCK TABLE ${table} IN EXCLUSIVE MODE`)),
    createStage: (table, layout, define) => createStage(connection, table, layout, define),
    feed: (feed) => feedOracle(connection, feed),
    staged: stagedStatements(connection),
    async checkCreatable({ schema: owner = schema }) {
      const wanted = owner === schema ? "'CREATE TABLE', 'CREATE ANY TABLE'" : "'CREATE ANY TABLE'";
      const held = await connection.select(`SELECT privilege FROM session_privs WHERE privilege IN (${wanted})`);
      if (held.length === 0) throw new ServerError('the user may not create it', 'privilege');
    },
    createTable: (create, table) => [create, `COMMENT ON TABLE ${qualified(table)} IS ${quoteText(OWN_TABLE)}`],
    alterColumn: async (table, { column, typeName = '', allowsNull }) =>
      `ALTER TABLE ${table} MODIFY (${quoteName(column.name)} ${typeName}${allowsNull ? ' NULL' : ''})`,
    addColumn: (table, definition) => `ALTER TABLE ${table} ADD (${definition})`,
  };
}

async function openSession(opening: OracleOpening): Promise<ServerSession<OracleColumn>> {
  return startSession(await OracleConnection.open(opening), sessionOn, opening);
}

export function openOracle(opening: OracleOpening): Promise<Database> {
  return openServer(() => openSession(opening));
}
