import { unescape as decode } from 'node:querystring';
import { BadCall } from '../../common/failure.ts';
import type { ConnectionSettings } from '../connector.ts';

export const S3_EXAMPLE = 's3://bucket/exports/';
export const SFTP_EXAMPLE = 'sftp://user@host/exports/';

export interface Address {
  user?: string;
  password?: string;
  host: string;
  port?: number;
  /** With its first slash, or empty. */
  path: string;
}

/** `URL` would not do: `?` and `#` may be part of a pattern or a key, and `..` must stay as it is. */
export function parseAddress({ name, url }: ConnectionSettings, example: string): Address {
  const [, user, password, host, port, path = ''] =
    /^\w+:\/\/(?:([^:/]*)(?::([^/]*))?@)?(\[[\da-f:.]+\]|[\w.-]+)(?::(\d{1,5}))?(\/.*)?$/is.exec(url) ?? [];
  if (host === undefined) {
    throw new BadCall(
      `The URL of the connection "${name}" is not understood.`,
      `Write it as ${example}. A slash in a password is written %2F.`,
    );
  }
  return {
    user: user ? decode(user) : undefined,
    password: password ? decode(password) : undefined,
    host: host.replace(/^\[|\]$/g, ''),
    port: port ? Number(port) : undefined,
    path: decode(path),
  };
}
