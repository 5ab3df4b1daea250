// The two ends of a replication, open.
import { resolve } from 'node:path';
import { openDatabase } from '../connectors/connect.ts';
import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import type { Database } from '../connectors/database.ts';

export interface Ends {
  source: Database;
  target: Database;
}

/** They are closed side by side, as each waits for its server or process to leave. */
export async function withEnds<T>(
  from: ConnectionSettings,
  to: ConnectionSettings,
  context: WorkContext,
  work: (ends: Ends) => Promise<T>,
): Promise<T> {
  context.signal.throwIfAborted();
  const source = await openDatabase(from, 'read', context);
  let target: Database | undefined;
  try {
    context.signal.throwIfAborted();
    target = await openDatabase(to, 'write', context);
    return await work({ source, target });
  } finally {
    await Promise.all([target?.close(), source.close()]);
  }
}

const pathOf = (url: string): string | undefined => /^(?:file|sqlite|duckdb):(?:\/\/)?(.*)$/is.exec(url)?.[1];

export const isOnThisMachine = ({ url }: ConnectionSettings): boolean => pathOf(url) !== undefined;

/**
 * Ends the sessions that an earlier attempt has left, which opening a connection does. On a cluster that must happen
 * once, before the parts start, or theirs would be taken for such sessions.
 */
export async function afterOrphans(from: ConnectionSettings, to: ConnectionSettings, context: WorkContext) {
  if (context.followsCrash) {
    await context.spread?.confirm?.();
    await withEnds(from, to, context, async () => {});
  }
  return { ...context, followsCrash: false };
}

/** Where a connection leads, whoever logs in and however. */
export function placeOf({ url }: ConnectionSettings, { root }: WorkContext): string {
  const path = pathOf(url);
  return path === undefined ? url.replace(/^[^/]*\/\/(.*@)?/s, '').replace(/\?.*/s, '') : resolve(root, path);
}
