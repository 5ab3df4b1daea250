// Which proxy a request goes through, and the agent that takes it there.
import type { Agent, ClientRequest } from 'node:http';
import { checkServerIdentity } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { Failure } from '../../common/failure.ts';
import { hostOf, isLoopback } from '../../common/hosts.ts';
import { parseUrl } from '../network.ts';
import { isWebUrl } from './address.ts';

type Connecting = Parameters<HttpsProxyAgent<string>['connect']>[1];

/** The one that HTTPS_PROXY, HTTP_PROXY or ALL_PROXY names, unless NO_PROXY lists the host or it is this machine. */
export function proxyFor(url: URL): URL | undefined {
  const host = hostOf(url);
  if (isLoopback(host) || /\.localhost$|^(0\.0\.0\.0|::)$/.test(host)) return undefined;
  const named = getProxyForUrl(url.href);
  // For curl and most other programs, a name in NO_PROXY stands for the hosts under it too.
  const domains = host.split('.').map((_, at, labels) => labels.slice(at).join('.'));
  const isExempt = (domain: string) => !getProxyForUrl(`${url.protocol}//${domain}:${url.port}`);
  if (!named || (/[a-z]$/.test(host) && domains.slice(1).some(isExempt))) return undefined;
  // They also speak plain HTTP to a proxy that is written without a scheme, where the library assumes the URL's.
  const written = Object.values(process.env).includes(named) ? named : named.replace(/^https/, 'http');
  if (isWebUrl(written)) return parseUrl(written, 'The proxy in the environment');
  throw new Failure(
    `The environment's proxy for ${url.host} is not an HTTP proxy.`,
    'Set HTTPS_PROXY and HTTP_PROXY to http://host:port, or list the host in NO_PROXY.',
  );
}

/** Node neither times nor ends a request that has no socket yet, as it has not until the proxy has answered. */
async function reaching<Socket>(
  request: ClientRequest,
  { timeout }: Connecting,
  connect: (signal: AbortSignal) => Promise<Socket>,
): Promise<Socket> {
  const [giveUp, { destroy }] = [new AbortController(), request];
  const timer = timeout ? setTimeout(() => request.emit('timeout'), timeout) : undefined;
  request.destroy = (error) => {
    giveUp.abort(error);
    return destroy.call(request, error) as ClientRequest;
  };
  try {
    if (request.destroyed) giveUp.abort();
    return await connect(giveUp.signal);
  } catch (error) {
    throw giveUp.signal.reason ?? error;
  } finally {
    clearTimeout(timer);
    request.destroy = destroy;
  }
}

function tunnelAgent(proxy: URL): Agent {
  const agent = new HttpsProxyAgent(proxy, { keepAlive: true });
  const connect = agent.connect.bind(agent);
  agent.connect = async (request, options) => {
    let [status, statusText] = [200, ''];
    request.once('proxyConnect', (answer) => ({ statusCode: status, statusText } = answer));
    const socket = await reaching(request, options, (signal) => {
      agent.connectOpts = { ...agent.connectOpts, signal };
      // The library would check the certificate of an IP address against the proxy's name.
      const check: typeof checkServerIdentity = (_, certificate) =>
        checkServerIdentity(options.host ?? '', certificate);
      return connect(request, { ...options, checkServerIdentity: check } as Connecting);
    });
    if (status === 200) return socket;
    // It would also pass the proxy's refusal off as the server's reply.
    const said = `${status} ${statusText}`.trim();
    if (status >= 500) throw new Error(`the proxy answered ${said}`);
    throw new Failure(
      `The proxy ${proxy.host} refused to connect to ${options.host}:${options.port}: ${said}.`,
      status === 407 ? "Check the proxy's user and password." : 'Have the host allowed there, or list it in NO_PROXY.',
    );
  };
  return agent;
}

function forwardingAgent(proxy: URL): Agent {
  const agent = new HttpProxyAgent(proxy);
  const [connect, prepare] = [agent.connect.bind(agent), agent.setRequestProps.bind(agent)];
  agent.setRequestProps = (request, options) => {
    // The library would read a path that starts with two slashes as another host, and resolve the dots of an S3 key.
    const { path } = request;
    request.path = '/';
    prepare(request, options);
    request.path = `http://${request.getHeader('host')}${path}`;
  };
  agent.connect = (request, options) =>
    reaching(request, options, (signal) => {
      agent.connectOpts = { ...agent.connectOpts, signal };
      return connect(request, options);
    });
  return agent;
}

export function newProxyAgent(proxy: URL, { protocol }: URL): Agent {
  return protocol === 'https:' ? tunnelAgent(proxy) : forwardingAgent(proxy);
}

const shared = new Map<string, Agent>();

/** It keeps its tunnels open for later requests. */
export function sharedProxyAgent(proxy: URL | undefined, url: URL): Agent | undefined {
  if (!proxy) return undefined;
  const key = url.protocol + proxy.href;
  if (!shared.has(key)) shared.set(key, newProxyAgent(proxy, url));
  return shared.get(key);
}
