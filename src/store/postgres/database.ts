// The connections to a shared store. A statement waits for a server that is restarting, and takes effect once.
import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, type ClientBase, type ClientConfig, Pool, type QueryConfig } from 'pg';
import { asBadCall, codeOf, Failure, messageOf, Overloaded } from '../../common/failure.ts';
import { dial, fixForConnecting, parsePostgresUrl } from './dial.ts';
import { migrate } from './migrations.ts';
import { getTypeParser, storable } from './text.ts';

const MOST_CONNECTIONS = 4;
const CONNECT_TIMEOUT = 15_000;
const PATIENCE = 60_000;
const LONGEST_PAUSE = 500;
/** One write in 4,096 clears old receipts away, so that needs no server. */
const SWEEPER = '000';
const LONGEST_NAME = 63;
/** A lost connection, and a server that is stopping, starting, full or not yet promoted. */
const AWAY = /^(08...|57P0[1235]|53300|25006)$/;
const LOST_RACE = /^(40001|40P01|23503)$/;

/** The server drops the session of a machine that has vanished within half a minute. */
const SETTINGS = {
  default_transaction_isolation: 'read committed',
  idle_session_timeout: '0',
  statement_timeout: '0',
  lock_timeout: '0',
  extra_float_digits: '3',
  jit: 'off',
  tcp_keepalives_idle: '10',
  tcp_keepalives_interval: '5',
  tcp_keepalives_count: '3',
};

const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16);
const causeOf = (error: unknown): string | undefined => messageOf(error) || codeOf(error);

function schemaOf(environment: string | undefined): string {
  const name = environment === undefined ? 'millrace' : `millrace_env_${environment}`;
  return name.length <= LONGEST_NAME ? name : `${name.slice(0, LONGEST_NAME - 17)}_${digestOf(name)}`;
}

async function prepare(client: ClientBase, schema: string): Promise<void> {
  await client.query(
    `SELECT set_config(name, value, false) FROM json_each_text($1) AS wanted (name, value)
     WHERE current_setting(name, true) IS NOT NULL`,
    [{ ...SETTINGS, search_path: `"${schema}"` }],
  );
}

function mayPass(error: unknown): boolean {
  const isServersAnswer = error instanceof Error && 'severity' in error;
  return !isServersAnswer || [AWAY, LOST_RACE].some((codes) => codes.test(codeOf(error) ?? ''));
}

export class SharedDatabase {
  private readonly pool: Pool;
  private readonly working = new Set<Promise<unknown>>();
  private readonly lines = new Map<string, Promise<unknown>>();
  private readonly names = new Map<string, string>();
  private isClosing = false;
  private breaks = 0;

  private constructor(
    private readonly config: ClientConfig,
    readonly schema: string,
    /** Where it is, with no password. */
    readonly place: string,
  ) {
    const onConnect = (client: ClientBase): Promise<void> =>
      prepare(
        client.on('error', () => undefined),
        schema,
      );
    // The time that a statement waits for a free connection is not limited, as the pool's own time-out would have it.
    const Timed = class extends Client {
      constructor() {
        super(config);
      }
    };
    this.pool = new Pool({ Client: Timed, max: MOST_CONNECTIONS, allowExitOnIdle: true, onConnect });
    this.pool.on('error', () => this.breaks++);
  }

  /** Each environment has a schema of its own, which is made or brought up to date here. */
  static open(written: string, environment: string | undefined): Promise<SharedDatabase> {
    const url = asBadCall(() => parsePostgresUrl(written, 'MILLRACE_STORE'));
    url.searchParams.set('application_name', 'millrace store');
    const place = `${url.searchParams.get('host') ?? url.host}${url.pathname}`;
    return dial(url, async ({ href }) => {
      const config = {
        connectionString: href,
        connectionTimeoutMillis: CONNECT_TIMEOUT,
        keepAlive: true,
        keepAliveInitialDelayMillis: 10_000,
        types: { getTypeParser },
      };
      const database = new SharedDatabase(config, schemaOf(environment), place);
      try {
        const client = await database.pool.connect();
        await migrate(client, database.schema).finally(() => client.release());
        return database;
      } catch (error) {
        await database.close();
        if (error instanceof Failure) throw error;
        const fix = codeOf(error) === '42501' ? 'Let its user create a schema in that database.' : undefined;
        throw new Failure(
          `The store that MILLRACE_STORE names, at ${place}, cannot be opened: ${causeOf(error)}.`,
          fix ?? fixForConnecting(error),
        ).of('history');
      }
    });
  }

