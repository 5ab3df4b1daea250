// Mappings beside hand-written SQL and a plain script. Millrace is not told any column's type.
// BENCH_SCALE=0.1 runs them on a tenth of the rows.
import { createHash } from 'node:crypto';
import { createReadStream, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { postgresPrograms, queryPostgres, startPostgres } from '../tests/support/postgres-server.ts';
import { medians, millrace, report, timeProcess } from './measure.ts';

const scale = Number(process.env.BENCH_SCALE ?? 1);
const only = process.env.BENCH_ONLY;
const ROWS = 5_000_000 * scale;
const peer = (name: string) => join(import.meta.dirname, 'peers', name);
const sql = (text: string) => [process.execPath, peer('duckdb-sql.cjs'), text];

const DATA = `
  COPY (SELECT i AS id, (hash(i) % 100000)::INTEGER AS customer_id, (hash(i + 1) % 1000)::INTEGER AS product_id,
               [' north', 'South ', 'east', 'West'][i // 3 % 4 + 1] AS region, ((hash(i + 2) % 100000) / 100)::DECIMAL(10,2) AS amount,
               i % 9 + 1 AS quantity, DATE '2020-01-01' + (i % 1500)::INTEGER AS day, 'note ' || hash(i) % 999983 AS note
        FROM range(${ROWS}) t(i)) TO 'orders.csv';
  COPY (SELECT i AS customer_id, 'customer ' || i AS customer FROM range(100000) t(i)) TO 'customers.csv';
  COPY (SELECT i AS product_id, 'product ' || i AS product FROM range(1000) t(i)) TO 'products.csv'`;

const typed = (file: string, columns: string) =>
  `read_csv('${file}.csv', auto_detect = false, header = true, columns = {${columns}}) AS ${file}`;
const ORDERS = typed(
  'orders',
  "id: BIGINT, customer_id: BIGINT, product_id: BIGINT, region: VARCHAR, amount: 'DECIMAL(10,2)', quantity: BIGINT, day: DATE, note: VARCHAR",
);

const COMPARED = [
  {
    name: 'aggregate',
    work: 'filter, expression and aggregate',
    steps: `
  large: {from: orders, filter: amount >= 100}
  valued: {from: large, expression: {area: UPPER(LTRIM(RTRIM(region))), value: amount * quantity}}
  last: {from: valued, aggregate: {by: [area], columns: {total: SUM(value), orders: COUNT(*)}}}`,
    beside: 'hand-written DuckDB SQL',
    theirs: sql(`COPY (SELECT upper(trim(region)) AS area, sum(amount * quantity) AS total, count(*) AS orders
                       FROM ${ORDERS} WHERE amount >= 100 GROUP BY 1 ORDER BY 1) TO 'theirs.csv'`),
    target: 2,
  },
  {
    name: 'join',
    work: 'join, lookup and sort',
    steps: `
  customers: {source: {file: customers.csv}}
  joined: {from: [orders, customers], join: {on: customer_id}}
  named: {from: joined, lookup: {file: products.csv, on: product_id}}
  last: {from: named, sort: [amount desc, id]}`,
    beside: 'hand-written DuckDB SQL',
    theirs:
      sql(`COPY (FROM ${ORDERS} JOIN ${typed('customers', 'customer_id: BIGINT, customer: VARCHAR')} USING (customer_id)
                       LEFT JOIN ${typed('products', 'product_id: BIGINT, product: VARCHAR')} USING (product_id)
                       ORDER BY amount DESC, id) TO 'theirs.csv'`),
    target: 2,
  },
  {
    name: 'variables',
    work: 'variable ports',
    steps: `
  counted:
    from: orders
    expression:
      run: {variable: "IIF(region = previous, run + 1, 1)"}
      sum: {variable: sum + amount}
      previous: {variable: region}
      place: run
      so_far: sum
  last: {from: counted, select: [id, region, place, so_far]}`,
    beside: 'a script on csv-parse',
    theirs: [process.execPath, peer('running-totals.mjs')],
    target: 0.5,
  },
];

async function digest(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}

/** Forty steps over 300 columns, each of which is written. */
function wideSteps(): string {
  const bodies = [
    (n: number) => `expression: {n${n}: n${n} + n${n + 40}, t${n}: "UPPER(LTRIM(t${n})) || t${n + 40}"}`,
    (n: number) => `expression: {flag${n}: "IIF(ISNULL(t${n}) OR n${n} > 5, 'Y', 'N')"}`,
    (n: number) => `filter: n${n} >= 0`,
    (n: number) => `expression: {t${n}: "SUBSTR(t${n}, 1, 3)", n${n}: ABS(n${n})}`,
  ];
  const name = (n: number) => (n === 0 ? 'orders' : n === 38 ? 'last' : `s${n}`);
  return Array.from({ length: 38 }, (_, n) => `\n  ${name(n + 1)}: {from: ${name(n)}, ${bodies[n % 4](n)}}`).join('');
}

/** A SQL override on PostgreSQL, an expression, and a table of the same server. */
async function betweenTables(cwd: string): Promise<void> {
  const { url, stop } = await startPostgres();
  try {
    const rows = ROWS / 5;
    await queryPostgres(
      url,
      `CREATE TABLE orders AS SELECT i AS id, (i % 100000 / 100.0)::numeric(10,2) AS amount, 'name ' || i AS name,
         md5(i::text) AS code, DATE '2020-01-01' + i % 1500 AS day FROM generate_series(1, ${rows}) i;
       CREATE TABLE loaded (LIKE orders)`,
    );
    const steps = `
  orders: {source: {connection: "${url}", query: SELECT * FROM orders WHERE id > 0}}
  named: {from: orders, expression: {name: UPPER(name)}}
  out: {from: named, target: {connection: "${url}", table: loaded}}`;
    writeFileSync(join(cwd, 'm.yaml'), `mapping: m\nsteps:${steps}\n`);
    writeFileSync(join(cwd, 'w.yaml'), 'workflow: w\ntasks: {s: {session: m}}\n');
    const psql = `"${join(postgresPrograms(), 'psql')}" -Xq -v ON_ERROR_STOP=1 ${url} -c`;
    const pipe = `${psql} "COPY (SELECT id, amount, upper(name), code, day FROM orders WHERE id > 0) TO STDOUT" | ${psql} "COPY loaded FROM STDIN"`;
    const loading = (command: string[]) => async () => {
      await queryPostgres(url, 'TRUNCATE loaded');
      const { seconds } = await timeProcess(command, { cwd });
      const [{ count }] = await queryPostgres(url, "SELECT count(*) FROM loaded WHERE name = 'NAME ' || id");
      if (Number(count) !== rows) throw new Error(`Only ${count} rows arrived.`);
      return seconds;
    };
    const [ours, theirs] = await medians(3, [loading([...millrace, 'run', 'w.yaml']), loading(['sh', '-c', pipe])]);
    report({ work: `Mapping: PostgreSQL query to table, ${rows / 1e6}M rows`, ours, beside: 'psql pipe', theirs });
  } finally {
    stop();
  }
}

export default async function mappings(): Promise<void> {
  const cwd = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
  const seconds = (command: string[]) => async () => (await timeProcess(command, { cwd })).seconds;
  const isChosen = (name: string) => only === undefined || only.split(',').includes(name);
  function session(file: string, steps: string, settings = ''): string[] {
    const ends = `\n  orders: {source: {file: ${file}}}${steps}\n  out: {from: last, target: {file: ours.csv}}\n`;
    writeFileSync(join(cwd, 'm.yaml'), `mapping: m\n${settings}steps:${ends}`);
    writeFileSync(join(cwd, 'w.yaml'), 'workflow: w\ntasks: {s: {session: m}}\n');
    return [...millrace, 'run', 'w.yaml'];
  }
  try {
    if (COMPARED.some(({ name }) => isChosen(name))) await seconds(sql(DATA))();
    for (const { name, work, steps, beside, theirs: command, target } of COMPARED.filter(({ name }) =>
      isChosen(name),
    )) {
      const [ours, theirs] = await medians(name === 'variables' ? 1 : 3, [
        seconds(session('orders.csv', steps)),
        seconds(command),
      ]);
      if ((await digest(join(cwd, 'ours.csv'))) !== (await digest(join(cwd, 'theirs.csv'))))
        throw new Error(`The results of ${work} differ.`);
      report({ work: `Mapping: ${work}, ${ROWS / 1e6}M rows`, ours, beside, theirs, target });
    }

    if (isChosen('postgres')) await betweenTables(cwd);

    if (isChosen('wide')) {
      const row = (number: (n: number) => unknown, text: (n: number) => string) =>
        Array.from({ length: 150 }, (_, n) => `${number(n)},${text(n)}`).join(',');
      const rows = [
        row(
          (n) => `n${n}`,
          (n) => `t${n}`,
        ),
        ...[1, 2, 3].map((at) =>
          row(
            (n) => n * at,
            (n) => `text ${n}`,
          ),
        ),
      ];
      writeFileSync(join(cwd, 'wide.csv'), `${rows.join('\n')}\n`);
      const [ours, theirs] = await medians(7, [
        seconds(session('wide.csv', wideSteps())),
        seconds([process.execPath, '-e', '0']),
      ]);
      report({ work: 'Mapping: 300 columns and 40 steps, whole run', ours, beside: 'node -e 0', theirs, target: 15 });
    }

    if (isChosen('sort')) {
      await seconds(
        sql(
          `COPY (SELECT i AS id, 'k' || md5(i::VARCHAR) AS code, repeat(md5((-i)::VARCHAR), 5) || 'x' AS note FROM range(${ROWS * 5}) t(i)) TO 'big.csv'`,
        ),
      )();
      const [node, ...args] = session('big.csv', '\n  last: {from: orders, sort: code}', 'memory_limit: 1GB\n');
      const run = await timeProcess([node, '--require', peer('peak-memory.cjs'), ...args], { cwd });
      const { size } = statSync(join(cwd, 'big.csv'));
      if (statSync(join(cwd, 'ours.csv')).size !== size) throw new Error('The sorted file has another size.');
      const work = `Mapping: peak memory in a sort of ${(size / 1e9).toFixed(1)} GB, which took ${run.seconds.toFixed(0)} s`;
      report({
        work,
        ours: Number(/peak (.+)/.exec(run.stdout)?.[1]),
        beside: 'its limit',
        theirs: 1000,
        target: 1,
        unit: 'MB',
      });
    }
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
