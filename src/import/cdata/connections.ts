import type { Draft } from '../draft.ts';
import type { Entity } from './entity.ts';

const SCHEMES: [RegExp, string][] = [
  [/postgres/i, 'postgres'],
  [/mysql|mariadb/i, 'mysql'],
  [/sql\s*server|CData\.SQL$|^CData SQL$/i, 'mssql'],
  [/oracle(?!\w)|oracleoci/i, 'oracle'],
];
const FILES: [RegExp, string][] = [
  [/sqlite/i, 'sqlite'],
  [/duckdb/i, 'duckdb'],
  [/csv|json|parquet|excel$/i, 'file'],
];

/** Undefined if Millrace has no connector for its provider. */
export function urlOf(name: string, connection: Entity | undefined, draft: Draft): string | undefined {
  const pairs = connection?.text('ConnectionString').matchAll(/([^=;]+)=\s*(?:"([^"]*)"|'([^']*)'|([^;]*))/g) ?? [];
  const settings = new Map(
    Array.from(pairs, ([, key = '', ...values]) => [key.replace(/\s/g, '').toLowerCase(), values.join('').trim()]),
  );
  const given = (...keys: string[]): string | undefined => keys.map((key) => settings.get(key)).find(Boolean);
  const provider = connection?.text('ProviderName', 'ProviderClass') || 'postgres';
  const [, server] = SCHEMES.find(([pattern]) => pattern.test(provider)) ?? [];
  const [, file] = FILES.find(([pattern]) => pattern.test(provider)) ?? [];
  if (file) return `${file}:${draft.moved(given('uri', 'datasource', 'database') ?? 'PATH', { notes: new Set() })}`;
  const host = [given('server', 'host') ?? 'host.invalid', given('port')].filter(Boolean).join(':');
  const [user, database] = [given('user') ?? 'USER', given('database', 'servicename') ?? 'DATABASE'];
  const login = `${encodeURIComponent(user)}:${draft.secret(name, 'password')}`;
  return server && `${server}://${login}@${host}/${encodeURIComponent(database)}`;
}
