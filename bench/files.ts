// Whole `millrace copy` processes between file formats, and to and from S3 and SFTP, each beside another program.
// BENCH_CELLS changes the size.
import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { program, startOpenSsh, startSeaweed } from '../tests/support/file-servers.ts';
import { medians, millrace, report, timeProcess } from './measure.ts';

const CELLS = Number(process.env.BENCH_CELLS ?? 6_000_000);
const ROUNDS = 3;
const VALUES = [
  'i',
  '(i % 100000 * 1.37)::DECIMAL(12,2)',
  "'Customer ' || i % 50000",
  "DATE '2020-01-01' + (i % 2000)::INT",
  "TIMESTAMP '2020-01-01' + to_seconds(i)",
  "CASE WHEN i % 10 > 0 THEN 'note, number ' || i END",
];

type Command = string[];
const copy = (from: string, to: string): Command => [...millrace, 'copy', from, to];
const peer = (name: string, ...args: string[]): Command => [
  process.execPath,
  join(import.meta.dirname, 'peers', name),
  ...args,
];
const duckdb = (sql: string): Command => peer('duckdb-sql.mjs', sql);
const shell = (line: string): Command => ['sh', '-c', line];

export default async function files(): Promise<void> {
  const cwd = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
  const env = { ...process.env, AWS_EC2_METADATA_DISABLED: 'true' };
  const time = (command: Command) => async () => (await timeProcess(command, { cwd, env })).seconds;
  async function compare(work: string, command: Command, beside: string, floor: Command): Promise<void> {
    const [ours, theirs] = await medians(ROUNDS, [time(command), time(floor)]);
    report({ work, ours, beside, theirs });
  }

  async function formats(width: number): Promise<void> {
    const rows = Math.floor(CELLS / width);
    const columns = Array.from({ length: width }, (_, at) => `${VALUES[at % VALUES.length]} AS c${at}`);
    const numbers = `(SELECT range AS n FROM range(${rows}))`;
    const varied = columns.map((column, at) => column.replace(/\bi\b/g, `(n * ${2 * at + 1})`));
    await time(duckdb(`COPY (SELECT ${varied} FROM ${numbers}) TO 't.csv'`))();
    const size = `${rows.toLocaleString('en')} rows of ${width} columns`;
    // Like Millrace, DuckDB is made to look at every row for the types.
    const csv = (name: string) => `FROM read_csv('${name}', sample_size = -1)`;
    await compare(
      `CSV → JSON, ${size}`,
      copy('t.csv', 't.json'),
      'DuckDB',
      duckdb(`COPY (${csv('t.csv')}) TO 'o.json' (ARRAY)`),
    );
    await compare(
      `JSON → CSV, ${size}`,
      copy('t.json', 'o.csv'),
      'DuckDB',
      duckdb(`COPY (FROM read_json('t.json', sample_size = -1)) TO 'o.csv'`),
    );
    await compare(`CSV → CSV.gz, ${size}`, copy('t.csv', 't.csv.gz'), 'gzip', shell('gzip -c t.csv > o.gz'));
    await compare(
      `CSV.gz → CSV, ${size}`,
      copy('t.csv.gz', 'o.csv'),
      'DuckDB',
      duckdb(`COPY (${csv('t.csv.gz')}) TO 'o.csv'`),
    );
    await time(copy('t.csv', 't.xlsx'))();
    await compare(`XLSX → CSV, ${size}`, copy('t.xlsx', 'o.csv'), 'unzip alone', shell('unzip -p t.xlsx > sheet.xml'));
    await compare(
      `CSV → XLSX, ${size}`,
      copy('t.csv', 'o.xlsx'),
      'gzip -1 of its XML',
      shell('gzip -1 -c sheet.xml > o.gz'),
    );
  }

  async function remote(name: string, connection: object, beside: string, put: Command, get: Command): Promise<void> {
    writeFileSync(join(cwd, 'millrace.yaml'), JSON.stringify({ connections: { far: connection } }));
    await time(copy('narrow.csv', 'far'))();
    await compare(`CSV → CSV on ${name}`, copy('narrow.csv', 'far'), `${beside}, bytes alone`, put);
    await compare(`CSV on ${name} → CSV`, copy('far', 'o.csv'), `${beside}, bytes alone`, get);
  }

  async function sftp(): Promise<void> {
    const { server, stop } = await startOpenSsh();
    const { user, port, keyPath, hostKey } = server;
    const far = `:sftp,host=127.0.0.1,port=${port},user=${user},key_file=${keyPath},disable_hashcheck=true:${cwd}/bytes`;
    const rclone = (from: string, to: string) => ['rclone', '--config=', 'copyto', '--ignore-times', from, to];
    const connection = {
      url: `sftp://${user}@127.0.0.1:${port}${cwd}/far/`,
      private_key_path: keyPath,
      host_key: hostKey,
    };
    await remote('SFTP', connection, 'rclone', rclone('narrow.csv', far), rclone(far, 'o.bin')).finally(stop);
  }

  async function s3(): Promise<void> {
    const { server, stop } = await startSeaweed();
    const sdk = (action: string, file: string) => peer('s3-sdk.mjs', action, file, JSON.stringify(server));
    await remote(
      'S3',
      { url: 's3://tests/far/', ...server },
      'AWS SDK',
      sdk('put', 'narrow.csv'),
      sdk('get', 'o.bin'),
    ).finally(stop);
  }

  try {
    await formats(6);
    renameSync(join(cwd, 't.csv'), join(cwd, 'narrow.csv'));
    await formats(300);
    await (program('sshd') && program('rclone') ? sftp() : console.warn('SKIPPING SFTP, which needs sshd and rclone.'));
    await (program('weed') ? s3() : console.warn('SKIPPING S3, which needs weed.'));
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
