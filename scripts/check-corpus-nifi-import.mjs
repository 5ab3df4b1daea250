// Checks the importer against a folder of real exports: node scripts/check-corpus-nifi-import.mjs <folder>
// Its INDEX.tsv marks the flows that need no network, database or command. Only those run, on scratch folders.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse, stringify } from 'yaml';

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error('Usage: node scripts/check-corpus-nifi-import.mjs <folder of exports with an INDEX.tsv>');
  process.exit(2);
}
const PATH_OPTIONS = {
  get_file: 'input_directory',
  list_file: 'input_directory',
  put_file: 'directory',
  tail_file: 'files_to_tail',
};
const IN_MEMORY =
  /^(\w+_port|funnel|generate_flow_file|log_\w+|update_attribute|route_\w+|(replace|extract|split)_text|merge_content|convert_record|jolt_transform_json)$/;
const SAMPLE = 'store_name,item,quantity\nNorth,bolt,3\nSouth,nut,4\n';
const scratch = mkdtempSync(join(tmpdir(), 'millrace-corpus-'));
const program = resolve(import.meta.dirname, '../bin/millrace.cjs');

async function millrace(...args) {
  const child = spawn(process.execPath, [program, ...args], { cwd: scratch, timeout: 20_000 });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { stdout, stderr, status, isTimedOut: child.killed };
}

function fail(message) {
  console.error(message);
  process.exitCode = 1;
}

/** Moves every path into `root`, and gives the kinds whose reach is not known. */
function confine(group, root) {
  const unknown = Object.values(group.processors ?? {}).flatMap((processor) => {
    const kind = Object.keys(processor).find((key) => key !== 'description');
    const option = PATH_OPTIONS[kind];
    if (!option) return IN_MEMORY.test(kind) ? [] : kind;
    const moved = mkdtempSync(join(root, `${kind}-`));
    if (kind !== 'put_file') writeFileSync(join(moved, 'inventory.csv'), SAMPLE);
    processor[kind][option] = kind === 'tail_file' ? join(moved, 'inventory.csv') : moved;
    return processor[kind].base_directory ? kind : [];
  });
  return [...unknown, ...Object.values(group.groups ?? {}).flatMap((inner) => confine(inner, root))];
}

const [header, ...rows] = readFileSync(join(folder, 'INDEX.tsv'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => line.split('\t'));
const counts = { exports: rows.length, converted: 0, local: 0, ran: 0 };
for (const row of rows) {
  const [file] = row;
  const isLocal = row[header.indexOf('local_only')] === 'yes';
  const out = join(scratch, file);
  counts.local += isLocal;
  const imported = await millrace('import', 'nifi', resolve(folder, file), '--out', out, '--json');
  if (!imported.stdout.startsWith('{')) {
    fail(`${file} was not imported: ${imported.stderr}`);
    continue;
  }
  const { objects } = JSON.parse(imported.stdout);
  const reasons = objects.flatMap((object) => object.reasons);
  if (reasons.length > 0) {
    console.log(`needs work  ${file}: ${reasons[0]}`);
    continue;
  }
  counts.converted++;
  if (!isLocal) continue;
  const path = join(out, objects[0].file);
  const flow = parse(readFileSync(path, 'utf8'));
  mkdirSync(join(out, 'data'));
  const unknown = confine(flow, join(out, 'data'));
  if (unknown.length > 0) {
    fail(`${file} was not run, because this script cannot confine ${unknown.join(', ')}.`);
    continue;
  }
  writeFileSync(path, stringify(flow));
  const run = await millrace('run', path, '--json');
  // A flow may loop on purpose. The time-out then stops it, and it must stop cleanly.
  const isEndless = run.isTimedOut && /"status":\s*"STOPPED"/.test(run.stdout);
  if (run.status !== 0 && !isEndless) {
    fail(`${file} ended with ${run.status}: ${run.stderr.slice(-600)}`);
    continue;
  }
  const { processors, queued } = JSON.parse(run.stdout);
  const steps = Object.values(processors).reduce((sum, processor) => sum + processor.in, 0);
  console.log(
    `ran         ${file}: ${steps} items taken, ${queued} queued${isEndless ? '; it loops, and was stopped' : ''}`,
  );
  counts.ran++;
}
console.log(`${counts.converted} of ${counts.exports} converted; ${counts.ran} of ${counts.local} local flows ran`);
rmSync(scratch, { recursive: true, force: true });
