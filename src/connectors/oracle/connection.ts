// One connection to the server, in the driver's thin mode: logging in, running statements, and ending them.
import type { Socket } from 'node:net';
import type Oracledb from 'oracledb';
import type { WorkContext } from '../connector.ts';
import type { Opening } from '../database.ts';
import { addressOf, cannotConnect, endedBy } from '../servers/address.ts';
import { askAside } from '../servers/asking.ts';
import { requireDriver } from '../servers/driver.ts';
import { ServerError } from '../servers/errors.ts';
import type { ServerOptions } from '../servers/options.ts';
import type { TextRow } from '../servers/session.ts';
import { type DriverValue, textOf } from '../servers/text-rows.ts';
import { sessionNames } from '../session-names.ts';
import { StallWatch } from '../stalls.ts';
import { interruptible } from '../turns.ts';
import { fromDriver, isRefusal } from './errors.ts';
import { logIn } from './login.ts';
import { inspect, type Process, whoAnswers } from './watch.ts';

export type OracleOpening = Opening<ServerOptions>;

const DEFAULT_PORT = 1521;
const GOODBYE_MS = 2000;
const FETCH_ROWS = 1000;
const FETCH_ROWS_WITH_LOBS = 50;

/** What the driver has and does not declare. */
interface Innards {
  _impl?: { nscon?: { ntAdapter?: { stream?: Socket }; forceDisconnect?(error: Error): void } };
}

export class OracleConnection {
  readonly context: WorkContext;
  isLost = false;
  autoCommit = true;
  private calls = 0;

  /** The driver's own `close` waits for the statement that is running. */
  readonly drop = (): void => {
    this.isLost = true;
    (this.driver as Innards)._impl?.nscon?.forceDisconnect?.(new Error('Dropped.'));
  };

  private constructor(
    readonly oracledb: typeof Oracledb,
    readonly driver: Oracledb.Connection,
    readonly opening: OracleOpening,
  ) {
    this.context = opening.context;
    this.context.kill.addEventListener('abort', this.drop, { once: true });
    driver.clientInfo = sessionNames(this.context.tag).ours;
  }

  static async open(opening: OracleOpening, isWatched = true): Promise<OracleConnection> {
    const oracledb = requireDriver<typeof Oracledb>('oracledb', 26, 'Oracle');
    const address = addressOf(opening, DEFAULT_PORT, ['sid', 'wallet_password']);
    const connection = new OracleConnection(oracledb, await logIn(oracledb, address, opening), opening);
    try {
      if (isWatched) await connection.watch(address.timeoutMs);
      return connection;
    } catch (error) {
      await connection.close();
      throw cannotConnect(error, opening, address);
    }
  }

  /** It is not interrupted. */
  async call<T>(work: (driver: Oracledb.Connection) => Promise<T>): Promise<T> {
    this.calls++;
    try {
      return await work(this.driver);
    } catch (error) {
      const explained = fromDriver(error);
      if (explained instanceof ServerError && explained.kind === 'lost') this.drop();
      throw explained;
    } finally {
      this.calls--;
    }
  }

  interruptibly<T>(work: (driver: Oracledb.Connection) => Promise<T>): Promise<T> {
    return interruptible(
      this.context.signal,
      () => void this.driver.break().catch(this.drop),
      () => this.call(work),
    );
  }

  async run(sql: string): Promise<number> {
    const { rowsAffected, warning } = await this.interruptibly((driver) =>
      driver.execute(sql, [], { autoCommit: this.autoCommit }),
    );
    // A routine that does not compile is created all the same.
    if (warning) this.context.log(`Oracle warns: ${warning.message}`);
    return rowsAffected ?? 0;
  }

  /** A NUMBER comes as its exact text. The query must not give a date, of which the driver would make a Date. */
  async *fetch(select: string, hasLobs = false): AsyncIterable<DriverValue[][]> {
    const { oracledb } = this;
    const asText = [oracledb.DB_TYPE_NUMBER, oracledb.DB_TYPE_CLOB, oracledb.DB_TYPE_NCLOB];
    const fetchArraySize = hasLobs ? FETCH_ROWS_WITH_LOBS : FETCH_ROWS;
    const { resultSet } = await this.interruptibly((driver) =>
      driver.execute<DriverValue[]>(select, [], {
        ...{ resultSet: true, outFormat: oracledb.OUT_FORMAT_ARRAY, fetchArraySize },
        fetchTypeHandler: ({ dbType }) =>
          dbType === oracledb.DB_TYPE_BLOB
            ? { type: oracledb.BUFFER }
            : asText.some((type) => type === dbType)
              ? { type: oracledb.STRING }
              : undefined,
      }),
    );
    if (!resultSet) return;
    try {
      for (;;) {
        const rows = await this.interruptibly(() => resultSet.getRows(fetchArraySize));
        if (rows.length === 0) return;
        yield rows;
      }
    } finally {
      await this.call(() => resultSet.close()).catch(this.drop);
    }
  }

  async select(sql: string): Promise<TextRow[]> {
    const found: TextRow[] = [];
    for await (const rows of this.fetch(sql))
      found.push(
        ...rows.map((row) => row.map((value) => (value instanceof Date ? value.toISOString() : textOf(value)))),
      );
    return found;
  }

  async close(): Promise<void> {
    // On a stalled line, the answer to its farewell never comes.
    const limit = setTimeout(this.drop, GOODBYE_MS);
    await this.driver.close().catch(() => {});
    clearTimeout(limit);
    this.context.kill.removeEventListener('abort', this.drop);
  }

  private async watch(patience: number): Promise<void> {
    const socket = (this.driver as Innards)._impl?.nscon?.ntAdapter?.stream;
    let known: Process | undefined;
    if (!socket) return;
    new StallWatch({
      ...{ socket, patience, countsWrites: true },
      hasRequest: () => this.calls > 0,
      ask: (signal, endsIt) =>
        askAside(
          () => OracleConnection.open(endedBy(this.opening, signal), false),
          (other) => inspect(other, known, endsIt),
          isRefusal,
        ),
    });
    known = await whoAnswers(this);
  }
}
