// From a connection's settings to an open database.
import { BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import type { ConnectionSettings, WorkContext } from './connector.ts';
import type { Database, Opening } from './database.ts';
import { connectors } from './list.ts';
import { optionsOf } from './options.ts';
import { withUrlOptions } from './url-options.ts';

export function openDatabase(given: ConnectionSettings, access: Opening['access'], context: WorkContext) {
  const scheme = given.url.split(':', 1)[0]?.toLowerCase() ?? '';
  const connector = connectors.find(({ schemes }) => schemes.includes(scheme));
  if (!connector?.open) {
    const known = connectors.flatMap(({ open, schemes }) => (open ? schemes : []));
    throw new BadCall(`The connection "${given.name}" does not lead to tables.`, suggest(scheme, known));
  }
  const settings = connector.optionsInUrl ? withUrlOptions(given) : given;
  return connector.open({ settings, options: optionsOf(settings, connector.options), access, context });
}

export async function withDatabase<T>(
  settings: ConnectionSettings,
  access: Opening['access'],
  context: WorkContext,
  work: (database: Database) => Promise<T>,
): Promise<T> {
  context.signal.throwIfAborted();
  const database = await openDatabase(settings, access, context);
  try {
    return await work(database);
  } finally {
    await database.close();
  }
}
