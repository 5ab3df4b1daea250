// The binary log as a source of changes.

import { Failure } from '../../../common/failure.ts';
import { type ChangeBatch, type ChangeLog, type Following, MustCopyAgain } from '../../changes.ts';
import { displayName, sourceLabel, type TableEntry, type TableName } from '../../database.ts';
import { openUpTo } from '../../key-ranges.ts';
import { qualified } from '../../loading/sql-text.ts';
import { steadyNow } from '../../local/clocks.ts';
import type { ServerParts } from '../../servers/database.ts';
import { explain, ServerError } from '../../servers/errors.ts';
import { shortHash } from '../../servers/transaction.ts';
import type { MysqlSession } from '../session.ts';
import { beginSnapshot, whileUnwritten } from '../snapshot.ts';
import { findCascades } from './cascades.ts';
import { CANNOT_READ_LOG, dumpLog } from './dump.ts';
import { Follower, type Watched } from './follower.ts';
import { comparePlaces, later, originOf, type Place, readPosition, spellPosition } from './position.ts';
import { checkLogging, logEnd } from './settings.ts';
import { isLogged } from './values.ts';

const IDLE_REPORT_MS = 3000;

function rethrow(error: unknown): never {
  if (error instanceof ServerError && error.kind === 'privilege') {
    throw new Failure(
      `Cannot read the binary log: ${error.message}.`,
      "Run GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* for the connection's user, and on MySQL grant LOCK TABLES too.",
    );
  }
  throw explain(error, 'Cannot read the binary log');
}

/**
 * MariaDB tells a snapshot's place in the log. MySQL's writers must be held off for the moment in which both are taken.
 * Gives those of the other sessions that share the snapshot.
 */
async function beginAtPlace(session: MysqlSession, tables: TableEntry[], others: MysqlSession[]) {
  let place: Place | undefined;
  async function begin(sessions: MysqlSession[]): Promise<void> {
    await Promise.all(sessions.map(beginSnapshot));
    place = session.isMariadb ? await placeOfSnapshot(session) : await logEnd(session);
  }
  const isShared =
    (others.length > 0 || !session.isMariadb) &&
    (await whileUnwritten(
      session.another,
      tables.map(qualified),
      () => begin([session, ...others]),
      !session.isMariadb,
    ));
  if (!isShared) await begin([session]);
  return { place: place as Place, sharers: isShared ? others : [] };
}

async function placeOfSnapshot(session: MysqlSession): Promise<Place> {
  const [[, file] = [], [, offset] = []] = await session.select("SHOW SESSION STATUS LIKE 'binlog_snapshot_%'");
  return { file: file as string, offset: Number(offset) };
}

