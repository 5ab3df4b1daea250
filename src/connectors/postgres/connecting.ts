import { Client } from 'pg';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { dial, fixForConnecting, parsePostgresUrl } from '../../store/postgres/dial.ts';
import type { Opening } from '../database.ts';
import { sessionNames } from '../session-names.ts';
import { unlessAborted } from '../turns.ts';
import type { PostgresOptions } from './connector.ts';

const DEFAULT_TIMEOUT_MS = 15_000;

async function attempt(url: URL, { settings, options, context }: Opening<PostgresOptions>): Promise<Client> {
  const client = new Client({
    connectionString: url.href,
    connectionTimeoutMillis:
      options.connect_timeout ?? (Number(url.searchParams.get('connect_timeout')) * 1000 || DEFAULT_TIMEOUT_MS),
    keepAlive: true,
    types: { getTypeParser: () => (text: string) => text },
  });
  // A lost connection also fails the statement that is running, or the next one.
  client.on('error', () => {});
  try {
    await unlessAborted(client.connect(), context.signal);
    return client;
  } catch (error) {
    client.connection.stream.destroy();
    context.signal.throwIfAborted();
    const cause = messageOf(error) || codeOf(error);
    throw new Failure(
      `Cannot connect to "${settings.name}" at ${client.host}:${client.port}: ${cause}.`,
      fixForConnecting(error),
    );
  }
}

export async function connectClient(opening: Opening<PostgresOptions>, replicates: boolean): Promise<Client> {
  const url = parsePostgresUrl(opening.settings.url, `The URL of the connection "${opening.settings.name}"`);
  url.searchParams.set('application_name', sessionNames(opening.context.tag).ours);
  if (replicates) url.searchParams.set('replication', 'database');
  return dial(url, (dialled) => attempt(dialled, opening));
}
