// Every pair of connectors that runs here, with narrow rows and wide, as whole `millrace copy` processes.
// BENCH_CELLS changes the size.
import { createMariadbDatabase } from '../tests/support/mariadb-server.ts';
import { createDatabase, queryPostgres } from '../tests/support/postgres-server.ts';
import { millrace, report, timeProcess } from './measure.ts';
import { withBothServers } from './mysql.ts';

const CELLS = Number(process.env.BENCH_CELLS ?? 1_400_000);
const FILES = {
  SQLite: 'db',
  DuckDB: 'duckdb',
  CSV: 'csv',
  JSON: 'json',
  JSONL: 'jsonl',
  Parquet: 'parquet',
  XLSX: 'xlsx',
};
const TRIPLES = Array.from(
  { length: 20 },
  (_, n) => `i + ${n} AS n${n}, 'text ' || i AS s${n}, date '2020-01-01' + i % 999 AS d${n}`,
);
const SHAPES = [
  { rows: CELLS / 2, width: 2, columns: "i AS id, 'name ' || i AS name" },
  { rows: CELLS / 50, width: 61, columns: `i AS id, ${TRIPLES}` },
];

/** For each connector, what gives a place that holds nothing yet. */
type Places = Record<string, () => Promise<string>>;

/** Seconds, by source and then by destination. */
async function timePairs(origin: string, places: Places, cwd: string): Promise<number[][]> {
  const sources = [origin];
  const times: number[][] = [];
  for (const from of Object.keys(places).keys()) {
    const row: number[] = [];
    for (const newPlace of Object.values(places)) {
      const place = await newPlace();
      row.push((await timeProcess([...millrace, 'copy', sources[from], place, '--table', 't'], { cwd })).seconds);
      if (from === 0) sources[row.length - 1] = place;
    }
    times.push(row);
  }
  return times;
}

async function measure(postgres: string, mariadb: string, folder: string): Promise<void> {
  let files = 0;
  const places: Places = {
    PostgreSQL: () => createDatabase(postgres),
    MariaDB: () => createMariadbDatabase(mariadb),
    ...Object.fromEntries(Object.entries(FILES).map(([name, ending]) => [name, async () => `${++files}.${ending}`])),
  };
  const names = Object.keys(places);
  const shapes: number[][][] = [];
  for (const { rows, width, columns } of SHAPES) {
    const origin = await createDatabase(postgres);
    await queryPostgres(
      origin,
      `CREATE TABLE t AS SELECT ${columns} FROM generate_series(1, ${rows}) i; ALTER TABLE t ADD PRIMARY KEY (id); ANALYZE`,
    );
    const times = await timePairs(origin, places, folder);
    const ours = Math.max(...times.flat());
    const from = times.findIndex((row) => row.includes(ours));
    const pair = `${names[from]} → ${names[times[from].indexOf(ours)]}`;
    const work = `The slowest pair for ${rows.toLocaleString('en')} rows of ${width} columns: ${pair}`;
    report({ work, ours, beside: 'PostgreSQL → PostgreSQL', theirs: times[0][0] });
    shapes.push(times);
  }
  console.log(`\n| Seconds, narrow / wide | ${names.map((name) => `to ${name}`).join(' | ')} |`);
  console.log(`|${'---|'.repeat(names.length + 1)}`);
  for (const [from, name] of names.entries()) {
    const cells = names.map((_, to) => shapes.map((times) => times[from][to].toFixed(2)).join(' / '));
    console.log(`| from ${name} | ${cells.join(' | ')} |`);
  }
}

export default (): Promise<void> => withBothServers('Pairs', measure);
