// How a PostgreSQL URL is read, by the shared store and by connections alike.
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { hostOf, isLoopback } from '../../common/hosts.ts';

const NO_TLS = /does not support SSL/;

export function fixForConnecting(error: unknown): string {
  const code = codeOf(error) ?? '';
  const message = messageOf(error);
  if (code === '28P01' || /password/i.test(message)) return 'Check the user name and the password in its URL.';
  if (code === '28000') return "Check the user name, sslmode and the server's pg_hba.conf.";
  if (code === '3D000') return 'Create the database, or correct its name in the URL.';
  if (NO_TLS.test(message)) return 'Turn TLS on at the server, or write sslmode=disable in the URL.';
  if (/cert/i.test(code + message))
    return "Name the server's certificate authority with sslrootcert=FILE in the URL, or accept any with sslmode=no-verify.";
  return 'Check that the server is running, and that the host and the port are right.';
}

/** `what` names the URL in an error, which never shows it. */
export function parsePostgresUrl(written: string, what: string): URL {
  // The standard parser refuses a user with no host, which is how a Unix socket's URL starts.
  const text = written.replace(/@\/(?=[^@]*$)/, '@localhost/');
  if (URL.canParse(text) && /^\s*postgres(ql)?:/i.test(text)) return new URL(text);
  throw new Failure(
    `${what} cannot be read.`,
    'Write postgres://user:password@host:5432/database, with any of / ? # in the password percent-encoded.',
  );
}

/** As with psql, another machine is reached over TLS if it offers that. */
function defaultMode(url: URL): string | undefined {
  const host = url.searchParams.get('host') || hostOf(url) || process.env.PGHOST || 'localhost';
  const isSocket = /^(\/|%2f)/i.test(host);
  return isSocket || isLoopback(host) || url.searchParams.has('ssl') ? undefined : 'prefer';
}

/** Whenever TLS is used, the certificate and the host name are verified. */
export async function dial<Connected>(url: URL, attempt: (url: URL) => Promise<Connected>): Promise<Connected> {
  url.searchParams.delete('uselibpqcompat');
  const mode = url.searchParams.get('sslmode') ?? (process.env.PGSSLMODE || defaultMode(url));
  if (mode && mode !== 'disable' && mode !== 'no-verify') url.searchParams.set('sslmode', 'verify-full');
  try {
    return await attempt(url);
  } catch (error) {
    if ((mode !== 'prefer' && mode !== 'allow') || !NO_TLS.test(messageOf(error))) throw error;
    url.searchParams.set('sslmode', 'disable');
    return attempt(url);
  }
}
