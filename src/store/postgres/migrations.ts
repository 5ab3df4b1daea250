import type { ClientBase } from 'pg';
import { codeOf, Failure } from '../../common/failure.ts';
import { newerFormat } from '../migrations.ts';

const UNDEFINED_TABLE = '42P01';
/** Lower numbers are for runs that are copied in, which are older. */
export const FIRST_OWN_RUN = 1e12;

/** The format's version is the number of these that have run. A released one is never edited. */
const MIGRATIONS: string[] = [
  `CREATE TABLE definitions (hash text PRIMARY KEY, files text NOT NULL);
   CREATE TABLE runs (
     number bigserial PRIMARY KEY, id text NOT NULL UNIQUE, workflow text NOT NULL, status text NOT NULL,
     trigger text, key text UNIQUE, created_at float8 NOT NULL, started_at float8, ended_at float8, error text,
     changed bigint NOT NULL, owner text, definition text NOT NULL REFERENCES definitions, facts text NOT NULL,
     sequence bigint, bytes bigint);
   CREATE INDEX ON runs (workflow, number);
   CREATE INDEX ON runs (status, number);
   CREATE INDEX ON runs (workflow, status, number);
   CREATE INDEX ON runs (created_at);
   CREATE INDEX ON runs (changed);
   CREATE INDEX ON runs (definition);
   ALTER SEQUENCE runs_number_seq RESTART ${FIRST_OWN_RUN};
   CREATE TABLE clock (changed bigint NOT NULL);
   INSERT INTO clock VALUES (0);
   CREATE TABLE receipts (id uuid PRIMARY KEY, result bigint, at timestamptz NOT NULL DEFAULT now());
   CREATE INDEX ON receipts (at);
   CREATE TABLE notes (name text COLLATE "C" PRIMARY KEY, value text NOT NULL);
   CREATE TABLE states (
     run bigint, path text, state text NOT NULL, sequence bigint, number bigserial, PRIMARY KEY (run, path));
   CREATE INDEX ON states (run, sequence);
   CREATE TABLE logs (
     run bigint, task text NOT NULL, attempt integer NOT NULL, at float8 NOT NULL, text text NOT NULL, number bigserial,
     PRIMARY KEY (run, number));
   CREATE TABLE processes (run bigint, tag text, pid integer NOT NULL, at float8 NOT NULL, PRIMARY KEY (run, tag));
   CREATE TABLE requests (run bigint NOT NULL, request text NOT NULL, lasting boolean NOT NULL, number bigserial PRIMARY KEY,
     taken boolean NOT NULL DEFAULT false);
   CREATE TABLE tickets (
     resource text NOT NULL, run text NOT NULL, owner text NOT NULL, number bigserial PRIMARY KEY,
     task text NOT NULL DEFAULT '', size integer NOT NULL DEFAULT 1, granted boolean NOT NULL DEFAULT false);
   CREATE TABLE saved (workflow text, name text COLLATE "C", value text NOT NULL, PRIMARY KEY (workflow, name));
   CREATE TABLE owners (name text PRIMARY KEY, seen timestamptz NOT NULL);
   CREATE TABLE copied (what text, key text, mark text NOT NULL, PRIMARY KEY (what, key));
   CREATE TABLE users (name text PRIMARY KEY, role text NOT NULL, password text, subject text UNIQUE);
   CREATE UNIQUE INDEX ON users (lower(name));
   CREATE TABLE credentials (
     hash text PRIMARY KEY, kind text NOT NULL, name text NOT NULL, role text, created_at float8 NOT NULL, expires_at float8);
   CREATE UNIQUE INDEX ON credentials (lower(name)) WHERE kind = 'token';
   CREATE TABLE audit (
     number bigserial PRIMARY KEY, at float8 NOT NULL, who text NOT NULL, action text NOT NULL, target text NOT NULL,
     status integer NOT NULL, address text NOT NULL);
   CREATE TABLE tries (address text, minute bigint, count integer NOT NULL, PRIMARY KEY (address, minute));
   CREATE FUNCTION instr(text, text) RETURNS integer LANGUAGE sql IMMUTABLE AS 'SELECT strpos($1, $2)';
   CREATE TABLE holds (run text NOT NULL UNIQUE REFERENCES runs (id) ON DELETE CASCADE, hold text PRIMARY KEY, start text NOT NULL);
   CREATE TABLE parcels (
     hold text REFERENCES holds ON DELETE CASCADE, key text, worker text, note text, result text, kill boolean,
     PRIMARY KEY (hold, key));
   CREATE TABLE workers (id text PRIMARY KEY, seen timestamptz NOT NULL, details text NOT NULL);
   CREATE UNIQUE INDEX ON tickets (run, task) WHERE owner = 'cluster';
   CREATE INDEX ON tickets (run);
   CREATE INDEX ON tickets (resource, number)`,
];

async function versionOf(client: ClientBase, schema: string): Promise<number> {
  const { version } = (await client.query('SELECT coalesce(max(version), 0) AS version FROM format')).rows[0];
  if (version > MIGRATIONS.length) throw newerFormat(`The store's schema "${schema}"`, version);
  return version;
}

export async function migrate(client: ClientBase, schema: string): Promise<void> {
  const found = await versionOf(client, schema).catch((error: unknown) => {
    if (codeOf(error) !== UNDEFINED_TABLE) throw error;
  });
  if (found === MIGRATIONS.length) return;
  // Taken before the transaction begins, which then sees the tables of a process that came first.
  await client.query("SELECT pg_advisory_lock(hashtextextended('millrace migration', 0))");
  const facts = `SELECT current_setting('server_encoding') AS encoding, to_regnamespace($1) IS NOT NULL AS "hasSchema"`;
  const { encoding, hasSchema } = (await client.query(facts, [`"${schema}"`])).rows[0];
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    throw new Failure(
      `The database that MILLRACE_STORE names has the encoding ${encoding}, which cannot hold all text.`,
      "Create one with ENCODING 'UTF8'.",
    );
  }
  await client.query(`BEGIN; ${hasSchema ? '' : `CREATE SCHEMA "${schema}";`}
    CREATE TABLE IF NOT EXISTS format (version integer PRIMARY KEY)`);
  for (let version = await versionOf(client, schema); version < MIGRATIONS.length; version++) {
    await client.query(`${MIGRATIONS[version]}; INSERT INTO format VALUES (${version + 1})`);
  }
  await client.query('COMMIT; SELECT pg_advisory_unlock_all()');
}
