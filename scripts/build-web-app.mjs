import { readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';

/** Bundles web/ into dist/web/. Each file's name holds its hash, so browsers can keep it. */
export async function buildWebApp() {
  const { metafile } = await build({
    entryPoints: ['web/main.tsx'],
    outdir: 'dist/web/assets',
    entryNames: '[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    minify: true,
    metafile: true,
    target: ['chrome123', 'firefox120', 'safari17.5'],
    logLevel: 'warning',
  });
  const [script, { cssBundle }] = Object.entries(metafile.outputs).find(
    ([, { entryPoint }]) => entryPoint === 'web/main.tsx',
  );
  const page = readFileSync('web/index.html', 'utf8');
  writeFileSync(
    'dist/web/index.html',
    page.replace('main.js', basename(script)).replace('main.css', basename(cssBundle)),
  );
  return metafile;
}
