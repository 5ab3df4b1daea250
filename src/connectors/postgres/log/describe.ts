// Whether a table can be followed, and what the log will say of it.
import { Failure } from '../../../common/failure.ts';
import { quoteName } from '../../../language/sql/token.ts';
import type { LoggedTable } from '../../changes.ts';
import { type Rows, sourceLabel, type TableEntry } from '../../database.ts';
import { qualified } from '../../loading/sql-text.ts';
import type { PostgresSession } from '../session.ts';

export interface PostgresLoggedTable extends LoggedTable {
  oid: number;
  /** `name type modifier` of each column that the log holds. */
  shape: string[];
  /** For each column of the table, whether the log leaves it out. */
  isGenerated: boolean[];
}

interface Facts {
  oid: number;
  kind: string;
  identity: 'd' | 'f' | 'i' | 'n';
  key: string[];
  columns: { shape: string; generated: boolean }[];
  hasChildren: boolean;
  isOwner: boolean;
  walLevel: string;
  serverVersion: number;
  mayReplicate: boolean;
  user: string;
}

const FACTS = `
  SELECT json_build_object(
    'oid', c.oid::int8, 'kind', relkind::text || relpersistence::text, 'identity', relreplident,
    'key', ARRAY(
      SELECT attname FROM pg_index, unnest(indkey) WITH ORDINALITY k (number, place), pg_attribute
      WHERE indrelid = c.oid AND attrelid = c.oid AND attnum = number AND place <= indnkeyatts AND indimmediate
        AND CASE relreplident WHEN 'i' THEN indisreplident ELSE indisprimary END ORDER BY place),
    'columns', ARRAY(
      SELECT json_build_object('shape', attname || ' ' || atttypid || ' ' || atttypmod, 'generated', attgenerated <> '')
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
    'hasChildren', relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
    'isOwner', pg_has_role(relowner, 'USAGE'),
    'walLevel', current_setting('wal_level'), 'serverVersion', current_setting('server_version_num')::int,
    'mayReplicate', EXISTS (
      SELECT FROM pg_roles WHERE rolname = session_user AND (rolsuper OR rolreplication)
        OR rolname = 'rds_replication' AND pg_has_role(oid, 'MEMBER')),
    'user', session_user) AS json
  FROM pg_class c WHERE c.oid = to_regclass($1)`;

function obstacle(facts: Facts, table: string): [reason: string, fix: string] | undefined {
  const other = 'Use the mode "incremental" or "full" for it.';
  if (facts.serverVersion < 130_000) return ['the server is older than PostgreSQL 13', other];
  if (facts.walLevel !== 'logical') {
    const fix = 'Run ALTER SYSTEM SET wal_level = logical, and restart the server.';
    return [`the server's wal_level is "${facts.walLevel}"`, fix];
  }
  if (!facts.mayReplicate)
    return [`the user "${facts.user}" may not replicate`, `Run ALTER ROLE ${quoteName(facts.user)} REPLICATION.`];
  if (!/^[rp]p$/.test(facts.kind)) return ['it is a view, or a table whose changes are not logged', other];
  if (facts.hasChildren) return ['other tables inherit from it', other];
  if (!facts.isOwner)
    return [`only its owner may publish it`, `Connect as its owner, or grant that role to "${facts.user}".`];
  // Publishing it would make the source refuse every UPDATE and DELETE of it.
  if (facts.identity === 'n' || (facts.identity !== 'f' && facts.key.length === 0)) {
    const fix = `Give it a primary key, or run ALTER TABLE ${table} REPLICA IDENTITY FULL.`;
    return ['the log cannot say which of its rows has changed', fix];
  }
  return undefined;
}

export async function describeLogged(
  session: PostgresSession,
  entry: TableEntry,
  rows: Rows,
): Promise<PostgresLoggedTable> {
  const [found] = await session.select<{ json: string }>(FACTS, [qualified(entry)]);
  if (!found) throw new Failure(`The table "${sourceLabel(entry)}" was dropped before it could be read.`);
  const facts: Facts = JSON.parse(found.json);
  const [reason, fix] = obstacle(facts, qualified(entry)) ?? [];
  if (reason) throw new Failure(`The changes of "${sourceLabel(entry)}" cannot be followed: ${reason}.`, fix);
  const isGenerated = facts.columns.map(({ generated }) => generated);
  return {
    rows: { ...rows, key: facts.key },
    version: JSON.stringify([facts.oid, facts.key, facts.columns]),
    logsOldRows: facts.identity === 'f',
    // The log spells money in the server's locale.
    logsPartly: isGenerated.includes(true) || rows.columns.some(({ native }) => native?.type === 'money'),
    oid: facts.oid,
    shape: facts.columns.flatMap(({ shape, generated }) => (generated ? [] : shape)),
    isGenerated,
  };
}
