// One connection to the server: logging in, running statements, and ending them.
import type { Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { type Connection, createConnection, type QueryOptions, type ResultSetHeader } from 'mysql2';
import type { WorkContext } from '../connector.ts';
import type { Opening } from '../database.ts';
import { addressOf, cannotConnect, uninterrupted } from '../servers/address.ts';
import type { ServerOptions } from '../servers/options.ts';
import type { TextRow } from '../servers/session.ts';
import { shortHash } from '../servers/transaction.ts';
import { sessionNames } from '../session-names.ts';
import { KEEP_ALIVE_MS, type StallWatch } from '../stalls.ts';
import { interruptible, unlessAborted } from '../turns.ts';
import { fromDriver } from './errors.ts';
import { SERVER_NAME, type Thread, watchDriver } from './watch.ts';

export type MysqlOpening = Opening<ServerOptions>;
/** With what `mysql2` has and its type declarations leave out. */
export type Driver = Connection & { stream: Socket; _command: unknown };

const DEFAULT_PORT = 3306;
const MOST_SESSIONS_OF_A_TASK = 64;
const ORPHAN_POLL_MS = 50;

async function connectDriver(opening: MysqlOpening): Promise<Driver> {
  const address = addressOf(opening, DEFAULT_PORT, ['socket']);
  const { host, port, user, password, database, tls, timeoutMs, parameters } = address;
  const driver = createConnection({
    ...{ host, port, user, password, database },
    socketPath: parameters.get('socket') ?? undefined,
    ssl: tls && { ...tls, verifyIdentity: tls.rejectUnauthorized },
    // Without TLS, MySQL's usual login needs the server's key, which could be swapped on its way over a network.
    allowPublicKeyRetrieval: address.isLocal,
    connectTimeout: timeoutMs,
    keepAliveInitialDelay: KEEP_ALIVE_MS,
    charset: 'UTF8MB4_GENERAL_CI',
    flags: ['-IGNORE_SPACE'],
    ...{ typeCast: false, rowsAsArray: true, disableEval: true },
  }) as Driver;
  // For an IP address the driver gives TLS no name, and Node would check the certificate against "localhost".
  Object.assign(driver.stream, { _host: host });
  // A lost connection also fails the statement that is running, or the next one.
  driver.on('error', () => {});
  try {
    const connecting = new Promise<void>((resolve, reject) =>
      driver.connect((error) => (error ? reject(error) : resolve())),
    );
    await unlessAborted(connecting, opening.context.signal);
    return driver;
  } catch (error) {
    driver.stream.destroy();
    throw cannotConnect(error, opening, address);
  }
}

/** Its statements end when the work is cancelled. */
export class MysqlConnection {
  readonly context: WorkContext;
  readonly watch: StallWatch;
  /** Set by one who has taken the socket over from the driver. */
  awaitsLog = false;
  private thread: Thread | undefined;
  private cancelling?: Promise<unknown>;
  readonly drop = (): void => void this.driver.stream.destroy();

  private constructor(
    readonly driver: Driver,
    readonly opening: MysqlOpening,
  ) {
    this.context = opening.context;
    this.context.kill.addEventListener('abort', this.drop, { once: true });
    this.watch = watchDriver({
      ...{ driver, opening, thread: () => this.thread },
      hasRequest: () => this.awaitsLog || Boolean(driver._command),
      connect: (signal) => MysqlConnection.open({ ...opening, context: { ...this.context, signal, kill: signal } }),
    });
  }

  static async open(opening: MysqlOpening): Promise<MysqlConnection> {
    return new MysqlConnection(await connectDriver(opening), opening);
  }

  get isLost(): boolean {
    return this.driver.stream.destroyed;
  }

  /** It is not interrupted. */
  send<Result = ResultSetHeader>(sql: string, options?: Partial<QueryOptions>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.driver.query({ sql, ...options }, (error, result) =>
        error ? reject(fromDriver(error)) : resolve(result as Result),
      );
    });
  }

  async select(sql: string): Promise<TextRow[]> {
    const rows = await this.interruptibly(() => this.send<(Buffer | null)[][]>(sql));
    return rows.map((row) => row.map((value) => value?.toString() ?? null));
  }

  run(sql: string, options?: Partial<QueryOptions>): Promise<ResultSetHeader> {
    return this.interruptibly(() => this.send(sql, options));
  }

  async interruptibly<T>(work: () => Promise<T>): Promise<T> {
    const result = await interruptible(this.context.signal, () => this.cancel(), work);
    // An interrupted SLEEP or GET_LOCK ends without an error.
    this.context.signal.throwIfAborted();
    return result;
  }

  /** Asks the server, on a connection of its own, to interrupt what this one is doing. */
  cancel(): void {
    this.cancelling ??= MysqlConnection.open(uninterrupted(this.opening))
      .then((other) => other.send(`KILL QUERY ${this.driver.threadId}`).finally(() => other.close()))
      .catch(this.drop)
      .finally(() => {
        this.cancelling = undefined;
      });
  }

  /** For tidying up, after a cancellation too. If it fails, the connection is gone, and its locks with it. */
  async sendOrDrop(sql: string): Promise<void> {
    await this.cancelling;
    if (!this.isLost) await this.send(sql).catch(this.drop);
  }

  async close(): Promise<void> {
    await this.cancelling;
    if (!this.isLost) await new Promise((resolve) => this.driver.end(resolve));
    // On a stalled line the server's own hanging up never comes.
    this.driver.stream.destroySoon();
    this.context.kill.removeEventListener('abort', this.drop);
  }

  /**
   * Sessions have no names here, so each holds named locks: one of its task's, one of each part's that it works for,
   * and one that says which process it belongs to. A killed attempt's statement may still be running, and must not
   * commit beside this one.
   */
  async register(): Promise<void> {
    const words = this.context.tag.split(' ');
    const placesOfOwners = words.map((_, last) => {
      const owner = shortHash(sessionNames(words.slice(0, last + 1).join(' ')).ofTask);
      return Array.from({ length: MOST_SESSIONS_OF_A_TASK }, (_, place) => `'millrace ${owner} ${place}'`);
    });
    const processMark = shortHash(sessionNames(this.context.tag).ours);
    const ours = (id: string) => `CONCAT('millrace ${processMark} ', ${id})`;
    const firstFree = (all: string[]) =>
      `CASE ${all.map((place) => `WHEN GET_LOCK(${place}, 0) THEN 0`).join(' ')} END`;
    const [[id, server] = []] = await this.select(
      `SELECT CONNECTION_ID(), ${SERVER_NAME}, GET_LOCK(${ours('CONNECTION_ID()')}, 0), ${placesOfOwners.map(firstFree)} LIMIT 1`,
    );
    this.thread = { id: String(id), server: String(server), lock: ours(String(id)) };
    const places = placesOfOwners.at(-1) ?? [];
    const holders = places.map((place) => `SELECT IS_USED_LOCK(${place}) AS id`).join(' UNION ALL ');
    while (this.context.followsCrash) {
      const orphans = await this.select(`SELECT id FROM (${holders}) holders`);
      const strangers = orphans.flatMap(([id]) => (id ? `SELECT ${id} FROM DUAL WHERE IS_FREE_LOCK(${ours(id)})` : []));
      const ids = strangers.length > 0 ? await this.select(strangers.join(' UNION ')) : [];
      if (ids.length === 0) return;
      // It may have ended by itself meanwhile.
      for (const [id] of ids)
        await this.run(`KILL ${id}`).catch((error) => error.code === 1094 || Promise.reject(error));
      await delay(ORPHAN_POLL_MS);
    }
  }
}