  /** For a statement that may safely run twice. */
  rows<Row>(text: string, values: unknown[] = []): Promise<Row[]> {
    return this.patiently(() => this.send<Row>({ text, values }));
  }

  /** Likewise, for one that runs often, and so is planned once. */
  prepared<Row>(text: string, values: unknown[] = []): Promise<Row[]> {
    return this.patiently(() => this.send<Row>({ name: this.nameOf(text), text, values }));
  }

  /**
   * Runs the clauses of a WITH, and gives the number that `result` reads from them. When a connection breaks, nobody
   * knows whether its statement was committed. So each leaves a receipt, on which a second try fails.
   */
  once(clauses: string, result: string, values: unknown[]): Promise<number> {
    const receipt = randomUUID();
    if (receipt.startsWith(SWEEPER))
      this.rows("DELETE FROM receipts WHERE at < now() - interval '1 day'").catch(() => undefined);
    const text = `WITH ${clauses} INSERT INTO receipts VALUES ($${values.length + 1}, (${result})) RETURNING result`;
    const name = this.nameOf(text);
    return this.patiently(async () => {
      const [row] = await this.send<{ result: number }>({ name, text, values: [...values, receipt] }).catch((error) => {
        if (error.constraint !== 'receipts_pkey') throw error;
        return this.send<{ result: number }>({ text: 'SELECT result FROM receipts WHERE id = $1', values: [receipt] });
      });
      return row?.result ?? 0;
    });
  }

  /** Runs an INSERT, UPDATE or DELETE once, and says whether it changed any row. */
  async change(statement: string, values: unknown[]): Promise<boolean> {
    return (await this.once(`changed AS (${statement} RETURNING 1)`, 'SELECT count(*) FROM changed', values)) > 0;
  }

  /** Work that is asked for under one name is done in that order. */
  inOrder<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    const done = (this.lines.get(name) ?? Promise.resolve()).then(work);
    const ended: Promise<unknown> = this.track(done).then(
      () => this.lines.get(name) === ended && this.lines.delete(name),
    );
    this.lines.set(name, ended);
    return done;
  }

  /** Gives a way to ask whether the server has been away since now. The answer waits for its return. */
  watchForOutage(): () => Promise<boolean> {
    const { breaks } = this;
    return () => this.rows('SELECT').then(() => this.breaks > breaks);
  }

  /** A connection outside the pool, which the caller ends. */
  async session(): Promise<Client> {
    const client = new Client(this.config).on('error', () => undefined);
    try {
      await client.connect();
      await prepare(client, this.schema);
      return client;
    } catch (error) {
      client.connection.stream.destroy();
      throw error;
    }
  }

  /** Tries again while the fault is one that passes. */
  patiently<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = (async (): Promise<Result> => {
      let deadline: number | undefined;
      for (let pause = 10; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
        try {
          return await work();
        } catch (error) {
          if (error instanceof Failure) throw error;
          const problem = `The store at ${this.place} cannot be used: ${causeOf(error)}.`;
          if (!mayPass(error)) throw new Failure(problem, 'Check that PostgreSQL server and its disk.');
          if (!LOST_RACE.test(codeOf(error) ?? '')) this.breaks++;
          deadline ??= Date.now() + PATIENCE;
          if (this.isClosing || Date.now() > deadline) throw new Overloaded(problem, fixForConnecting(error));
          await sleep(pause);
        }
      }
    })();
    void this.track(done);
    return done;
  }

  async close(): Promise<void> {
    if (this.isClosing) return;
    this.isClosing = true;
    while (this.working.size > 0) await Promise.all(this.working);
    await this.pool.end();
  }

  private nameOf(text: string): string {
    const name = this.names.get(text) ?? digestOf(text);
    this.names.set(text, name);
    return name;
  }

  private async send<Row>(query: QueryConfig): Promise<Row[]> {
    return (await this.pool.query({ ...query, values: query.values?.map(storable) })).rows;
  }

  private track(work: Promise<unknown>): Promise<unknown> {
    const ended: Promise<unknown> = work.catch(() => undefined).then(() => this.working.delete(ended));
    this.working.add(ended);
    return ended;
  }
}
