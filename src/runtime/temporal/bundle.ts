// Temporal's sandbox takes one script, which holds the installed SDK's own code. Making it takes seconds, so it is kept.
import { createHash } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { sdk } from './sdk.ts';

/** In the sandbox, each read of a global is a call into Node. Constants of the same names cost nothing. */
const LOCAL_GLOBALS =
  'const { Array, BigInt, Boolean, JSON, Map, Math, Number, Object, Reflect, Set, String, Symbol, WeakMap } = globalThis;';

export async function workflowBundle(): Promise<{ code: string }> {
  const require = createRequire(import.meta.url);
  const workflowsPath = require.resolve('#dist/cluster.workflows.cjs');
  const { version } = require('@temporalio/worker/package.json');
  const digest = createHash('sha256')
    .update(await readFile(workflowsPath))
    .update(version)
    .update(LOCAL_GLOBALS)
    .digest('hex');
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'millrace');
  const file = join(folder, `workflows-${digest.slice(0, 20)}.js`);
  const kept = await readFile(file, 'utf8').catch(() => undefined);
  if (kept) return { code: kept };

  const { bundleWorkflowCode, DefaultLogger } = sdk('worker');
  // Preloaded, the expression language is set up once, and not for each run.
  const made = await bundleWorkflowCode({
    workflowsPath,
    preloadModules: [workflowsPath],
    logger: new DefaultLogger('ERROR'),
  });
  // The SDK wants a source map. A real one only fills memory, which makes each command slower to start.
  const map = Buffer.from(JSON.stringify({ version: 3, file: 'workflows.js', sources: [], names: [], mappings: '' }));
  // Its first line is the SDK's own mark.
  const script = made.code.slice(0, made.code.lastIndexOf('base64,')).replace('\n', `\n${LOCAL_GLOBALS}`);
  const code = `${script}base64,${map.toString('base64')}`;
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(`${file}.${process.pid}`, code);
    await rename(`${file}.${process.pid}`, file);
  } catch {
    // With no place to keep it, each start makes it again.
  }
  return { code };
}
