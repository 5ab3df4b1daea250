// Whole `millrace copy` processes beside pgloader and LOAD DATA, on servers with their default durability.
// BENCH_ROWS changes the size, and BENCH_ROUNDS the number of rounds.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createMariadbDatabase, mariadbProgram, queryMariadb, startMariadb } from '../tests/support/mariadb-server.ts';
import { createDatabase, postgresPrograms, queryPostgres, startPostgres } from '../tests/support/postgres-server.ts';
import { medians, millrace, report, timeProcess } from './measure.ts';
import { fill } from './replication.ts';

const ROWS = Number(process.env.BENCH_ROWS ?? 1_000_000);
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const MEMORY_LIMIT_MB = 200;
const AS_TSV = 'id, customer, quantity, total, weight, paid::int, ordered, updated, token, code, name, note';

async function measure(postgresUrl: string, mariadbUrl: string, folder: string): Promise<void> {
  const [fromPostgres, toPostgres] = [await createDatabase(postgresUrl), await createDatabase(postgresUrl)];
  const [fromMariadb, toMariadb] = [
    await createMariadbDatabase(mariadbUrl, 'shop'),
    await createMariadbDatabase(mariadbUrl),
  ];
  const run = (...command: string[]) => timeProcess(command, { cwd: folder });
  let peak = 0;
  async function copy(from: string, to: string, ...more: string[]): Promise<number> {
    const probe = join(import.meta.dirname, 'peers/peak-memory.cjs');
    const { seconds, stdout } = await run(
      millrace[0],
      '--require',
      probe,
      millrace[1],
      'copy',
      from,
      to,
      '--table',
      'orders',
      ...more,
    );
    if (from === fromMariadb) peak = Math.max(peak, Number(/peak (.+)/.exec(stdout)?.[1]));
    return seconds;
  }

  await queryPostgres(fromPostgres, fill(ROWS));
  await queryPostgres(fromPostgres, 'VACUUM (FREEZE, ANALYZE) orders');
  const exports = ['orders TO orders.csv (FORMAT csv, HEADER)', `(SELECT ${AS_TSV} FROM orders) TO orders.tsv`];
  await run(
    join(postgresPrograms(), 'psql'),
    '-Xq',
    fromPostgres,
    ...exports.flatMap((one) => ['-c', `\\copy ${one}`]),
  );
  await copy(fromPostgres, fromMariadb);
  writeFileSync(
    join(folder, 'orders.load'),
    `LOAD DATABASE FROM ${fromMariadb} INTO ${toPostgres} ALTER SCHEMA 'shop' RENAME TO 'public';`,
  );

  /** Times a load into a table that is missing, and checks that every row arrived. */
  const into = (url: string, load: () => Promise<number>) => async () => {
    const query = url === toPostgres ? queryPostgres : queryMariadb;
    await query(url, `DROP TABLE IF EXISTS orders${url === toPostgres ? '; CHECKPOINT' : ''}`);
    const seconds = await load();
    const [count] = Object.values((await query(url, 'SELECT count(*) FROM orders'))[0]);
    if (Number(count) !== ROWS) throw new Error(`${count} of ${ROWS} rows arrived.`);
    return seconds;
  };
  const { port, username, password, pathname } = new URL(toMariadb);
  const client = [
    '--no-defaults',
    '-h127.0.0.1',
    `-P${port}`,
    `-u${username}`,
    `-p${password}`,
    pathname.slice(1),
    '-e',
  ];
  const loadData = "CREATE TABLE orders LIKE shop.orders; LOAD DATA LOCAL INFILE 'orders.tsv' INTO TABLE orders";
  const size = `${ROWS.toLocaleString('en')} rows`;

  const [floor, fromDatabase, fromFile] = await medians(ROUNDS, [
    into(toMariadb, async () => (await run(mariadbProgram('mariadb'), ...client, loadData)).seconds),
    into(toMariadb, () => copy(fromPostgres, toMariadb)),
    into(toMariadb, () => copy('orders.csv', toMariadb, '--key', 'id')),
  ]);
  report({
    work: `PostgreSQL → MariaDB, ${size}`,
    ours: fromDatabase,
    beside: 'LOAD DATA',
    theirs: floor,
    target: 1.5,
  });
  report({ work: `CSV → MariaDB, ${size}`, ours: fromFile, beside: 'LOAD DATA', theirs: floor, target: 1.5 });

  // pgloader knows only MySQL's older collations.
  await queryMariadb(fromMariadb, 'ALTER TABLE orders CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci');
  const pgloader = mariadbProgram('pgloader');
  const [ours, theirs = Number.NaN] = await medians(ROUNDS, [
    into(toPostgres, () => copy(fromMariadb, toPostgres)),
    ...(pgloader ? [into(toPostgres, async () => (await run(pgloader, '-D', folder, 'orders.load')).seconds)] : []),
  ]);
  const beside = pgloader ? 'pgloader' : 'pgloader, which is not installed';
  report({ work: `MariaDB → PostgreSQL, ${size}`, ours, beside, theirs, target: pgloader ? 0.333 : undefined });
  report({
    work: 'The same, peak memory',
    ours: peak,
    beside: 'limit',
    theirs: MEMORY_LIMIT_MB,
    target: 1,
    unit: 'MB',
  });
}

/** Runs `work` with a PostgreSQL, a MariaDB and a folder of its own. */
export async function withBothServers(area: string, work: typeof measure): Promise<void> {
  if (!postgresPrograms() || !mariadbProgram())
    return console.log(`| ${area} | skipped: it needs MariaDB and PostgreSQL | | | |`);
  const [postgres, mariadb] = [await startPostgres(), await startMariadb()];
  const folder = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
  try {
    await work(postgres.url, mariadb.url, folder);
  } finally {
    postgres.stop();
    await mariadb.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

export default (): Promise<void> => withBothServers('MariaDB', measure);
