// MySQL cannot hand a snapshot on. Sessions see the same rows if they begin theirs while nobody can write.
import { setTimeout as delay } from 'node:timers/promises';
import { ServerError } from '../servers/errors.ts';
import type { MysqlSession } from './session.ts';

const MARIADB_TRIES = 20;
const PAUSE_MS = 10;

export async function beginSnapshot(session: MysqlSession): Promise<void> {
  await session.run('SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ');
  await session.run('START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY');
}

/** A lock that is waited for holds up every later writer. MariaDB need not wait at all, and MySQL waits a second. */
async function tryLock(holder: MysqlSession, lock: string): Promise<boolean> {
  const wait = holder.isMariadb ? 0 : 1;
  await holder.run(`SET lock_wait_timeout = ${wait}, innodb_lock_wait_timeout = ${wait}`);
  for (let tries = holder.isMariadb ? MARIADB_TRIES : 1; tries > 0; tries--) {
    try {
      await holder.run(lock);
      return true;
    } catch (error) {
      if (!(error instanceof ServerError) || error.kind === 'lost') throw error;
      if (error.kind === 'privilege') break;
      await delay(PAUSE_MS);
    }
  }
  return false;
}

/** Gives false, without doing the work, if the tables are busy or may not be locked. With `insists`, that fails. */
export async function whileUnwritten(
  openHolder: () => Promise<MysqlSession>,
  tables: string[],
  work: () => Promise<unknown>,
  insists = false,
): Promise<boolean> {
  const lock = `LOCK TABLES ${[...new Set(tables)].map((table) => `${table} READ`).join(', ')}`;
  const holder = await (insists ? openHolder() : openHolder().catch(() => undefined));
  if (!holder) return false;
  try {
    // Only then does the lock wait for transactions that have written and not yet committed.
    await holder.run('SET autocommit = 0, innodb_table_locks = 1');
    if (insists) await holder.run(lock);
    else if (!(await tryLock(holder, lock))) return false;
    await work();
    return true;
  } finally {
    await holder.close();
  }
}
