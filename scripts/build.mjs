// Generates the parsers, then bundles the program and its child processes into dist/.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import peggy from 'peggy';
import { buildWebApp } from './build-web-app.mjs';
import { lazyDependencies } from './lazy-dependencies.mjs';

process.chdir(join(import.meta.dirname, '..'));
const sources = readdirSync('src', { recursive: true }).map((file) => join('src', file));

for (const grammar of sources.filter((file) => file.endsWith('.peggy'))) {
  const stem = grammar.replace(/\.peggy$/, '.generated');
  writeFileSync(`${stem}.js`, peggy.generate(readFileSync(grammar, 'utf8'), { format: 'es', output: 'source' }));
  writeFileSync(`${stem}.d.ts`, 'export function parse(text: string, options?: object): unknown;\n');
}

const children = sources.filter((file) => /\.(process|worker)\.ts$/.test(file));
rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: [
    { in: 'src/cli/main.ts', out: 'millrace' },
    ...children.map((file) => ({ in: file, out: basename(file, '.ts') })),
  ],
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': '__filename' },
  plugins: [lazyDependencies(Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies))],
  logLevel: 'warning',
});

await buildWebApp();

// The cache only saves time, so a machine on which the run fails still gets its build.
spawnSync(process.execPath, ['scripts/warm-up.cjs'], { stdio: 'ignore' });
