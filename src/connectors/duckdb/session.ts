import type { DuckDBConnection } from '@duckdb/node-api';
import { Failure, messageOf } from '../../common/failure.ts';
import type { WorkContext } from '../connector.ts';
import { interruptible, takeTurn } from '../turns.ts';
import { createInstance, type Lease, type Settings } from './instances.ts';
import { leaseFile, leaseMemory } from './shared-files.ts';

/** DuckDB's own complaint. Its message starts with the kind, as in `Conversion Error:`. */
export class DuckdbError extends Failure {}

function rethrow(error: unknown): never {
  // What follows the first paragraph quotes generated SQL and temporary files.
  const [complaint = ''] = messageOf(error)
    .replace(/Async write failed.*?"exception_message":"(.*?)","errno".*/s, (_, said: string) =>
      said.replaceAll('\\"', '"'),
    )
    .split(/\n\n|\nLINE \d|\s+Candidate functions:/);
  const line = complaint.replace(/^Failed to extract statements: /, '').replace(/\s*\n\s*/g, ' ');
  throw new DuckdbError(/[.?!]$/.test(line) ? line : `${line}.`);
}

/** One connection, whose statements end when the work is cancelled. */
export class DuckdbSession {
  constructor(
    readonly connection: DuckDBConnection,
    readonly context: WorkContext,
    readonly lease?: Lease,
  ) {}

  /** Gives the number of rows changed. */
  async run(sql: string): Promise<number> {
    return (await this.interruptibly(() => this.connection.run(sql))).rowsChanged;
  }

  /** For small results. Integers of 64 bits come as text. */
  async select<Row>(sql: string): Promise<Row[]> {
    return (await this.interruptibly(() => this.connection.runAndReadAll(sql))).getRowObjectsJson() as Row[];
  }

  /** Keeps a query's result in a temporary table, and gives the number of its rows. */
  async createTable(name: string, query: string): Promise<number> {
    const [created] = await this.select<{ Count: string }>(`CREATE OR REPLACE TEMP TABLE ${name} AS ${query}`);
    return Number(created?.Count);
  }

  /** With these settings, if it has the instance to itself. */
  alone<T>(settings: Settings, work: () => Promise<T>): Promise<T> {
    return this.lease ? this.lease.alone(settings, work) : work();
  }

  interruptibly<T>(work: () => Promise<T>): Promise<T> {
    return interruptible(
      this.context.signal,
      () => this.connection.interrupt(),
      () => work().catch(rethrow),
    );
  }

  /** It is not interrupted, since a cancelled COMMIT would leave its outcome unknown. */
  async commit(): Promise<void> {
    this.context.signal.throwIfAborted();
    await this.connection.run('COMMIT').catch(rethrow);
  }
}

export type DuckdbWork<T> = (session: DuckdbSession) => Promise<T>;

async function withSession<T>(lease: Lease, context: WorkContext, work: DuckdbWork<T>): Promise<T> {
  let connection: DuckDBConnection | undefined;
  try {
    connection = await lease.instance.connect();
    const session = new DuckdbSession(connection, context, lease);
    await session.run("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'");
    return await work(session);
  } finally {
    connection?.closeSync();
    lease.release();
  }
}

export async function inMemory<T>(context: WorkContext, work: DuckdbWork<T>): Promise<T> {
  return withSession(await createInstance(':memory:'), context, work);
}

/** For work that only reads and writes files, and leaves nothing in the instance, which it shares. */
export async function inSharedMemory<T>(context: WorkContext, work: DuckdbWork<T>): Promise<T> {
  return withSession(await leaseMemory(context), context, work);
}

/** `work` must not wait for another database, since the file is held while it runs. */
export function inFile<T>(
  path: string,
  access: 'read' | 'write',
  context: WorkContext,
  work: DuckdbWork<T>,
): Promise<T> {
  const run = async () => withSession(await leaseFile(path, access === 'write', context), context, work);
  // DuckDB fails the second of two transactions that touch the same rows, so writers take turns.
  return access === 'write' ? takeTurn(`write ${path}`, context.signal, run) : run();
}