export function mysqlChangeLog({ connected, reader, openReader, pinned }: ServerParts<MysqlSession>): ChangeLog {
  let checked: Promise<(schema: string) => boolean> | undefined;

  async function describe(entry: TableEntry) {
    const session = await connected();
    checked ??= checkLogging(session);
    const refuse = (problem: string, fix: string) =>
      new Failure(`The changes of "${sourceLabel(entry)}" cannot be followed, as ${problem}.`, fix);
    if (!(await checked)(entry.schema ?? ''))
      throw refuse('its database is left out of the binary log', 'Change binlog_do_db or binlog_ignore_db.');
    const table = await session.describe(entry);
    if (table?.kind !== 'BASE TABLE') throw refuse('it is a view, is system-versioned or is gone', 'Use another mode.');
    if (table.refusal) throw refuse('its engine has no transactions', table.refusal.fix);
    const unlogged = table.columns.filter((column) => !isLogged(column));
    const inKey = unlogged.find(({ name }) => table.key.length === 0 || table.key.includes(name));
    if (inKey)
      throw refuse(
        `its rows are told apart by "${inKey.name}", whose type the log does not show`,
        'Give it another primary key, or use another mode.',
      );
    const shape = table.columns.map(({ name, typeName, charset }) => [name, typeName, charset]);
    return {
      rows: await reader.rowsOf(entry),
      version: shortHash(JSON.stringify([shape, table.key])),
      logsOldRows: unlogged.length === 0,
      logsPartly: unlogged.length > 0,
    };
  }

  async function watch({ tables }: Following): Promise<Watched[]> {
    const session = await connected();
    const watched = new Map<string, Watched>();
    async function watchedAs(table: Required<TableName>, label = ''): Promise<Watched> {
      const known = watched.get(displayName(table));
      if (known) return known;
      const columns = (await session.describe(table))?.columns ?? [];
      const counters = new Map(columns.map((column) => [column, reader.lossCounter(label, column, 'log')]));
      const added: Watched = {
        ...table,
        columns,
        places: [],
        cascades: [],
        onLoss: (column) => label && counters.get(column)?.(),
      };
      watched.set(displayName(table), added);
      return added;
    }
    const names = tables.map(({ entry: { schema = '', name } }) => ({ schema, name }));
    for (const [place, { entry, logged }] of tables.entries()) {
      const table = await watchedAs(names[place] as Required<TableName>, sourceLabel(entry));
      table.places.push(place);
      const isSame = table.columns.length === logged.rows.columns.length;
      if (!isSame) throw new MustCopyAgain([place], 'its columns have changed');
    }
    const cascadesTo = await findCascades(session);
    for (const [place, name] of names.entries()) {
      for (const cascade of cascadesTo(name)) (await watchedAs(cascade.parent)).cascades.push({ ...cascade, place });
    }
    return [...watched.values()];
  }

  async function follow(following: Following) {
    const session = await connected();
    const { opening } = session.connection;
    const starts = following.tables.map(({ position }) => readPosition(position));
    const end = await logEnd(session);
    const origins = new Map<string, string | undefined>();
    for (const { file } of starts) if (!origins.has(file)) origins.set(file, await originOf(opening, file));
    const lost = starts.flatMap((start, place) =>
      origins.get(start.file) !== start.origin || comparePlaces(start, end) > 0 ? place : [],
    );
    if (lost.length > 0) throw new MustCopyAgain(lost, 'the binary log no longer holds its position');

    const follower = new Follower(await watch(following), starts);
    const dump = dumpLog(opening, follower.position.file, follower.position.offset, following.watches);
    async function* batches(): AsyncGenerator<ChangeBatch> {
      const idle = () => ({ events: [], position: spellPosition(follower.position), isIdle: true });
      let quietUntil = 0;
      try {
        for await (const events of dump) {
          for (const event of events) follower.add(event);
          for (const batch of follower.take()) {
            if (batch.events.length > 0) quietUntil = 0;
            yield batch;
          }
          if (!following.watches && comparePlaces(follower.position, end) >= 0) break;
          if (!follower.isIdle || steadyNow() < quietUntil) continue;
          quietUntil = steadyNow() + IDLE_REPORT_MS;
          yield idle();
        }
      } catch (error) {
        if (!(error instanceof ServerError && error.code === CANNOT_READ_LOG)) rethrow(error);
        throw new MustCopyAgain(
          [...starts.keys()],
          `the binary log cannot be read from its position (${error.message})`,
        );
      }
      yield idle();
    }
    const iterator = batches();
    return {
      [Symbol.asyncIterator]: () => iterator,
      confirm() {},
      close: async () => void (await iterator.return(undefined)),
    };
  }

  return {
    describe: (entry) => describe(entry).catch(rethrow),
    follow: (following) => follow(following).catch(rethrow),
    later,
    async snapshot(_stream, tables, copy, wanted = 0) {
      const [session, others] = [await connected(), await openUpTo(wanted, openReader)];
      // Ranges would be read from a snapshot of their own.
      reader.openReader = undefined;
      try {
        const { place, sharers } = await beginAtPlace(session, tables, others).catch(rethrow);
        const origin = (await originOf(session.connection.opening, place.file).catch(rethrow)) ?? '';
        await pinned(() =>
          copy(
            spellPosition({ ...place, origin }),
            sharers.map((other) => (table) => reader.on(other).rowsOf(table).catch(rethrow)),
          ),
        );
      } finally {
        reader.openReader = openReader;
        await Promise.all([session.rollBack(), ...others.map((other) => other.close())]);
      }
    },
  };
}
