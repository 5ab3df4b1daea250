// Merges, change data capture and many small tables, as whole `millrace copy` processes.
// BENCH_ROWS changes the size, and BENCH_ONLY picks parts by name: merge, cdc, tables.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { createDatabase, postgresPrograms, queryPostgres, startPostgres } from '../tests/support/postgres-server.ts';
import { medians, millrace, report, timeProcess } from './measure.ts';

const ROWS = Number(process.env.BENCH_ROWS ?? 1_000_000);
const count = (rows: number) => rows.toLocaleString('en');

const TABLE = `(id bigint PRIMARY KEY, customer integer, total numeric(12,2), paid boolean, updated timestamp NOT NULL,
  code varchar(12), note text)`;
const OTHERS = ['customer', 'total', 'paid', 'updated', 'code', 'note'];
const rowsOf = (from: number, to: number) => `
  SELECT i, i % 50000, i % 1000000 * 1.37, i % 3 = 0, timestamp '2020-01-01' + i * interval '1.25 s', 'C-' || i % 99991,
         'note, number ' || i FROM generate_series(${from}, ${to}) i`;

class Bench {
  readonly psql = `"${join(postgresPrograms(), 'psql')}" -Xq -v ON_ERROR_STOP=1`;

  constructor(
    readonly server: string,
    readonly folder: string,
  ) {}

  async shell(command: string): Promise<number> {
    return (await timeProcess(['sh', '-c', command], { cwd: this.folder })).seconds;
  }

  async copy(...args: string[]): Promise<number> {
    return (await timeProcess([...millrace, 'copy', ...args], { cwd: this.folder })).seconds;
  }

  async database(sql = ''): Promise<string> {
    const url = await createDatabase(this.server);
    await queryPostgres(url, sql);
    return url;
  }
}

async function expectEqual(first: string, second: string): Promise<void> {
  const digest = 'SELECT count(*), sum(hashtext(o::text)) FROM orders o';
  const [a, b] = await Promise.all(
    [first, second].map(async (url) => JSON.stringify(await queryPostgres(url, digest))),
  );
  if (a !== b) throw new Error(`The tables differ: ${a} and ${b}.`);
}

/** The rows that scans of the table have read. A session reports them as it ends. */
async function rowsScanned(url: string): Promise<number> {
  await delay(300);
  const sql = "SELECT seq_tup_read + idx_tup_fetch AS rows FROM pg_stat_user_tables WHERE relname = 'orders'";
  return Number((await queryPostgres(url, sql))[0].rows);
}

async function merge(bench: Bench): Promise<void> {
  const [size, changes] = [5 * ROWS, ROWS / 10];
  const source = await bench.database(
    `CREATE TABLE orders ${TABLE}; INSERT INTO orders ${rowsOf(1, size)}; CREATE INDEX ON orders (updated); ANALYZE`,
  );
  const ours = await bench.database();
  const run = () => bench.copy(source, ours, '--table', 'orders', '--mode', 'incremental', '--cursor', 'updated');
  const first = await run();
  await queryPostgres(ours, 'VACUUM ANALYZE');
  const theirs = await bench.database(`CREATE TABLE orders ${TABLE}`);
  const pipe = (select: string, ...then: string[]) =>
    bench.shell(
      `${bench.psql} ${source} -c "COPY (${select}) TO STDOUT" | ${bench.psql} ${theirs} -1 ${then.map((sql) => `-c "${sql}"`).join(' ')}`,
    );
  const whole = await pipe('TABLE orders', 'COPY orders FROM STDIN');
  report({ work: `First incremental load, ${count(size)} rows`, ours: first, beside: 'psql pipe', theirs: whole });
  await queryPostgres(theirs, 'VACUUM ANALYZE');

  let round = 0;
  const since = () => `timestamp '2022-01-01' + interval '${round} months'`;
  async function changeAndRun(): Promise<number> {
    round++;
    await queryPostgres(
      source,
      `UPDATE orders SET total = total + 1, updated = ${since()} + id * interval '0.1 s' WHERE id % ${size / changes} = ${round};
       ANALYZE orders; CHECKPOINT`,
    );
    return run();
  }
  const byHand = () =>
    pipe(
      `SELECT * FROM orders WHERE updated >= ${since()}`,
      'CREATE TEMP TABLE s (LIKE orders)',
      'COPY s FROM STDIN',
      `INSERT INTO orders TABLE s ON CONFLICT (id) DO UPDATE SET ${OTHERS.map((name) => `${name} = excluded.${name}`)}`,
    );
  const [merged, floor] = await medians(3, [changeAndRun, byHand]);
  const work = `Merge ${count(changes)} changes into ${count(size)} rows`;
  report({ work, ours: merged, beside: 'COPY and upsert', theirs: floor, target: 1.5 });

  const scanned = async () => (await rowsScanned(source)) + (await rowsScanned(ours));
  const before = await scanned();
  await run();
  const read = (await scanned()) - before;
  report({
    work: 'Rows read by a run with no change',
    ours: read,
    beside: 'both tables',
    theirs: 2 * size,
    target: 0.01,
    unit: 'rows',
  });
  await expectEqual(source, ours);
}

