// From a connection's URL and options to where and how to connect.
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { hostOf, isLoopback } from '../../common/hosts.ts';
import { suggest } from '../../common/nearest.ts';
import type { Opening } from '../database.ts';
import { loginOf, parseUrl, trustOptions } from '../network.ts';
import type { ServerOptions } from './options.ts';

export interface Address {
  host: string;
  port: number;
  isLocal: boolean;
  user?: string;
  password?: string;
  database?: string;
  tls?: { ca?: Buffer; rejectUnauthorized: boolean };
  timeoutMs: number;
  parameters: URLSearchParams;
}

const DEFAULT_TIMEOUT_MS = 15_000;
/** As the URLs of other tools spell it. */
const TLS_PARAMETERS = ['tls', 'ssl', 'sslmode', 'ssl-mode', 'encrypt'];

function tlsMode(parameters: URLSearchParams, name: string): 'off' | 'on' | 'unverified' | undefined {
  const written = TLS_PARAMETERS.map((key) => parameters.get(key)).find((value) => value !== null);
  if (written === undefined) return undefined;
  if (/^(false|disabled?)$/i.test(written)) return 'off';
  if (/^(true|required?|verify[-_](ca|full|identity))$/i.test(written)) return 'on';
  if (written === 'no-verify') return 'unverified';
  throw new Failure(
    `The URL of "${name}" asks for TLS as "${written}".`,
    'Write tls=true, tls=false or tls=no-verify.',
  );
}

/** `own` names the URL parameters that the connector reads itself. */
export function addressOf({ settings, options, context }: Opening<ServerOptions>, port: number, own: string[] = []) {
  const url = parseUrl(settings.url, `The URL of the connection "${settings.name}"`);
  const parameters = url.searchParams;
  const known = [...TLS_PARAMETERS, 'ca', ...own];
  const unknown = [...parameters.keys()].find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new Failure(`The URL of "${settings.name}" has the unknown parameter "${unknown}".`, suggest(unknown, known));
  }
  const host = hostOf(url);
  const mode = tlsMode(parameters, settings.name);
  const ca = options.ca ?? parameters.get('ca') ?? undefined;
  const usesTls = options.tls ?? (mode ? mode !== 'off' : ca !== undefined || !isLoopback(host));
  const verify_certificate = options.verify_certificate ?? mode !== 'unverified';
  return {
    host,
    port: Number(url.port) || port,
    isLocal: isLoopback(host),
    ...loginOf(url),
    database: decodeURIComponent(url.pathname.slice(1)) || undefined,
    tls: usesTls ? trustOptions({ ca, verify_certificate }, context.root) : undefined,
    timeoutMs: options.connect_timeout ?? DEFAULT_TIMEOUT_MS,
    parameters,
  } satisfies Address;
}

const CONNECTING_FIXES: [said: RegExp, fix: string][] = [
  [
    /certificate/i,
    'Give the PEM file of the authority that signed its certificate as "ca", and check the host\'s name.',
  ],
  [/insecure transport|requires encryption|RSA public key/i, 'Write tls=true in the URL.'],
  [/secure connection|\b(TLS|SSL)\b/i, 'Turn TLS on at the server, or write tls=false in the URL.'],
  [/database|service/i, 'Check the name of the database in the URL, and that the user may open it.'],
  [/denied|password|login/i, 'Check the user name and the password in its URL.'],
];

export function cannotConnect(error: unknown, { settings, context }: Opening, { host, port, tls }: Address): unknown {
  if (context.signal.aborted) return context.signal.reason;
  const said = (messageOf(error) || (codeOf(error) ?? '')).replace(/\s+/g, ' ').replace(/\.$/, '');
  const failure = new Failure(
    `Cannot connect to "${settings.name}" at ${host}:${port}: ${said}.`,
    CONNECTING_FIXES.find(([pattern]) => pattern.test(said))?.[1] ??
      `Check that the server is running, and that the host and the port are right.${tls ? ' If it has no TLS, write tls=false in the URL.' : ''}`,
  );
  return Object.assign(failure, { cause: error });
}

/** The same opening for work that this signal ends. */
export function endedBy<Options>(opening: Opening<Options>, signal: AbortSignal): Opening<Options> {
  return { ...opening, context: { ...opening.context, signal, kill: signal } };
}

/** The same opening for work that must go on after a cancellation. */
export function uninterrupted<Options>(opening: Opening<Options>): Opening<Options> {
  return { ...opening, context: { ...opening.context, signal: opening.context.kill, followsCrash: false } };
}
