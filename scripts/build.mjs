// Generates the parsers, then bundles the program, its child processes and the web app into dist/.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import peggy from 'peggy';
import { writeLibraryEntry } from './build-library.mjs';
import { buildChildProcesses, buildProgram, buildS3, buildWorkflows, buildZod } from './build-program.mjs';
import { buildWebApp } from './build-web-app.mjs';
import { writeBundledLicences } from './bundled-licences.mjs';

process.chdir(join(import.meta.dirname, '..'));
const sources = readdirSync('src', { recursive: true }).map((file) => join('src', file));

for (const grammar of sources.filter((file) => file.endsWith('.peggy'))) {
  const stem = grammar.replace(/\.peggy$/, '.generated');
  writeFileSync(`${stem}.js`, peggy.generate(readFileSync(grammar, 'utf8'), { format: 'es', output: 'source' }));
  writeFileSync(`${stem}.d.ts`, 'export function parse(text: string, options?: object): unknown;\n');
}

rmSync('dist', { recursive: true, force: true });
const metafiles = await Promise.all([
  buildProgram(),
  buildChildProcesses(sources.filter((file) => /\.(process|worker)\.ts$/.test(file))),
  buildWorkflows(),
  buildZod(),
  buildS3(),
  buildWebApp(),
]);
writeBundledLicences(metafiles);
writeLibraryEntry();

// The cache only saves time, so a machine on which the run fails still gets its build.
// It must reach no store, cluster or server that the builder's environment names.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('MILLRACE_')));
spawnSync(process.execPath, ['scripts/warm-up/main.cjs'], { stdio: 'ignore', env });
