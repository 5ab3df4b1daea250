import type { HttpRequest } from '../../connectors/http/client.ts';
import { parseUrl } from '../../connectors/network.ts';
import type { ServiceContext } from '../processor.ts';
import { tlsOf } from '../services/ssl-context.ts';
import type { TransportOptions } from './transport-options.ts';

export type Transport = Pick<HttpRequest, 'tls' | 'proxy'>;

export async function transportOf(options: TransportOptions, context: ServiceContext): Promise<Transport> {
  const tls = await tlsOf(options, context);
  if (!options.proxy_host) return { tls };
  const proxy = parseUrl(`http://${options.proxy_host}:${options.proxy_port}`, "The proxy's address");
  proxy.username = encodeURIComponent(options.proxy_username ?? '');
  proxy.password = encodeURIComponent(options.proxy_password ?? '');
  return { tls, proxy };
}
