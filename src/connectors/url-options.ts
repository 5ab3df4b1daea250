import { unescape as decode } from 'node:querystring';
import { BadCall } from '../common/failure.ts';
import type { ConnectionSettings } from './connector.ts';

/** A `?` that no `name=` follows is part of a file pattern. */
const QUERY = /\?([a-z_]+=.*)$/s;

export const withoutOptions = (url: string): string => url.replace(QUERY, '');

/** Moves `?encoding=big5&sheet=Prices` from the URL to the options, for where there is no map to write them in. */
export function withUrlOptions(settings: ConnectionSettings): ConnectionSettings {
  const pairs = (QUERY.exec(settings.url)?.[1]?.split('&') ?? []).map((pair) => pair.split(/=(.*)/s, 2).map(decode));
  const secret = pairs.find(([name = '']) => /secret|password|passphrase|token|^private_key$/.test(name));
  if (secret) {
    const fix = 'Put it beside "url:" in a connection, or write user:password@ before the host.';
    throw new BadCall(`"${secret[0]}" cannot be given after the "?" of a URL, which messages show.`, fix);
  }
  return {
    ...settings,
    url: withoutOptions(settings.url),
    options: { ...Object.fromEntries(pairs), ...settings.options },
  };
}
