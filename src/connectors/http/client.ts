import { isUtf8 } from 'node:buffer';
import { type IncomingHttpHeaders, type IncomingMessage, request as plainRequest } from 'node:http';
import { type RequestOptions, request as secureRequest } from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import type { SecureContextOptions } from 'node:tls';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { formatDuration } from '../../common/duration.ts';
import { codeOf, Failure } from '../../common/failure.ts';
import type { ConnectionSettings, WorkContext } from '../connector.ts';
import { loginOf, networkFailure, parseUrl, trustOptions } from '../network.ts';
import { optionsOf } from '../options.ts';
import { addressOf, isWebUrl, shown } from './address.ts';
import { httpConnector } from './connector.ts';
import { proxyFor, sharedProxyAgent } from './proxy.ts';

const MOST_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** Any other header may be a credential, whatever its name. */
const HARMLESS_HEADERS = /^(accept(-encoding|-language)?|user-agent|range)$/;

export interface HttpRequest {
  method: string;
  /** A whole URL, or a path under the connection's. */
  url: string;
  query?: [name: string, value: string][];
  headers?: Record<string, string>;
  /** A stream is opened anew for each redirect. */
  body?: Buffer | { size: number; open(): Readable };
  followRedirects?: boolean;
  /** How many milliseconds the server may stay silent, connecting included. It replaces the connection's. */
  timeout?: number;
  /** How many milliseconds connecting may take, if not `timeout`. */
  connectTimeout?: number;
  /** The most bytes to take of the reply, once it is decompressed. */
  mostBytes?: number;
  /** Whom to trust, and the client's own certificate. They replace the connection's. */
  tls?: SecureContextOptions;
  /** It replaces the environment's. */
  proxy?: URL;
}

export interface HttpReply {
  /** Where it came from, without login or query. */
  url: string;
  status: number;
  statusText: string;
  headers: IncomingHttpHeaders;
  /** Names and values in turn, as they were sent. */
  rawHeaders: string[];
  /** Read it, or leave its loop, to free the socket. It throws if the reply is cut short. */
  body: AsyncIterable<Buffer>;
  /** Hides an echo of the basic login, in whose encoding a secret would not be recognised. */
  conceal(text: string): string;
}

export async function sendRequest(
  request: HttpRequest,
  connection: ConnectionSettings | undefined,
  { root, signal }: Pick<WorkContext, 'root' | 'signal'>,
): Promise<HttpReply> {
  const options = connection ? optionsOf(connection, httpConnector.options) : {};
  let { method, body } = request;
  let url = addressOf(request.url, request.query ?? [], connection);
  let trust: RequestOptions = { ...trustOptions(options, root), ...request.tls };
  let headers = checkedHeaders([
    { 'user-agent': 'Millrace', accept: '*/*', 'accept-encoding': 'gzip' },
    authorization(options.auth ?? loginOf(url)),
    options.headers,
    request.headers,
  ]);

  const login = /^Basic (.{8,})/.exec(headers.authorization ?? '')?.[1];
  const conceal = (text: string): string => (login ? text.replaceAll(login, '…') : text);

  for (let hops = 0; ; hops++) {
    const { host } = url;
    const proxy = request.proxy ?? proxyFor(url);
    const server = proxy ? `${host} (through the proxy ${proxy.host})` : host;
    const fail = (error: unknown): unknown => (signal.aborted ? signal.reason : networkFailure(error, server));
    const timeout = request.timeout ?? options.timeout ?? 300_000;
    const reply = await exchange(
      url,
      server,
      { method, headers, signal, timeout, agent: sharedProxyAgent(proxy, url), ...trust },
      body,
      request.connectTimeout,
    ).catch((error: unknown) => {
      throw fail(error);
    });
    const { statusCode: status = 0, statusMessage: statusText = '' } = reply;
    const location = reply.headers.location && headerText(reply.headers.location);
    if (!REDIRECTS.has(status) || location === undefined || request.followRedirects === false) {
      const content = contentOf(reply, method, request.mostBytes ?? Number.POSITIVE_INFINITY, fail);
      return {
        url: shown(url),
        status,
        statusText,
        headers: reply.headers,
        rawHeaders: reply.rawHeaders,
        body: content,
        conceal,
      };
    }
    reply.destroy();
    if (hops === MOST_REDIRECTS) throw new Failure(`${shown(url)} redirects more than ${MOST_REDIRECTS} times.`);
    const next = parseUrl(
      URL.canParse(location, url.href) ? new URL(location, url).href : '',
      `The redirect from ${host}`,
    );
    const refuse = (why: string): Failure =>
      new Failure(`${shown(url)} redirects to ${shown(next)}, ${why}.`, 'If that is right, give that URL.');
    if (!isWebUrl(next.href)) throw refuse('which is not a web address');
    if (url.protocol === 'https:' && next.protocol === 'http:') throw refuse('which is not encrypted');
    // Browsers would turn this into a GET, and its success would hide that nothing was delivered.
    if (status < 303 && method === 'POST') throw refuse('which would drop what is posted');
    if (status === 303 && method !== 'HEAD') {
      [method, body] = ['GET', undefined];
      headers = only(headers, (name) => !name.startsWith('content-'));
    }
    const isUpgrade = next.hostname === url.hostname && next.port === '' && url.port === '';
    if (next.origin !== url.origin && !isUpgrade) {
      if (body) throw refuse('another server, to which the body is not sent');
      headers = only(headers, (name) => HARMLESS_HEADERS.test(name));
      trust = { ca: next.hostname === url.hostname ? trust.ca : undefined };
    }
    url = next;
  }
}

