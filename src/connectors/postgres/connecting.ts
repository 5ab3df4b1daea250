import { Client } from 'pg';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import type { Opening } from '../database.ts';
import { sessionNames } from '../session-names.ts';
import { unlessAborted } from '../turns.ts';
import type { PostgresOptions } from './connector.ts';

const DEFAULT_TIMEOUT_MS = 15_000;
const NO_TLS = /does not support SSL/;

function fixFor(error: unknown): string {
  const code = codeOf(error) ?? '';
  const message = messageOf(error);
  if (code === '28P01' || /password/i.test(message)) return 'Check the user name and the password in its URL.';
  if (code === '28000') return "Check the user name, sslmode and the server's pg_hba.conf.";
  if (code === '3D000') return 'Create the database, or correct its name in the URL.';
  if (NO_TLS.test(message)) return 'Turn TLS on at the server, or write sslmode=disable in the URL.';
  if (/cert/i.test(code + message)) return "Name the server's certificate authority with sslrootcert=FILE in the URL.";
  return 'Check that the server is running, and that the host and the port are right.';
}

function parseUrl({ settings }: Opening): URL {
  // The standard parser refuses a user with no host, which is how a Unix socket's URL starts.
  const text = settings.url.replace(/@\/(?=[^@]*$)/, '@localhost/');
  if (URL.canParse(text)) return new URL(text);
  throw new Failure(
    `The URL of the connection "${settings.name}" cannot be read.`,
    'Write postgres://user:password@host:5432/database, with any of / ? # in the password percent-encoded.',
  );
}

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
      fixFor(error),
    );
  }
}

export async function connectClient(opening: Opening<PostgresOptions>, replicates: boolean): Promise<Client> {
  const url = parseUrl(opening);
  url.searchParams.set('application_name', sessionNames(opening.context.tag).ours);
  if (replicates) url.searchParams.set('replication', 'database');
  url.searchParams.delete('uselibpqcompat');
  const mode = url.searchParams.get('sslmode') ?? process.env.PGSSLMODE;
  // Whenever TLS is used, the certificate and the host name are verified.
  if (mode && mode !== 'disable' && mode !== 'no-verify') url.searchParams.set('sslmode', 'verify-full');
  try {
    return await attempt(url, opening);
  } catch (error) {
    if ((mode !== 'prefer' && mode !== 'allow') || !NO_TLS.test(messageOf(error))) throw error;
    url.searchParams.set('sslmode', 'disable');
    return attempt(url, opening);
  }
}