/** Half inserts, two fifths updates and a tenth deletes, in transactions of 100. */
const BACKLOG = `
  DO $$ BEGIN FOR t IN 0 .. ${ROWS / 100 - 1} LOOP
    INSERT INTO orders ${rowsOf(0, 0).replace('(0, 0)', `(${ROWS / 2} + t * 50 + 1, ${ROWS / 2} + t * 50 + 50)`)};
    UPDATE orders SET total = total + 1 WHERE id BETWEEN t * 50 + 1 AND t * 50 + 40;
    DELETE FROM orders WHERE id BETWEEN t * 50 + 41 AND t * 50 + 50;
    COMMIT;
  END LOOP; END $$`;

async function cdc(bench: Bench): Promise<void> {
  const filled = `CREATE TABLE orders ${TABLE}; INSERT INTO orders ${rowsOf(1, ROWS / 2)}; ANALYZE`;
  const [source, theirs, ours] = [await bench.database(filled), await bench.database(filled), await bench.database()];
  const run = () => bench.copy(source, ours, '--table', 'orders', '--mode', 'cdc');
  await run();
  await queryPostgres(source, 'CREATE PUBLICATION peer FOR TABLE orders');
  await queryPostgres(source, "SELECT pg_create_logical_replication_slot('peer', 'pgoutput')");
  await queryPostgres(
    theirs,
    `CREATE SUBSCRIPTION peer CONNECTION '${source}' PUBLICATION peer WITH (create_slot = false, copy_data = false, enabled = false)`,
  );
  await queryPostgres(source, BACKLOG);
  await queryPostgres(source, 'CHECKPOINT');
  const seconds = await run();
  await queryPostgres(source, 'CHECKPOINT');

  // Timed from when its worker is there, since the server starts one only every few seconds.
  await queryPostgres(theirs, 'ALTER SUBSCRIPTION peer ENABLE');
  const until = (condition: string) =>
    queryPostgres(
      theirs,
      `DO $$ BEGIN WHILE NOT EXISTS (${condition}) LOOP PERFORM pg_sleep(0.01); COMMIT; END LOOP; END $$`,
    );
  await until('SELECT FROM pg_stat_subscription WHERE pid IS NOT NULL');
  const started = performance.now();
  await until(`SELECT FROM orders WHERE id = ${ROWS}`);
  const peer = (performance.now() - started) / 1000;
  await queryPostgres(theirs, 'DROP SUBSCRIPTION peer');
  await expectEqual(source, ours);
  report({
    work: `CDC, a backlog of ${count(ROWS)} changes`,
    ours: seconds,
    beside: 'a subscription',
    theirs: peer,
    target: 1,
  });
}

async function tables(bench: Bench): Promise<void> {
  const each = (_: unknown, index: number) =>
    `CREATE TABLE t${index} ${TABLE}; INSERT INTO t${index} ${rowsOf(1, 100)}`;
  const source = await bench.database(Array.from({ length: 500 }, each).join(';'));
  const dump = `"${join(postgresPrograms(), 'pg_dump')}" ${source}`;
  const [ours, theirs] = await medians(3, [
    async () => bench.copy(source, await bench.database()),
    async () => bench.shell(`${dump} | ${bench.psql} ${await bench.database()}`),
  ]);
  report({ work: '500 tables of 100 rows', ours, beside: 'pg_dump, psql', theirs, target: 2 });
}

export default async function incremental(): Promise<void> {
  for (const [name, part] of Object.entries({ merge, cdc, tables })) {
    if (process.env.BENCH_ONLY?.split(',').includes(name) === false) continue;
    const server = await startPostgres({ wal_level: name === 'cdc' ? 'logical' : 'replica', max_wal_size: '4GB' });
    const folder = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
    try {
      await part(new Bench(server.url, folder));
    } finally {
      server.stop();
      rmSync(folder, { recursive: true, force: true });
    }
  }
}
