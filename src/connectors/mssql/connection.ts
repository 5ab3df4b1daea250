// One connection to the server: logging in, running batches, and ending them.
import { isIP } from 'node:net';
import type * as Tedious from 'tedious';
import { codeOf } from '../../common/failure.ts';
import { keepingLineBreaks, quoteText } from '../../language/sql/literal.ts';
import { Channel } from '../channel.ts';
import type { WorkContext } from '../connector.ts';
import type { Opening } from '../database.ts';
import { addressOf, cannotConnect, endedBy } from '../servers/address.ts';
import { askAside } from '../servers/asking.ts';
import { requireDriver } from '../servers/driver.ts';
import type { ServerOptions } from '../servers/options.ts';
import type { TextRow } from '../servers/session.ts';
import { type DriverValue, textOf } from '../servers/text-rows.ts';
import { sessionNames } from '../session-names.ts';
import { StallWatch } from '../stalls.ts';
import { interruptible, unlessAborted } from '../turns.ts';
import { fromDriver } from './errors.ts';
import { inspect, type Process, whoAnswers } from './watch.ts';

export type MssqlOpening = Opening<ServerOptions>;

export interface ResultColumn {
  colName: string;
  type: { name: string };
  scale?: number;
  dataLength?: number;
}

/** Some rows of one result, or the count of a statement that gave none. */
export type Piece = { columns: ResultColumn[]; rows: (DriverValue | Date)[][] } | { changed: number };

const DEFAULT_PORT = 1433;
/** An encrypted connection takes at most 16,383. */
const PACKET_BYTES = 15_872;
const PIECE_ROWS = 1000;
const PIECE_CHARACTERS = 256 * 1024;

/** Text of any characters, in a statement. */
export const national = (text: string): string => `N${keepingLineBreaks(quoteText(text))}`;

/** Where the server offers no TLS, the driver would go on without it, and send the password. */
function insistOnTls(driver: Tedious.Connection): void {
  const logIn = driver.sendLogin7Packet;
  driver.sendLogin7Packet = () => {
    if (!driver.messageIo.tlsNegotiationComplete) throw new Error('it does not offer TLS');
    logIn.call(driver);
  };
}

export class MssqlConnection {
  isLost = false;
  private readonly ended: Promise<void>;
  readonly drop = (): void => {
    this.isLost = true;
    this.driver.close();
  };

  private constructor(
    private readonly tedious: typeof Tedious,
    private readonly driver: Tedious.Connection,
    readonly context: WorkContext,
  ) {
    this.ended = new Promise((resolve) => driver.once('end', resolve));
    driver.on('error', this.drop).once('end', () => {
      this.isLost = true;
    });
    context.kill.addEventListener('abort', this.drop, { once: true });
  }

  static async open(opening: MssqlOpening, isWatched = true): Promise<MssqlConnection> {
    const tedious = requireDriver<typeof Tedious>('tedious', 19, 'SQL Server');
    const address = addressOf(opening, DEFAULT_PORT, ['instance', 'domain']);
    const { host, port, user: userName = '', password = '', database, tls, parameters } = address;
    const [instanceName, domain] = [parameters.get('instance'), parameters.get('domain')];
    const driver = new tedious.Connection({
      server: host,
      authentication: domain
        ? { type: 'ntlm', options: { userName, password, domain } }
        : { type: 'default', options: { userName, password } },
      options: {
        ...(instanceName ? { instanceName } : { port }),
        database,
        appName: sessionNames(opening.context.tag).ours,
        encrypt: tls !== undefined,
        trustServerCertificate: tls?.rejectUnauthorized === false,
        // The driver would name the server to TLS by its IP address, which Node warns of or refuses.
        ...(isIP(host) && !tls?.rejectUnauthorized && { serverName: 'sqlserver' }),
        cryptoCredentialsDetails: { ca: tls?.ca },
        connectTimeout: address.timeoutMs,
        requestTimeout: 0,
        packetSize: PACKET_BYTES,
        lowerCaseGuids: true,
        useUTC: true,
      },
    });
    if (tls) insistOnTls(driver);
    const connection = new MssqlConnection(tedious, driver, opening.context);
    try {
      const connecting = new Promise<void>((resolve, reject) =>
        driver.connect((error) => (error ? reject(error) : resolve())),
      );
      await unlessAborted(connecting, opening.context.signal);
      if (isWatched) await connection.watch(opening, address.timeoutMs);
      return connection;
    } catch (error) {
      opening.context.kill.removeEventListener('abort', connection.drop);
      connection.drop();
      throw cannotConnect(error, opening, address);
    }
  }

