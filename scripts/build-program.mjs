// Bundles the program as chunks that bin/launch.cjs loads when they are first needed.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build, transform } from 'esbuild';
import { lazyDependencies } from './lazy-dependencies.mjs';

/** With all that they import, these share one file and its code cache. */
const STARTS = ['src/cli/main.ts', 'src/cli/running.ts', 'src/cli/inspecting.ts'];

const compact = { target: 'node20.19', minifyWhitespace: true, minifySyntax: true, lineLimit: 200 };
const asCommonJs = { ...compact, format: 'cjs', supported: { 'dynamic-import': false } };
const bundled = {
  bundle: true,
  metafile: true,
  platform: 'node',
  define: { 'import.meta.url': '__filename' },
  plugins: [lazyDependencies(Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies))],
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
    plugins: [wholeZod, ...bundled.plugins],
  };
  const entryPoints = {
    main: STARTS[0],
    pmcmd: 'src/cli/pmcmd/main.ts',
    library: 'src/library/index.ts',
    plugins: 'src/library/plugins.ts',
  };
  const { outputFiles, metafile } = await build({ ...options, entryPoints, outdir: 'dist/chunks' });
  const { outputs } = metafile;
  const packed = new Set(Object.keys(outputs).filter((path) => STARTS.includes(outputs[path].entryPoint)));
  for (const path of packed) {
    for (const { kind, external, path: imported } of outputs[path].imports) {
      if (kind === 'import-statement' && !external) packed.add(imported);
    }
  }

  mkdirSync('dist/chunks', { recursive: true });
  const members = await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const name = basename(path);
      const chunk = `(function (require, module, __filename) {${(await transform(text, asCommonJs)).code}})`;
      if (packed.has(`dist/chunks/${name}`)) return `"./${name}": ${chunk},\n`;
      writeFileSync(path, chunk);
      return '';
    }),
  );
  writeFileSync('dist/millrace.cjs', `({${members.join('')}})`);
  return metafile;
}
