// DuckDB lets one process have a file, and does not guard it against a second instance in that process.
// So each file has one instance here, which its users share, and which closes soon after the last of them leaves.
import { setTimeout as delay } from 'node:timers/promises';
import { Failure, messageOf } from '../../common/failure.ts';
import type { WorkContext } from '../connector.ts';
import { confinedTo } from '../local/project-path.ts';
import { takeTurn } from '../turns.ts';
import { alone, createInstance, type Lease, type Occupancy } from './instances.ts';

interface Shared extends Lease, Occupancy {
  writable: boolean;
  openedAt: number;
  closing?: NodeJS.Timeout;
}

const LOCKED = /Could not set lock|being used by another process|already open in/i;
const RETRY_MS = 40;
const QUIET_RETRIES = 25;
/** Opening and closing cost more than a small table's load, so a file stays open between statements that follow closely. */
const LINGER_MS = 100;
/** After this it closes at the first pause, for the sake of other processes. */
const LONGEST_STAY_MS = 2000;

const MEMORY = ':memory:';

const shared = new Map<string, Shared>();

export function closeIfUnused(path: string): void {
  const entry = shared.get(path);
  if (!entry || entry.users > 0) return;
  clearTimeout(entry.closing);
  shared.delete(path);
  entry.release();
}

process.on('exit', () => {
  for (const path of shared.keys()) closeIfUnused(path);
});

/** Undefined while another process, or a reader in this one, is in the way. */
async function tryToJoin(path: string, writable: boolean): Promise<Shared | undefined> {
  if (writable && shared.get(path)?.writable === false) closeIfUnused(path);
  let entry = shared.get(path);
  if (entry && writable && !entry.writable) return undefined;
  try {
    // Without the prefix, DuckDB would open a SQLite or a data file through an extension or a view.
    entry ??= {
      ...(await createInstance(path.startsWith(MEMORY) ? MEMORY : `duckdb:${path}`, writable)),
      writable,
      users: 0,
      openedAt: performance.now(),
    };
  } catch (error) {
    if (LOCKED.test(messageOf(error))) return undefined;
    throw new Failure(
      `Cannot open ${path}: ${messageOf(error)}`,
      'Check that it is a DuckDB file, and its permissions.',
    );
  }
  entry.users++;
  clearTimeout(entry.closing);
  shared.set(path, entry);
  // Whoever made the settings hears of a failure to undo them.
  await entry.restore?.().catch(() => {});
  return entry;
}

export async function leaseFile(path: string, writable: boolean, { signal, log }: WorkContext): Promise<Lease> {
  for (let tries = 1; ; tries++) {
    const entry = await takeTurn(`open ${path}`, signal, () => tryToJoin(path, writable));
    if (entry) {
      return {
        instance: entry.instance,
        alone: (settings, work) => alone(entry, settings, work),
        release() {
          if (--entry.users > 0) return;
          if (performance.now() - entry.openedAt > LONGEST_STAY_MS) closeIfUnused(path);
          else entry.closing = setTimeout(closeIfUnused, LINGER_MS, path).unref();
        },
      };
    }
    if (tries === QUIET_RETRIES) log(`Waiting for ${path}, which is in use.`);
    await delay(RETRY_MS * (0.5 + Math.random()));
  }
}

/** An instance is confined for good, so each pipeline test has its own. */
export const leaseMemory = (context: WorkContext): Promise<Lease> =>
  leaseFile(MEMORY + (confinedTo() ?? ''), true, context);
