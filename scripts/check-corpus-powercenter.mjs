// Checks the importer against a folder of real exports: node scripts/check-corpus-powercenter.mjs <folder>
// No command, SQL or mail of an export is run: only the golden workflows and the mappings, on scratch data.
import { strictEqual } from 'node:assert';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import Database from 'better-sqlite3';
import { parse, stringify } from 'yaml';

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error('Usage: node scripts/check-corpus-powercenter.mjs <folder of XML exports>');
  process.exit(2);
}
const ROWS = 5;
const SQL_KEYS = ['query', 'where', 'pre_sql', 'post_sql', 'update_sql'];
const scratch = mkdtempSync(join(tmpdir(), 'millrace-corpus-'));
const program = resolve(import.meta.dirname, '../bin/millrace.cjs');
const millrace = (cwd, ...args) =>
  spawnSync(process.execPath, [program, ...args], { cwd, encoding: 'utf8', maxBuffer: 1 << 28 });

function fail(message) {
  console.error(message);
  process.exitCode = 1;
}

function imported(name, files, ...options) {
  const out = join(scratch, name);
  const { status, stdout, stderr } = millrace(
    '.',
    'import',
    'powercenter',
    ...files,
    '--out',
    out,
    '--json',
    ...options,
  );
  strictEqual(status, 0, stderr);
  return { out, objects: JSON.parse(stdout).objects };
}

function checkGolden(name) {
  const [pair, data] = [join(folder, 'golden', name), join(scratch, `${name}-data`)];
  const exported = join(pair, 'workflow.xml');
  const [, place] = /Output file directory" VALUE ="([^"]*)"/.exec(readFileSync(exported, 'latin1'));
  cpSync(join(pair, 'input'), data, { recursive: true });
  const { out, objects } = imported(name, [exported], '--map-path', `${place.replaceAll('&#x5c;', '\\')}=${data}`);
  const run = millrace(out, 'run', objects.find(({ kind }) => kind === 'workflow').name);
  strictEqual(run.status, 0, run.stdout + run.stderr);
  for (const file of readdirSync(join(pair, 'expected'))) {
    const text = (path) => readFileSync(path, 'latin1').replaceAll('\r', '');
    strictEqual(text(join(data, file)), text(join(pair, 'expected', file)));
    console.log(`${name}: ${file} has PowerCenter's bytes.`);
  }
}

const typeOf = (column) => (typeof column === 'string' ? column : (column.type ?? 'decimal'));
const sampleOf = (column, row, date) => (typeOf(column) === 'datetime' ? date : String(row + 1));
const rowsOf = (columns, date) =>
  Array.from({ length: ROWS }, (_, row) => Object.values(columns).map((column) => sampleOf(column, row, date)));

/** Points a source, lookup or target at a scratch table or file. Tells whether SQL had to be taken out. */
function detach(options, place, isRead, database, out) {
  const heldSql = SQL_KEYS.some((key) => key in options);
  for (const key of SQL_KEYS) delete options[key];
  if (options.connection) {
    Object.assign(options, { connection: 'scratch', table: place });
    const columns = Object.entries(options.columns);
    const declared = columns.map(([name, column]) => `"${name}" ${typeOf(column).replace('string', 'varchar')}`);
    database.exec(`CREATE TABLE "${place}" (${declared})`);
    const insert = database.prepare(`INSERT INTO "${place}" VALUES (${columns.map(() => '?')})`);
    if (isRead) for (const row of rowsOf(options.columns, '2020-01-02 03:04:05')) insert.run(row);
    return heldSql;
  }
  delete options.file_list;
  options.file = options.file_per ? `out/${place}/*` : `${isRead ? 'in' : 'out'}/${place}`;
  if (!isRead) return heldSql;
  const { delimiter = ',', skip_rows = 0, record_length } = Object(options.delimited ?? options.fixed_width);
  const lines = options.fixed_width
    ? Array.from({ length: ROWS }, () => '1'.repeat(record_length ?? 5000))
    : rowsOf(options.columns, '').map((row) => row.join([delimiter].flat()[0]));
  const end = record_length ? '' : '\n';
  writeFileSync(join(out, options.file), [...Array(skip_rows).fill(lines[0]), ...lines].join(end) + end);
  return heldSql;
}

function runMappings(from, converted) {
  const mappings = converted.filter(({ kind }) => kind === 'mapping');
  const out = join(scratch, 'detached');
  for (const each of ['in', 'mappings', 'workflows']) mkdirSync(join(out, each), { recursive: true });
  const database = new Database(join(out, 'scratch.db'));
  database.pragma('synchronous = OFF');
  let withSql = 0;
  for (const [number, { file }] of converted.entries()) {
    const mapping = parse(readFileSync(join(from, file), 'utf8'));
    const ends = Object.values(mapping.steps).filter(({ source, lookup, target }) => source ?? lookup ?? target);
    const held = ends.map(({ source, lookup, target }, at) =>
      detach(source ?? lookup ?? target, `t${number}_${at}`, !target, database, out),
    );
    if (held.includes(true)) withSql++;
    writeFileSync(join(out, file), stringify(mapping));
  }
  database.close();
  const tasks = Object.fromEntries(
    mappings.map(({ name }) => [name, { session: { mapping: name }, on_error: 'continue' }]),
  );
  writeFileSync(join(out, 'millrace.yaml'), 'connections: {scratch: "sqlite:scratch.db"}\n');
  writeFileSync(join(out, 'workflows/all.yaml'), stringify({ workflow: 'all', max_parallel: 1, tasks }));
  const run = millrace(out, 'run', 'all', '--json');
  strictEqual(run.status, 0, run.stderr);
  const failed = Object.entries(JSON.parse(run.stdout).tasks).filter(([, { status }]) => status !== 'SUCCEEDED');
  // A mapping that checks its input may refuse generated rows, and then it has done its work.
  const broken = failed.filter(([, { error }]) => !/ABORT/.test(error));
  for (const [name, { error }] of broken) fail(`${name}: ${error}`);
  console.log(`${mappings.length - broken.length} of ${mappings.length} converted mappings ran on generated rows.`);
  console.log(`${failed.length - broken.length} of those ended in their own ABORT().`);
  console.log(`${withSql} hold SQL for their own database, for which a scratch table stood in.`);
}

try {
  for (const name of readdirSync(join(folder, 'golden'))) checkGolden(name);
  const files = readdirSync(folder, { recursive: true })
    .filter((file) => /\.xml$/i.test(file))
    .map((file) => join(folder, file));
  const { out, objects } = imported('all', files);
  for (const kind of new Set(objects.map((object) => object.kind))) {
    const all = objects.filter((object) => object.kind === kind);
    console.log(`${all.filter(({ status }) => status === 'converted').length} of ${all.length} ${kind}s converted.`);
  }
  const isWhole = ({ reasons }) =>
    !reasons.some((reason) => /is not in these files|^It uses (task|worklet)/.test(reason));
  const whole = objects.filter((object) => object.kind === 'workflow' && isWhole(object));
  const left = whole.filter(({ status }) => status !== 'converted');
  console.log(`${whole.length - left.length} of ${whole.length} workflows whose mappings are present converted.`);
  for (const { name, reasons } of left) fail(`${name}: ${reasons[0]}`);
  runMappings(
    out,
    objects.filter(({ kind, status }) => /^mapp/.test(kind) && status === 'converted'),
  );
} finally {
  rmSync(scratch, { recursive: true });
}
