// DuckDB lets one process have a file, and does not guard it against a second instance in that process.
// So each file has one instance here, which its users share, and which closes when the last of them leaves.

import { setTimeout as delay } from 'node:timers/promises';
import { DuckDBInstance } from '@duckdb/node-api';
import { Failure, messageOf } from '../../common/failure.ts';
import { escapeQuotes } from '../../language/sql/literal.ts';
import type { WorkContext } from '../connector.ts';
import { confinedTo } from '../local/project-path.ts';
import { Scratch } from '../scratch.ts';
import { takeTurn } from '../turns.ts';

export interface Lease {
  instance: DuckDBInstance;
  release(): void;
}

interface Shared extends Lease {
  writable: boolean;
  users: number;
}

const LOCKED = /Could not set lock|being used by another process|already open in/i;
const RETRY_MS = 40;
const QUIET_RETRIES = 25;

const shared = new Map<string, Shared>();

/** In a pipeline test, SQL must not read or write real files either. */
async function confine(instance: DuckDBInstance): Promise<void> {
  const folder = confinedTo();
  if (folder === undefined) return;
  const connection = await instance.connect();
  await connection.run(`SET allowed_directories = ['${escapeQuotes(folder)}']; SET enable_external_access = false`);
  connection.closeSync();
}

/** `:memory:` gives an instance of its own each time. DuckDB lets the files that it may use be set only once. */
export async function createInstance(path: string, writable = true, confinesItself = false): Promise<Lease> {
  const spill = new Scratch();
  try {
    const instance = await DuckDBInstance.create(path, {
      access_mode: writable ? 'READ_WRITE' : 'READ_ONLY',
      autoinstall_known_extensions: 'false',
      temp_directory: spill.newPath(),
    });
    if (!confinesItself) await confine(instance);
    return {
      instance,
      release() {
        instance.closeSync();
        spill.remove();
      },
    };
  } catch (error) {
    spill.remove();
    throw error;
  }
}

/** Undefined while another process, or a reader in this one, is in the way. */
async function tryToJoin(path: string, writable: boolean): Promise<Shared | undefined> {
  let entry = shared.get(path);
  if (entry && writable && !entry.writable) return undefined;
  try {
    // Without the prefix, DuckDB would open a SQLite or a data file through an extension or a view.
    entry ??= { ...(await createInstance(`duckdb:${path}`, writable)), writable, users: 0 };
  } catch (error) {
    if (LOCKED.test(messageOf(error))) return undefined;
    throw new Failure(
      `Cannot open ${path}: ${messageOf(error)}`,
      'Check that it is a DuckDB file, and its permissions.',
    );
  }
  entry.users++;
  shared.set(path, entry);
  return entry;
}

export async function leaseFile(path: string, writable: boolean, { signal, log }: WorkContext): Promise<Lease> {
  for (let tries = 1; ; tries++) {
    const entry = await takeTurn(`open ${path}`, signal, () => tryToJoin(path, writable));
    if (entry) {
      return {
        instance: entry.instance,
        release() {
          if (--entry.users > 0) return;
          shared.delete(path);
          entry.release();
        },
      };
    }
    if (tries === QUIET_RETRIES) log(`Waiting for ${path}, which is in use.`);
    await delay(RETRY_MS * (0.5 + Math.random()));
  }
}
