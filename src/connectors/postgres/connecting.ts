import { Client } from 'pg';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { dial, fixForConnecting, parsePostgresUrl } from '../../store/postgres/dial.ts';
import type { Opening } from '../database.ts';
import { sessionNames } from '../session-names.ts';
import { KEEP_ALIVE_MS } from '../stalls.ts';
import { unlessAborted } from '../turns.ts';
import type { PostgresOptions } from './connector.ts';

const DEFAULT_TIMEOUT_MS = 15_000;
const GOODBYE_MS = 2000;

const parseUrl = ({ settings }: Opening): URL =>
  parsePostgresUrl(settings.url, `The URL of the connection "${settings.name}"`);

/** How long the server may take to answer. */
export function patienceOf(opening: Opening<PostgresOptions>): number {
  const inUrl = Number(parseUrl(opening).searchParams.get('connect_timeout')) * 1000;
  return opening.options.connect_timeout ?? (inUrl || DEFAULT_TIMEOUT_MS);
}

async function attempt(url: URL, opening: Opening<PostgresOptions>): Promise<Client> {
  const { settings, context } = opening;
  const client = new Client({
    connectionString: url.href,
    connectionTimeoutMillis: patienceOf(opening),
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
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
    const problem = `Cannot connect to "${settings.name}" at ${client.host}:${client.port}: ${cause}.`;
    throw Object.assign(new Failure(problem, fixForConnecting(error)), { cause: error });
  }
}

export async function connectClient(opening: Opening<PostgresOptions>, replicates: boolean): Promise<Client> {
  const url = parseUrl(opening);
  url.searchParams.set('application_name', sessionNames(opening.context.tag).ours);
  if (replicates) url.searchParams.set('replication', 'database');
  return dial(url, (dialled) => attempt(dialled, opening));
}

/** The server's own hanging up is awaited only briefly, since on a stalled line it never comes. */
export async function closeClient(client: Client): Promise<void> {
  const ended = client.end();
  const limit = setTimeout(() => client.connection.stream.destroy(), GOODBYE_MS);
  await ended;
  clearTimeout(limit);
}
