// Starts a throwaway MariaDB on loopback. The tests, the benchmark and the corpus check share it.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { createConnection } from 'mysql2/promise';
import { freePort } from './postgres-server.ts';

/** The path of one of MariaDB's programs, if it is installed. */
export function mariadbProgram(name = 'mariadbd') {
  return [...process.env.PATH.split(delimiter), '/usr/sbin'].map((folder) => join(folder, name)).find(existsSync);
}

/** `url` has no database, and a user who may do anything. */
export async function startMariadb(settings = {}) {
  if (!mariadbProgram()) throw new Error('MariaDB is not installed: mariadbd is neither in /usr/sbin nor on PATH.');
  const folder = mkdtempSync(join(tmpdir(), 'millrace-mariadb-'));
  const shared = ['--no-defaults', `--datadir=${folder}/data`, `--tmpdir=${folder}`, `--user=${userInfo().username}`];
  execFileSync(mariadbProgram('mariadb-install-db'), [...shared, '--skip-test-db', '--innodb-log-file-size=8M'], {
    stdio: 'pipe',
  });
  const password = randomBytes(12).toString('hex');
  writeFileSync(
    join(folder, 'init'),
    `GRANT ALL ON *.* TO millrace@'%' IDENTIFIED BY '${password}' WITH GRANT OPTION;`,
  );
  const port = await freePort();
  const all = {
    port,
    bind_address: '127.0.0.1',
    socket: join(folder, 'socket'),
    init_file: join(folder, 'init'),
    log_error: join(folder, 'log'),
    skip_name_resolve: 1,
    character_set_server: 'utf8mb4',
    ...settings,
  };
  const options = Object.entries(all).map(([name, value]) => `--${name}=${value}`);
  const server = spawn(mariadbProgram(), [...shared, ...options], { stdio: 'ignore' });
  const ended = once(server, 'exit');
  const url = `mysql://millrace:${password}@127.0.0.1:${port}/`;
  while (!(await queryMariadb(url, 'SELECT 1').catch(() => undefined))) {
    if (server.exitCode !== null) throw new Error(`MariaDB did not start:\n${readFileSync(all.log_error, 'utf8')}`);
    await delay(50);
  }
  return {
    url,
    async stop() {
      server.kill('SIGKILL');
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** A session that reads standard SQL, works in UTC, and gives rows as arrays of text. */
export async function connectMariadb(url) {
  const connection = await createConnection({
    uri: url,
    allowPublicKeyRetrieval: true,
    multipleStatements: true,
    rowsAsArray: true,
    typeCast: (field) => field.string('utf8'),
  });
  await connection.query(`
    SET NAMES utf8mb4, sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT,STRICT_ALL_TABLES', time_zone = '+00:00',
      sql_select_limit = 18446744073709551615, sql_safe_updates = 0, autocommit = 1`);
  return connection;
}

/** Runs statements in a session of their own, and gives the last one's rows. */
export async function queryMariadb(url, sql) {
  const connection = await connectMariadb(url);
  try {
    const [results] = await connection.query(`DO 0; ${sql}`);
    return Array.isArray(results.at(-1)) ? results.at(-1) : [];
  } finally {
    await connection.end();
  }
}

/** Creates a database on the server, and gives its URL. */
export async function createMariadbDatabase(serverUrl, name = `db_${randomBytes(6).toString('hex')}`) {
  await queryMariadb(serverUrl, `CREATE DATABASE ${name}`);
  return serverUrl + name;
}
