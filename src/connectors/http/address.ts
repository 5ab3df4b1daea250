import { Failure } from '../../common/failure.ts';
import type { ConnectionSettings } from '../connector.ts';
import { parseUrl } from '../network.ts';

export function isWebUrl(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

/** What messages call a URL. Its login and its query may be secret. */
export function shown(url: URL): string {
  return url.origin + url.pathname;
}

/** A path goes under the connection's own path. A whole URL must be on the connection's server. */
export function addressOf(target: string, query: [string, string][], connection?: ConnectionSettings): URL {
  if (!isWebUrl(connection?.url ?? target)) {
    const what = connection ? `The connection "${connection.name}"` : 'The URL';
    throw new Failure(`${what} does not start with https:// or http://.`, 'Give a whole URL, or a connection to one.');
  }
  const base = connection && parseUrl(connection.url, `The connection "${connection.name}"`);
  const path = /^(\?|$)/.test(target) ? base?.pathname : base?.pathname.replace(/\/?$/, '/');
  const url = parseUrl(base && !isWebUrl(target) ? base.origin + path + target.replace(/^\//, '') : target, 'The URL');
  if (base && url.origin !== base.origin) {
    throw new Failure(
      `${shown(url)} is not on the server of the connection "${connection?.name}".`,
      'Leave out "connection", whose credentials are for that server alone.',
    );
  }
  const inherited = [...(base?.searchParams ?? [])].filter(
    ([name]) => !url.searchParams.has(name) && !query.some(([given]) => given === name),
  );
  const added = [...inherited, ...query].map((pair) => pair.map(encodeURIComponent).join('='));
  url.search = [url.search.slice(1), ...added].filter(Boolean).join('&');
  url.username ||= base?.username ?? '';
  url.password ||= base?.password ?? '';
  return url;
}
