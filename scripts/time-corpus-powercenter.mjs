// Times the import of a folder of exports beside parsing their XML: node scripts/time-corpus-powercenter.mjs <folder>
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error('Usage: node scripts/time-corpus-powercenter.mjs <folder of XML exports>');
  process.exit(2);
}
const [ROUNDS, MOST_RATIO] = [7, 5];
const root = resolve(import.meta.dirname, '..');
const files = readdirSync(folder, { recursive: true })
  .filter((file) => /\.xml$/i.test(file))
  .map((file) => resolve(folder, file));

// The importer's own parser, which here keeps nothing of what it reads.
const PARSE = `
  const { SaxesParser } = require('saxes');
  for (const file of process.argv.slice(1)) new SaxesParser().write(require('node:fs').readFileSync(file, 'latin1')).close();`;

function seconds(...args) {
  const start = performance.now();
  execFileSync(process.execPath, args, { cwd: root, stdio: ['ignore', 'ignore', 'inherit'] });
  return (performance.now() - start) / 1000;
}

const scratch = mkdtempSync(join(tmpdir(), 'millrace-corpus-'));
try {
  const rounds = Array.from({ length: ROUNDS }, (_, round) => [
    seconds('-e', PARSE, ...files),
    seconds('bin/millrace.cjs', 'import', 'powercenter', ...files, '--out', join(scratch, String(round))),
  ]);
  const [parsing, importing] = [0, 1].map((at) => rounds.map((round) => round[at]).sort((a, b) => a - b)[ROUNDS >> 1]);
  const ratio = importing / parsing;
  console.log(`${files.length} files, whole processes, the median of ${ROUNDS} rounds.`);
  console.log(`Parsing ${parsing.toFixed(2)} s, importing ${importing.toFixed(2)} s: ${ratio.toFixed(1)} times.`);
  if (ratio >= MOST_RATIO) process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true });
}
