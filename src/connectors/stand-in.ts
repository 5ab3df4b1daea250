// An empty database in place of a local one that does not exist yet, so that looking at it creates nothing.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Failure } from '../common/failure.ts';
import { withDatabase } from './connect.ts';
import type { ConnectionSettings, WorkContext } from './connector.ts';
import type { Database } from './database.ts';
import { localPath, missingPath } from './local-path.ts';
import { withScratch } from './scratch.ts';
import { mayWrite } from './script.ts';

/** The path that a local connection leads to, if nothing is there. */
export function absentPath(settings: ConnectionSettings, context: WorkContext): string | undefined {
  if (!/^(sqlite|duckdb|file):/i.test(settings.url)) return undefined;
  const path = localPath({ settings, context });
  return existsSync(path) || /[*?]/.test(settings.url) ? undefined : path;
}

export function withStandIn<T>(
  settings: ConnectionSettings,
  path: string,
  context: WorkContext,
  work: (database: Database) => Promise<T>,
): Promise<T> {
  return withScratch((scratch) => {
    const url = `${settings.url.split(':', 1)[0]}:${join(scratch.newPath(), basename(path))}`;
    return withDatabase({ ...settings, url }, 'write', { ...context, handsOn: undefined }, work);
  });
}

/** Opens a database for a user's SQL. A script that only reads needs no file, unless it names a table. */
export function withDatabaseFor<T>(
  sql: string,
  settings: ConnectionSettings,
  context: WorkContext,
  work: (database: Database) => Promise<T>,
): Promise<T> {
  const writes = mayWrite(sql);
  const path = writes || /^file:/i.test(settings.url) ? undefined : absentPath(settings, context);
  if (path === undefined) return withDatabase(settings, writes ? 'write' : 'read', context, work);
  return withStandIn(settings, path, context, work).catch((error: unknown) => {
    if (!(error instanceof Failure) || context.signal.aborted) throw error;
    const { problem, fix } = missingPath({ settings }, path);
    throw new Failure(`${problem} ${error.problem}`, fix);
  });
}
