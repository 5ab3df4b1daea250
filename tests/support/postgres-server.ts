// Starts a throwaway PostgreSQL on loopback. The tests, the benchmark and the corpus check share it.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { freePort, INITDB_OPTIONS, postgresPrograms, unprivilegedUser } from '../../src/cli/trial/programs.ts';

export { freePort, postgresPrograms };

/** `url` leads to the database `postgres`, as its superuser. Given the URL of a `primary`, it is that one's standby. */
export async function startPostgres(settings = {}, primary = undefined) {
  const programs = postgresPrograms();
  if (!programs) throw new Error('PostgreSQL is not installed: initdb is neither in /usr/lib/postgresql nor on PATH.');
  const folder = mkdtempSync(join(tmpdir(), 'millrace-postgres-'));
  const user = unprivilegedUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (program, ...args) =>
    execFileSync(join(programs, program), ['-D', 'data', ...args], { ...user, cwd: folder, stdio: 'pipe' });

  const password = primary ? new URL(primary).password : randomBytes(12).toString('hex');
  writeFileSync(join(folder, 'password'), password, { mode: 0o644 });
  if (primary) run('pg_basebackup', '-d', primary, '--write-recovery-conf', '--checkpoint=fast', '--no-sync');
  else run('initdb', ...INITDB_OPTIONS);
  const port = await freePort();
  const all = { port, listen_addresses: '127.0.0.1', unix_socket_directories: "''", ...settings };
  const options = Object.entries(all).map(([name, value]) => `-c ${name}=${value}`);
  run('pg_ctl', 'start', '-w', '-l', 'log', '-o', options.join(' '));
  return {
    url: `postgres://millrace:${password}@127.0.0.1:${port}/postgres`,
    get pid() {
      return Number.parseInt(readFileSync(join(folder, 'data/postmaster.pid'), 'utf8'), 10);
    },
    /** By default as a crash would. `meanwhile` runs while it is down. */
    async restart(meanwhile = () => undefined, mode = 'immediate') {
      run('pg_ctl', 'stop', '-w', '-m', mode);
      await meanwhile();
      run('pg_ctl', 'start', '-w', '-l', 'log', '-o', options.join(' '));
    },
    stop() {
      run('pg_ctl', 'stop', '-w', '-m', 'immediate');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Runs statements in a session of their own. Gives the last one's rows, with each value as PostgreSQL's text. */
export async function queryPostgres(url, sql, values = undefined) {
  const client = new pg.Client({ connectionString: url, types: { getTypeParser: () => (text) => text } });
  await client.connect();
  try {
    return [await client.query(sql, values)].flat().at(-1).rows;
  } finally {
    await client.end();
  }
}

/** Creates a database beside the one that `serverUrl` names, and gives its URL. */
export async function createDatabase(serverUrl, name = `db_${randomBytes(6).toString('hex')}`) {
  await queryPostgres(serverUrl, `CREATE DATABASE ${name}`);
  return serverUrl.replace(/[^/]*$/, name);
}