  /** Runs a batch as it stands. Under `sp_executesql`, its temporary tables and settings would end with it. */
  async *stream(sql: string): AsyncIterable<Piece> {
    const pieces = new Channel<Piece>(() => request.resume());
    let columns: ResultColumn[] | undefined;
    let [rows, size]: [DriverValue[][], number] = [[], 0];
    const flush = () => {
      if (columns) pieces.push({ columns, rows });
      [rows, size] = [[], 0];
    };
    const done = (changed: number | undefined) => {
      if (!columns && changed) pieces.push({ changed });
      flush();
      columns = undefined;
    };
    let settle: (error?: Error | null) => void;
    const request = new this.tedious.Request(sql, (error) => settle(error));
    request.on('done', done).on('doneInProc', done);
    request.on('columnMetadata', (described) => {
      columns = described as ResultColumn[];
    });
    request.on('row', (cells: { value: DriverValue }[]) => {
      const row = cells.map(({ value }) => value);
      for (const value of row) size += (value as string | null)?.length ?? 0;
      if (rows.push(row) < PIECE_ROWS && size < PIECE_CHARACTERS) return;
      flush();
      request.pause();
    });
    const ended = pieces.endWith(
      this.settled((callback) => {
        settle = callback;
        this.driver.execSqlBatch(request);
      }),
    );
    try {
      yield* pieces;
    } finally {
      if (pieces.isFed) this.driver.cancel();
      request.resume();
      await ended;
    }
  }

  /** The rows of all the batch's results. */
  async select(sql: string): Promise<TextRow[]> {
    const found: TextRow[] = [];
    for await (const piece of this.stream(sql)) {
      if ('rows' in piece) found.push(...piece.rows.map((row) => row.map((value) => textOf(value as DriverValue))));
    }
    return found;
  }

  /** The driver's own count would include what triggers did. */
  async run(sql: string): Promise<number> {
    return Number((await this.select(`${sql};\nSELECT ROWCOUNT_BIG()`)).at(-1)?.[0]);
  }

  /** It is not interrupted. */
  send(sql: string): Promise<void> {
    return new Promise((resolve, reject) => {
      this.driver.execSqlBatch(
        new this.tedious.Request(sql, (error) => (error ? reject(fromDriver(error)) : resolve())),
      );
    });
  }

  /** Into a table whose columns are all `nvarchar(max)`. */
  bulkLoad(table: string, columns: string[], rows: TextRow[]): Promise<void> {
    return this.settled((callback) => {
      const load = this.driver.newBulkLoad(table, { keepNulls: true, lockTable: true }, callback);
      for (const name of columns)
        load.addColumn(name, this.tedious.TYPES.NVarChar, { length: Infinity, nullable: true });
      this.driver.execBulkLoad(load, rows);
    });
  }

  async close(): Promise<void> {
    this.context.kill.removeEventListener('abort', this.drop);
    this.drop();
    await this.ended;
  }

  private async watch(opening: MssqlOpening, patience: number): Promise<void> {
    const { driver } = this;
    let known: Process | undefined;
    if (!driver.socket) return;
    new StallWatch({
      ...{ socket: driver.socket, patience, countsWrites: true },
      hasRequest: () => driver.request !== undefined && !(driver.request as Tedious.Request).paused,
      ask: (signal, endsIt) =>
        askAside(
          () => MssqlConnection.open(endedBy(opening, signal), false),
          (other) => inspect(other, known, endsIt),
          (error) => codeOf(error instanceof AggregateError ? error.errors[0] : error) === 'ELOGIN',
        ),
    });
    known = await whoAnswers(this);
  }

  private settled(start: (callback: (error?: Error | null) => void) => void): Promise<void> {
    const work = () =>
      new Promise<void>((resolve, reject) => start((error) => (error ? reject(fromDriver(error)) : resolve())));
    return interruptible(this.context.signal, () => this.driver.cancel(), work);
  }
}
