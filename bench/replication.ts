// Whole `millrace copy` processes beside psql, on a PostgreSQL with its default durability.
// BENCH_ROWS changes the size. Memory is checked again at ten times that.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createDatabase, postgresPrograms, queryPostgres, startPostgres } from '../tests/support/postgres-server.ts';
import { medians, millrace, report, timeProcess } from './measure.ts';

const ROWS = Number(process.env.BENCH_ROWS ?? 1_000_000);
const ROUNDS = 3;
const MEMORY_LIMIT_MB = 150;

const COLUMNS = `id bigint, customer integer, quantity smallint, total numeric(12,2), weight float8, paid boolean,
  ordered date, updated timestamp, token uuid, code varchar(12), name text, note text`;

export const fill = (rows: number) => `
  DROP TABLE IF EXISTS orders; CREATE TABLE orders (${COLUMNS});
  INSERT INTO orders
  SELECT i, i % 50000, i % 100, i % 1000000 * 1.37, i % 9973 / 8.0, i % 3 = 0, date '2020-01-01' + i % 2000,
         timestamp '2020-01-01' + i * interval '1.25 s', md5(i::text)::uuid, 'C-' || i % 99991, 'Customer ' || i % 50000,
         CASE WHEN i % 10 > 0 THEN 'note, number ' || i END
  FROM generate_series(1, ${rows}) i;
  ALTER TABLE orders ADD PRIMARY KEY (id)`;

/** Loaded into each Node process of a run, to note its peak memory as it ends. */
const PEAK_PROBE = `
  if (require('node:worker_threads').isMainThread) process.on('exit', () => {
    const { appendFileSync, existsSync, readFileSync } = require('node:fs');
    const status = existsSync('/proc/self/status') && /VmHWM:\\s*(\\d+)/.exec(readFileSync('/proc/self/status', 'utf8'));
    appendFileSync('peaks', (status ? status[1] : process.resourceUsage().maxRSS) + '\\n');
  });`;

async function measure(serverUrl: string, folder: string): Promise<void> {
  const [source, target] = [await createDatabase(serverUrl), await createDatabase(serverUrl)];
  const psql = `"${join(postgresPrograms(), 'psql')}" -Xq -v ON_ERROR_STOP=1`;
  const shell = async (command: string) => (await timeProcess(['sh', '-c', command], { cwd: folder })).seconds;
  writeFileSync(join(folder, 'probe.cjs'), PEAK_PROBE);

  const peaks = new Map<string, number>();
  async function copy(work: string, from: string, to: string, ...more: string[]): Promise<number> {
    const env = { ...process.env, NODE_OPTIONS: '--require ./probe.cjs' };
    writeFileSync(join(folder, 'peaks'), '');
    const { seconds } = await timeProcess([...millrace, 'copy', from, to, '--table', 'orders', ...more], {
      cwd: folder,
      env,
    });
    const kilobytes = readFileSync(join(folder, 'peaks'), 'utf8')
      .split('\n')
      .reduce((sum, line) => sum + Number(line), 0);
    peaks.set(work, Math.max(peaks.get(work) ?? 0, kilobytes / 1024));
    return seconds;
  }

  async function generate(rows: number): Promise<void> {
    await queryPostgres(source, fill(rows));
    await queryPostgres(source, 'VACUUM (FREEZE, ANALYZE) orders');
  }
  const settle = (sql = '') => queryPostgres(target, `${sql}; CHECKPOINT`);
  const empty = (columns?: string) =>
    settle(`DROP TABLE IF EXISTS orders; ${columns ? `CREATE TABLE orders (${columns})` : ''}`);
  const remove = (file: string) => async () => rmSync(join(folder, file), { force: true });

  const floors = {
    'psql binary pipe': async () => {
      await empty(`${COLUMNS}, PRIMARY KEY (id)`);
      return shell(
        `${psql} ${source} -c "COPY orders TO STDOUT (FORMAT binary)" | ${psql} ${target} -c "COPY orders FROM STDIN (FORMAT binary)"`,
      );
    },
    'psql \\copy': async () => {
      await empty(`${COLUMNS}, PRIMARY KEY (id)`);
      return shell(`${psql} ${target} -c "\\copy orders FROM orders.csv (FORMAT csv, HEADER)"`);
    },
  };
  const pipe = 'psql binary pipe';
  const cases = [
    { work: 'PostgreSQL → PostgreSQL', before: empty, args: [source, target], floor: pipe, target: 0.9 },
    {
      work: 'The same into a table that holds the rows',
      before: settle,
      args: [source, target],
      floor: pipe,
      target: 1.5,
    },
    {
      work: 'CSV → PostgreSQL, key included',
      before: empty,
      args: ['orders.csv', target, '--key', 'id'],
      floor: 'psql \\copy',
      target: 1.5,
    },
    {
      work: 'PostgreSQL → Parquet',
      before: remove('orders.parquet'),
      args: [source, 'orders.parquet'],
      floor: pipe,
      target: 1.2,
    },
    {
      work: 'PostgreSQL → DuckDB',
      before: remove('orders.duckdb'),
      args: [source, 'orders.duckdb'],
      floor: pipe,
      target: 1.2,
    },
    { work: 'PostgreSQL → SQLite', before: remove('orders.db'), args: [source, 'orders.db'], floor: pipe, target: 2 },
    { work: 'SQLite → PostgreSQL', before: empty, args: ['orders.db', target], floor: pipe, target: 2 },
  ];

  await generate(ROWS);
  await shell(`${psql} ${source} -c "\\copy orders TO orders.csv (FORMAT csv, HEADER)"`);
  const seconds = await medians(ROUNDS, [
    ...Object.values(floors),
    ...cases.map(({ work, before, args: [from, to, ...more] }) => async () => {
      await before();
      return copy(work, from, to, ...more);
    }),
  ]);
  const floorNames = Object.keys(floors);
  for (const [index, { work, floor, target: ratio }] of cases.entries()) {
    report({
      work: `${work}, ${ROWS.toLocaleString('en')} rows, peak ${Math.round(peaks.get(work))} MB`,
      ours: seconds[floorNames.length + index],
      beside: floor,
      theirs: seconds[floorNames.indexOf(floor)],
      target: ratio,
    });
  }

  const reportMemory = (work: string, ours: number) =>
    report({ work, ours, beside: 'limit', theirs: MEMORY_LIMIT_MB, target: 1, unit: 'MB' });
  reportMemory('PostgreSQL → PostgreSQL, peak memory', peaks.get(cases[0].work));
  await generate(ROWS * 10);
  await empty();
  await copy('large', source, target);
  reportMemory(`The same at ${(ROWS * 10).toLocaleString('en')} rows`, peaks.get('large'));
  for (const { work, before, args } of cases.filter(({ args: [from, to] }) => from === source && to !== target)) {
    await before();
    await copy(`large ${work}`, source, args[1]);
    const [ours, theirs] = [peaks.get(`large ${work}`), peaks.get(work)];
    report({ work: `${work}, peak memory at ten times the rows`, ours, beside: 'at first', theirs, unit: 'MB' });
  }
}

export default async function benchReplication(): Promise<void> {
  if (!postgresPrograms()) return console.log('| Replication | skipped: PostgreSQL is not installed | | | |');
  const server = await startPostgres();
  const folder = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
  try {
    await measure(server.url, folder);
  } finally {
    server.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}
