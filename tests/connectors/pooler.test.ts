import { spawn } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { unprivilegedUser } from '../../src/cli/trial/programs.ts';
import { withDatabase } from '../../src/connectors/connect.ts';
import { program } from '../support/file-servers.ts';
import { hasPostgres } from '../support/postgres.ts';
import { freePort, queryPostgres } from '../support/postgres-server.ts';
import { project } from '../support/project.ts';
import { contextFor, files, replicate, runSql, store } from '../support/stores.ts';

const canPool = (hasPostgres && program('pgbouncer')) || process.env.CI;
if (!canPool) console.warn('\nSKIPPING the test behind a pooler: install pgbouncer to run it.\n');

/** No two transactions share a session's state, as when the pool is busy. */
async function pooled(database) {
  const { port, username, password, pathname } = new URL(database.url);
  const own = await freePort();
  const folder = project({
    'pgbouncer.ini': `
      [databases]
      pool = host=127.0.0.1 port=${port} dbname=${pathname.slice(1)} user=${username} password=${password}
      [pgbouncer]
      listen_addr = 127.0.0.1
      listen_port = ${own}
      unix_socket_dir =
      auth_type = any
      pool_mode = transaction
      server_reset_query_always = 1`,
  });
  chmodSync(folder.root, 0o755);
  const pooler = spawn(program('pgbouncer'), [folder.path('pgbouncer.ini')], {
    ...unprivilegedUser(),
    stdio: 'ignore',
  });
  onTestFinished(() => void pooler.kill('SIGKILL'));
  const url = `postgres://app@127.0.0.1:${own}/pool`;
  await vi.waitFor(() => queryPostgres(url, 'SELECT 1'), { timeout: 20_000 });
  return { url, options: {} };
}

test.skipIf(!canPool)(
  "behind a pooler in transaction mode, values do not depend on the server's settings",
  async () => {
    const database = await store(
      'postgres',
      `CREATE TABLE t (id int PRIMARY KEY, f float8, b bytea, i interval, at timestamptz);
     INSERT INTO t VALUES (1, 0.30000000000000004, '\\x00ff', '-1 day -2 hours', '2020-01-01 00:00+00')`,
    );
    const odd = [
      'extra_float_digits = 0',
      'bytea_output = escape',
      'IntervalStyle = sql_standard',
      "TimeZone = 'Asia/Tokyo'",
    ];
    for (const setting of odd)
      await database.rows(`ALTER DATABASE ${new URL(database.url).pathname.slice(1)} SET ${setting}`);
    const [pool, folder] = [await pooled(database), files({})];
    const exact = 'id,f,b,i,at\n1,0.30000000000000004,\\x00ff,-1 days -02:00:00,2020-01-01 00:00:00+00\n';

    await replicate(pool, folder, { tables: ['t'] });
    expect(folder.read('t.csv')).toBe(exact);
    await replicate(pool, pool, { tables: { t: { as: 'u', mode: 'incremental', cursor: 'at' } } });
    await replicate(database, folder, { tables: ['u'] });
    expect(folder.read('u.csv')).toBe(exact);
    const { outputs } = await runSql(pool, 'SELECT f, at::text FROM t');
    expect(outputs.map(([, { text }]) => text)).toEqual(['0.30000000000000004', '2020-01-01 09:00:00+09']);
    const context = contextFor({ pool });
    expect(
      await withDatabase(context.connection('pool'), 'write', context, async ({ drafts }) => drafts),
    ).toBeUndefined();
  },
);
