// The two ends of a replication, open.
import { resolve } from 'node:path';
import { withDatabase } from '../connectors/connect.ts';
import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import type { Database } from '../connectors/database.ts';

export interface Ends {
  source: Database;
  target: Database;
}

export function withEnds<T>(
  from: ConnectionSettings,
  to: ConnectionSettings,
  context: WorkContext,
  work: (ends: Ends) => Promise<T>,
): Promise<T> {
  return withDatabase(from, 'read', context, (source) =>
    withDatabase(to, 'write', context, (target) => work({ source, target })),
  );
}

/** Where a connection leads, whoever logs in and however. */
export function placeOf({ url }: ConnectionSettings, { root }: WorkContext): string {
  const path = /^(?:file|sqlite|duckdb):(?:\/\/)?(.*)$/s.exec(url)?.[1];
  return path === undefined ? url.replace(/^[^/]*\/\/(.*@)?/s, '').replace(/\?.*/s, '') : resolve(root, path);
}
