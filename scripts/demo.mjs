// Runs the parallel pipeline example in a scratch copy, and shows what it loaded.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const repository = join(import.meta.dirname, '..');
const folder = mkdtempSync(join(tmpdir(), 'millrace-demo-'));
cpSync(join(repository, 'examples/parallel-pipeline'), folder, { recursive: true });

const calls = [
  ['run', 'sales'],
  ['query', 'warehouse', 'SELECT * FROM Orders'],
  ['query', 'warehouse', 'SELECT * FROM Stock'],
];
console.log('In a copy of examples/parallel-pipeline:');
for (const args of calls) {
  console.log(`\n$ millrace ${args.map((arg) => (arg.includes(' ') ? `"${arg}"` : arg)).join(' ')}`);
  const program = [join(repository, 'bin/millrace.cjs'), ...args];
  process.exitCode = spawnSync(process.execPath, program, { cwd: folder, stdio: 'inherit' }).status ?? 1;
  if (process.exitCode !== 0) break;
}
rmSync(folder, { recursive: true });
