// From a connection's settings to an open database.
import { BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import type { ConnectionSettings, WorkContext } from './connector.ts';
import type { Database, Opening } from './database.ts';
import { connectors } from './list.ts';

export function openDatabase(settings: ConnectionSettings, access: Opening['access'], context: WorkContext) {
  const scheme = settings.url.split(':', 1)[0]?.toLowerCase() ?? '';
  const connector = connectors.find(({ schemes }) => schemes.includes(scheme));
  if (!connector?.open) {
    const known = connectors.flatMap(({ open, schemes }) => (open ? schemes : []));
    throw new BadCall(`The connection "${settings.name}" does not lead to tables.`, suggest(scheme, known));
  }
  const { data: options, error } = connector.options.safeParse(settings.options);
  const [issue] = error?.issues ?? [];
  if (issue) {
    const option = issue.path.length > 0 ? ` "${issue.path.join('.')}"` : '';
    throw new BadCall(`The connection "${settings.name}" has a bad option${option}.`, `${issue.message}.`);
  }
  return connector.open({ settings, options, access, context });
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
