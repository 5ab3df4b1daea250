// Whole `millrace run` processes that convert and query CSV, beside DuckDB alone. BENCH_MEGABYTES changes the size,
// and BENCH_RECORDS is a pattern for the large cases that are wanted.
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { medians, millrace, report, timeProcess } from './measure.ts';

const MEGABYTES = Number(process.env.BENCH_MEGABYTES ?? 1024);
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const WANTED = new RegExp(process.env.BENCH_RECORDS ?? '');
const ROW_BYTES = 142;
const SMALL_ITEMS = 5000;

const orders = (rows: number) => `
  COPY (SELECT i AS id, i % 50000 AS customer, i % 100 AS quantity, (i % 1000000 * 1.37)::DECIMAL(12,2) AS total,
    i % 9973 / 8 AS weight, i % 3 = 0 AS paid, DATE '2020-01-01' + (i % 2000)::INT AS ordered,
    TIMESTAMP '2020-01-01' + to_seconds(i) AS updated, md5(i::TEXT)::UUID AS token, 'C-' || i % 99991 AS code,
    'Customer ' || i % 50000 AS name, CASE WHEN i % 10 > 0 THEN 'note, number ' || i END AS note
  FROM range(${rows}) t (i)) TO 'orders.csv'`;

const WORK = {
  'convert_record, CSV to JSON': undefined,
  'query_record, a filter': 'SELECT * FROM flowfile WHERE quantity < 25 AND total > 1000',
  'query_record, totals by customer':
    'SELECT customer, sum(total) AS total, count(*) AS n FROM flowfile GROUP BY customer',
};

const FIELDS = {
  ...{ id: 'long', customer: 'int', quantity: 'int', weight: 'double', paid: 'boolean' },
  total: { type: 'bytes', logicalType: 'decimal', precision: 12, scale: 2 },
  ordered: { type: 'int', logicalType: 'date' },
  updated: { type: 'long', logicalType: 'timestamp-millis' },
  ...{ token: 'string', code: 'string', name: 'string', note: 'string' },
};
const fields = Object.entries(FIELDS).map(([name, type]) => ({ name, type: ['null', type] }));

const READERS = {
  'with a schema': {
    schema_access_strategy: 'schema-text-property',
    schema_text: JSON.stringify({ type: 'record', name: 'order', fields }),
  },
  'trimmed, with an escape and a null string': { trim_fields: true, escape_character: '\\', null_string: 'NULL' },
  'from Windows-1252': { character_set: 'windows-1252' },
};

function flow(sql: string | undefined, csv_reader: object): string {
  const services = { record_reader: 'csv', record_writer: 'json' };
  const work = sql
    ? { query_record: { ...services, properties: { rows: sql } }, routes: { rows: 'put', original: 'end' } }
    : { convert_record: services, routes: { success: 'put' } };
  return JSON.stringify({
    flow: 'records',
    services: { csv: { csv_reader }, json: { json_record_set_writer: {} } },
    processors: {
      get: { get_file: { input_directory: 'in' }, routes: { success: 'work' } },
      work,
      put: { put_file: { directory: 'out' }, routes: { success: 'end' } },
    },
  });
}

const PEAK_PROBE = `process.on('exit', () => require('node:fs').writeFileSync('peak', String(process.resourceUsage().maxRSS)));`;

async function measure(cwd: string): Promise<void> {
  const at = (...names: string[]) => join(cwd, ...names);
  const duckdb = async (sql: string) =>
    (await timeProcess([process.execPath, join(import.meta.dirname, 'peers/duckdb-sql.mjs'), sql], { cwd })).seconds;
  let peak = 0;
  writeFileSync(at('probe.cjs'), PEAK_PROBE);

  async function run(sql: string | undefined, items: number, reader = {}): Promise<number> {
    for (const name of ['in', 'out', '.millrace']) rmSync(at(name), { recursive: true, force: true });
    mkdirSync(at('in'));
    for (let item = 0; item < items; item++) copyFileSync(at('orders.csv'), at('in', `${item}.csv`));
    writeFileSync(at('flow.yaml'), flow(sql, reader));
    await timeProcess(['sync', '-f', cwd]);
    const [node, program] = millrace;
    const { seconds } = await timeProcess([node, '--require', './probe.cjs', program, 'run', 'flow.yaml'], { cwd });
    if (readdirSync(at('out')).length !== items) throw new Error('An item is missing.');
    peak = Number(readFileSync(at('peak'), 'utf8')) / 1024;
    return seconds;
  }
  const alone = (sql = 'FROM flowfile', times = 1) => {
    const copy = `COPY (${sql}) TO 'duckdb.json' (ARRAY true);`;
    rmSync(at('duckdb.json'), { force: true });
    return duckdb(`CREATE VIEW flowfile AS FROM 'orders.csv'; ${copy.repeat(times)}`);
  };

  await duckdb(orders(Math.round((MEGABYTES * 2 ** 20) / ROW_BYTES)));
  const size = Math.round(statSync(at('orders.csv')).size / 2 ** 20);
  const cases = [
    ...Object.entries(WORK).map(([work, sql]) => ({ work, sql, reader: {} })),
    ...Object.entries(READERS).map(([how, reader]) => ({ work: `convert_record, ${how}`, sql: undefined, reader })),
  ];
  for (const { work, sql, reader } of cases.filter(({ work }) => WANTED.test(work))) {
    const [ours, theirs] = await medians(ROUNDS, [() => run(sql, 1, reader), () => alone(sql)]);
    report({ work: `${work}, ${size} MB (peak ${Math.round(peak)} MB)`, ours, beside: 'DuckDB', theirs, target: 1.5 });
  }

  if (process.env.BENCH_RECORDS) return;
  await duckdb(orders(10));
  for (const [work, sql] of Object.entries(WORK).slice(0, 2)) {
    const ours = ((await run(sql, SMALL_ITEMS)) / SMALL_ITEMS) * 1000;
    const theirs = (((await alone(sql, 201)) - (await alone(sql))) / 200) * 1000;
    report({ work: `${work}, each of ${SMALL_ITEMS} items of 10 rows`, ours, beside: 'DuckDB', theirs, unit: 'ms' });
  }
}

export default async function records(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
  try {
    await measure(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
