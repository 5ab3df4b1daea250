// Bundles the program as chunks that bin/launch.cjs loads when they are first needed.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build, transform } from 'esbuild';
import { lazyDependencies } from './lazy-dependencies.mjs';

/** Each of these would share a chunk with code that is needed much more often, or much less. */
const APART = [
  'src/connectors/files/options.ts',
  'src/connectors/rest/options.ts',
  'src/connectors/servers/options.ts',
  'src/connectors/storage/address.ts',
  'src/connectors/storage/s3/options.ts',
  'src/connectors/storage/sftp/options.ts',
  'src/language/expression/functions/index.ts',
  'src/language/expression/values.ts',
  'src/language/replicate/parse.ts',
  'src/tasks/replicate-options.ts',
];

const compact = { target: 'node20.19', minifyWhitespace: true, minifySyntax: true };
const asCommonJs = { ...compact, lineLimit: 200, format: 'cjs', supported: { 'dynamic-import': false } };
const bundled = {
  bundle: true,
  metafile: true,
  platform: 'node',
  define: { 'import.meta.url': '__filename' },
  plugins: [lazyDependencies(Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies))],
  // pg tries these only when asked to, and on Cloudflare.
  external: ['pg-native', 'pg-cloudflare'],
  logLevel: 'warning',
};

/** Plug-ins get all of zod. From the program's copy, that would keep every locale in the file that each start reads. */
const wholeZod = {
  name: 'whole-zod',
  setup(build) {
    build.onResolve({ filter: /^zod$/ }, ({ importer }) =>
      /library[\\/]index\.ts$/.test(importer) ? { path: '#dist/zod.cjs', external: true } : undefined,
    );
  },
};

export async function buildZod() {
  const options = { ...bundled, ...asCommonJs, plugins: [], entryPoints: ['zod'], outfile: 'dist/zod.cjs' };
  return (await build(options)).metafile;
}

/** The AWS SDK takes 18 MB as installed. Its modules count on running in order, so it is bundled whole, and not in chunks. */
const wholeS3 = {
  name: 'whole-s3',
  setup(build) {
    build.onResolve({ filter: /^@aws-sdk\/client-s3$/ }, () => ({ path: '#dist/s3.cjs', external: true }));
  },
};

export async function buildS3() {
  // With no conditions of its own, esbuild takes the files that Node would.
  const options = { ...bundled, ...asCommonJs, plugins: [], conditions: [], entryPoints: ['@aws-sdk/client-s3'] };
  return (await build({ ...options, outfile: 'dist/s3.cjs' })).metafile;
}

export async function buildChildProcesses(files) {
  const entryPoints = files.map((file) => ({ in: file, out: basename(file, '.ts') }));
  const options = { ...bundled, ...asCommonJs, entryPoints, outdir: 'dist', outExtension: { '.js': '.cjs' } };
  return (await build(options)).metafile;
}

/** For Temporal's sandbox, which has none of Node. A worker adds the installed SDK's part. */
export async function buildWorkflows() {
  const entryPoints = ['src/runtime/temporal/sandbox/cluster.workflows.ts'];
  const options = { ...asCommonJs, bundle: true, metafile: true, external: ['@temporalio/workflow'] };
  return (await build({ ...options, entryPoints, outfile: 'dist/cluster.workflows.cjs' })).metafile;
}

export async function buildProgram() {
  // esbuild splits only ES modules, and Node 20 has no code cache for those.
  const options = {
    ...bundled,
    ...compact,
    format: 'esm',
    splitting: true,
    write: false,
    plugins: [wholeZod, wholeS3, ...bundled.plugins],
  };
  const entryPoints = {
    main: 'src/cli/main.ts',
    pmcmd: 'src/cli/pmcmd/main.ts',
    library: 'src/library/index.ts',
    plugins: 'src/library/plugins.ts',
    ...Object.fromEntries(APART.map((path, number) => [`apart-${number}`, path])),
  };
  const { outputFiles, metafile } = await build({ ...options, entryPoints, outdir: 'dist/chunks' });
  mkdirSync('dist/chunks', { recursive: true });
  await Promise.all(outputFiles.map(async ({ path, text }) => writeFileSync(path, await asFunction(text))));
  writeFileSync('dist/packs.json', JSON.stringify({ packOf: {}, sourceBytes: [] }));
  return metafile;
}

/**
 * A chunk as bin/launch.cjs calls it: it returns its exports, and imports nothing for its effects alone.
 * esbuild puts every import and export of a chunk in one of these few forms.
 */
async function asFunction(chunk) {
  const [clause = '', names = ''] = /\bexport\{([^{}]*)\};\s*(?=(\/\*[\s\S]*)?$)/.exec(chunk) ?? [];
  const members = names.replace(/([\w$]+) as ([\w$]+)/g, '$2:$1');
  const linked = chunk
    .replace(clause, '')
    .replace(/\bimport"\.\/[\w.-]+\.js";/g, '')
    .replace(/\bimport\("\.\/([\w.-]+)\.js"\)/g, 'Promise.resolve("$1").then(__load)')
    .replace(/\}from"(\.\/[\w.-]+)\.js";/g, '}from"$1";');
  const { code } = await transform(`${linked}\n__exports={${members}};`, { ...asCommonJs, minifyIdentifiers: true });
  return `(function (require, __load, __filename) {var __exports;${code}\nreturn __exports})`;
}
