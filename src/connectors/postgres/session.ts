import { setTimeout as delay } from 'node:timers/promises';
import { type Client, Connection } from 'pg';
import { Failure } from '../../common/failure.ts';
import { quoteText } from '../../language/sql/literal.ts';
import type { WorkContext } from '../connector.ts';
import type { Opening } from '../database.ts';
import { commitInDoubt } from '../servers/errors.ts';
import { sessionNames } from '../session-names.ts';
import type { StallWatch } from '../stalls.ts';
import { interruptible } from '../turns.ts';
import { closeClient, connectClient } from './connecting.ts';
import type { PostgresOptions } from './connector.ts';
import { ConnectionLost, isLost } from './errors.ts';
import { type Backend, WHO_ANSWERS, watchClient } from './watch.ts';

/** Whatever the server's defaults are, values are spelt exactly, and SQL is read as it was escaped. */
const EXACT_SETTINGS = {
  client_encoding: 'UTF8',
  DateStyle: 'ISO',
  extra_float_digits: '3',
  bytea_output: 'hex',
  standard_conforming_strings: 'on',
};

const setting = (settings: Record<string, string>, scope = ''): string =>
  Object.entries(settings)
    .map(([name, value]) => `SET ${scope} ${name} = '${value}';`)
    .join('');

const EXACT_TEXT = `${setting(EXACT_SETTINGS)}
  SELECT set_config(name, '1000', false) FROM pg_settings WHERE name = 'client_connection_check_interval'
    AND version() NOT ILIKE ALL (ARRAY['%visual c%', '%mingw%', '%msvc%'])`;

/** The server would keep the locks of a client that the network has lost for two hours. */
const NOTICES_LOSS = `SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10`;

/** A user's own SQL keeps the server's time zone. Rows in transit are spelt the same on every server. */
export const TRANSIT_SETTINGS = {
  TimeZone: 'UTC',
  IntervalStyle: 'postgres',
  array_nulls: 'on',
  xmloption: 'content',
  synchronize_seqscans: 'off',
  idle_in_transaction_session_timeout: '0',
};

const ORPHAN_POLL_MS = 50;

/** What `pg` has and its type declarations leave out. */
interface BackendKey {
  processID: number;
  secretKey: number;
}
interface CancelConnection {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processID: number, secretKey: number): void;
}

/** One connection, whose statements end when the work is cancelled. */
export class PostgresSession {
  private readonly drop = (): void => void this.client.connection.stream.destroy();

  readonly context: WorkContext;
  readonly watch: StallWatch;
  private backend: Backend | undefined;
  /** Behind a pooler, each transaction may get another of the server's sessions, with other settings and locks. */
  isPooled = false;
  private transit: Record<string, string> = {};

  private constructor(
    readonly client: Client,
    private readonly opening: Opening<PostgresOptions>,
  ) {
    this.context = opening.context;
    this.context.kill.addEventListener('abort', this.drop, { once: true });
    this.watch = watchClient(client, opening, () => this.backend);
  }

  static async open(opening: Opening<PostgresOptions>, replicates = false): Promise<PostgresSession> {
    const session = new PostgresSession(await connectClient(opening, replicates), opening);
    try {
      const results = await session.interruptibly(() =>
        session.client.query(`${EXACT_TEXT}; ${NOTICES_LOSS}; ${WHO_ANSWERS}`),
      );
      session.backend = [results].flat().at(-1)?.rows[0];
      session.isPooled =
        !replicates && Number(session.backend?.pid) !== (session.client as Client & BackendKey).processID;
      if (replicates) await session.prepareTransit();
      else if (opening.context.followsCrash) await session.endOrphans();
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  /** A session that speaks the replication protocol. */
  static openSender(opening: Opening<PostgresOptions>): Promise<PostgresSession> {
    return PostgresSession.open(opening, true);
  }

  async prepareTransit(): Promise<this> {
    this.transit = TRANSIT_SETTINGS;
    if (!this.isPooled) await this.run(setting(TRANSIT_SETTINGS));
    return this;
  }

  /** Until the next `prepareTransit`. */
  async useServerZone(): Promise<void> {
    const { TimeZone: _, ...others } = this.transit;
    this.transit = others;
    await this.run('RESET TimeZone');
  }

  /** What must stand before a statement that spells values, or after a BEGIN, for the session's settings to hold there. */
  restated(purpose: 'transit' | 'statements'): string {
    return this.isPooled ? setting({ ...EXACT_SETTINGS, ...(purpose === 'transit' && this.transit) }, 'LOCAL') : '';
  }

  /** Begins to read the database as another session sees it. */
  async enterSnapshot(name: string, then = ''): Promise<void> {
    await this.run(
      `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT ${quoteText(name)}; ${then}`,
    );
  }

  /** Every value comes as text, or as null. */
  async select<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    return [await this.interruptibly(() => this.client.query(sql, values))].flat().at(-1)?.rows ?? [];
  }

  /** Gives the number of rows changed. */
  async run(sql: string): Promise<number> {
    return (await this.interruptibly(() => this.client.query(sql))).rowCount ?? 0;
  }

  interruptibly<T>(work: () => Promise<T>): Promise<T> {
    return interruptible(this.context.signal, () => this.cancel(), work).catch((error: unknown) => {
      throw isLost(error) ? new ConnectionLost(this.opening.settings.name, error) : error;
    });
  }

  /** Asks the server, on a connection of its own, to interrupt what this one is doing. */
  cancel(): void {
    const { host, port, processID, secretKey } = this.client as Client & BackendKey;
    const connection = new Connection() as Connection & CancelConnection;
    connection.on('error', () => {}).once('connect', () => connection.cancel(processID, secretKey));
    if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`);
    else connection.connect(port, host);
    setTimeout(() => connection.stream.destroy(), 2000).unref();
  }

  /** It is not interrupted, since a cancelled COMMIT would leave its outcome unknown. */
  async commit(): Promise<void> {
    this.context.signal.throwIfAborted();
    const wasOpen = !this.client.connection.stream.destroyed;
    const { command } = await this.client.query('COMMIT').catch((error: unknown) => {
      throw isLost(error) && wasOpen ? commitInDoubt('PostgreSQL', error) : error;
    });
    if (command === 'ROLLBACK') throw new Failure('The transaction was rolled back, as a statement in it had failed.');
  }

  /** Works after a cancellation too. If it fails, the connection is gone, and its transaction with it. */
  async rollBack(): Promise<void> {
    await this.client.query('ROLLBACK').catch(this.drop);
  }

  async close(): Promise<void> {
    await closeClient(this.client);
    this.context.kill.removeEventListener('abort', this.drop);
  }

  /** A killed attempt's statement may still be running, and must not commit beside this one. */
  private async endOrphans(): Promise<void> {
    const { ofTask, ours } = sessionNames(this.context.tag);
    const terminate = `
      SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE starts_with(application_name, $1) AND application_name <> $2::name::text AND usename = session_user`;
    while ((await this.select(terminate, [ofTask, ours])).length > 0) await delay(ORPHAN_POLL_MS);
  }
}
