import type { ConnectionSettings } from '../../connector.ts';
import { parseAddress, S3_EXAMPLE } from '../address.ts';
import type { S3Options } from './options.ts';

/** What a connection's URL and options say together. */
export function s3Place(
  settings: ConnectionSettings,
  options: S3Options,
): { options: S3Options; bucket: string; path: string } {
  const { user, password, host, path } = parseAddress(settings, S3_EXAMPLE);
  const { access_key_id = user, secret_access_key = password } = options;
  return { options: { ...options, access_key_id, secret_access_key }, bucket: host, path: path.slice(1) };
}