/** Node reads a header's bytes as Latin-1, and servers mostly send UTF-8. */
export function headerText(value: string): string {
  const bytes = Buffer.from(value, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : value;
}

function authorization(auth: { bearer?: string; user?: string; password?: string }): Record<string, string> {
  if (auth.bearer !== undefined) return { authorization: `Bearer ${auth.bearer}` };
  if (auth.user === undefined) return {};
  return { authorization: `Basic ${Buffer.from(`${auth.user}:${auth.password}`).toString('base64')}` };
}

function only(headers: Record<string, string>, keeps: (name: string) => boolean): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => keeps(name)));
}

/** Later ones win, in any letter case. Values travel as UTF-8. */
function checkedHeaders(layers: (Record<string, string> | undefined)[]): Record<string, string> {
  const entries = layers.flatMap((layer) => Object.entries(layer ?? {}));
  return Object.fromEntries(
    entries.map(([name, value]) => {
      if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new Failure(`"${name}" cannot be the name of a header.`);
      if (/[^\P{Cc}\t]/u.test(value.trim())) {
        throw new Failure(`The header "${name}" holds a line break or a control character.`, 'Send it in the body.');
      }
      return [name.toLowerCase(), Buffer.from(value.trim()).toString('latin1')];
    }),
  );
}

function exchange(
  url: URL,
  server: string,
  options: RequestOptions,
  body: HttpRequest['body'],
  connectTimeout = options.timeout,
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let reply: IncomingMessage | undefined;
    const send = url.protocol === 'https:' ? secureRequest : plainRequest;
    const outgoing = send(shown(url) + url.search, { ...options, timeout: connectTimeout }, (incoming) => {
      reply = incoming;
      resolve(incoming);
    });
    // This one holds from when the socket is connected.
    outgoing.setTimeout(options.timeout ?? 0);
    outgoing.on('error', (error) => {
      // A server may close a kept connection just as it is used again. Node leaves it to the caller to ask once more.
      const isStale = outgoing.reusedSocket && !reply && /^(ECONNRESET|EPIPE)$/.test(codeOf(error) ?? '');
      if (isStale && !body && /^(GET|HEAD)$/.test(outgoing.method))
        resolve(exchange(url, server, options, body, connectTimeout));
      else reject(error);
    });
    outgoing.on('timeout', () => {
      const waited = outgoing.socket?.connecting === false ? options.timeout : connectTimeout;
      const silence = `${server} was silent for ${formatDuration(waited ?? 0)}.`;
      (reply ?? outgoing).destroy(new Failure(silence, 'If it needs longer, raise "timeout" on its connection.'));
    });
    if (body) outgoing.setHeader('content-length', Buffer.isBuffer(body) ? body.length : body.size);
    if (!body || Buffer.isBuffer(body)) outgoing.end(body);
    else pipeline(body.open(), outgoing, (error) => error && reject(error));
  });
}

export class ReplyTooLarge extends Failure {}

async function* contentOf(
  reply: IncomingMessage,
  method: string,
  mostBytes: number,
  fail: (error: unknown) => unknown,
): AsyncIterable<Buffer> {
  const isEmpty =
    method === 'HEAD' || [204, 304].includes(reply.statusCode ?? 0) || reply.headers['content-length'] === '0';
  const encoding = isEmpty ? undefined : reply.headers['content-encoding']?.toLowerCase();
  const decoder = encoding === 'br' ? createBrotliDecompress() : /gzip|deflate/.test(encoding ?? '') && createUnzip();
  let size = 0;
  try {
    for await (const chunk of decoder ? pipeline(reply, decoder, () => undefined) : reply) {
      size += chunk.length;
      if (size > mostBytes)
        throw new ReplyTooLarge(`The reply is larger than ${mostBytes.toLocaleString('en')} bytes.`);
      yield chunk;
    }
  } catch (error) {
    throw fail(error);
  }
}
