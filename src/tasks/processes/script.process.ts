// Runs a user's function: the call comes on standard input, and the report goes into a file.

import { writeFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { json } from 'node:stream/consumers';
import { createJiti } from 'jiti';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import type { Value } from '../../language/value.ts';
import { outputsOf } from '../returned-outputs.ts';

export interface ScriptCall {
  root: string;
  file: string;
  /** The export to call. */
  name: string;
  reportFile: string;
  run: Record<string, unknown>;
  variables: Record<string, unknown>;
  with: unknown;
}

export type ScriptReport = { outputs: [string, Value][] } | { error: string };

/** The fault, after the place in the user's own code where it arose. Their frames of the stack go to the log. */
function describe(error: unknown, { root, file }: ScriptCall): string {
  const lines = (error instanceof Error ? (error.stack ?? '') : '').split('\n');
  const frames = lines.filter(
    (line) =>
      /:\d+:\d+\)?$/.test(line) && !/[\\/]node_modules[\\/]|\bnode:/.test(line) && !line.includes(import.meta.url),
  );
  const [, path = file, line] = /((?:[A-Z]:\\|\/(?!\/)).*):(\d+):\d+\)?$/.exec(frames[0] ?? '') ?? [];
  for (const frame of frames) console.error(frame.replaceAll(root + sep, ''));
  const said = messageOf(error).replace(/\s*\n(Require stack:.*|\s*\S.*:\d+:\d+)$/s, '');
  // Imports are moved to the top when a module is compiled, so their lines are lost.
  const hasLine = line !== undefined && codeOf(error) !== 'MODULE_NOT_FOUND';
  return `${relative(root, path)}${hasLine ? `:${line}` : ''}: ${said}`;
}

async function callScript(call: ScriptCall, listen: () => AbortSignal): Promise<unknown> {
  const { root, file, name, run } = call;
  const jiti = createJiti(file, { fsCache: join(root, '.millrace', 'cache', 'scripts') });
  const module = await jiti.import<Record<string, unknown>>(file);
  const main = name === 'default' && typeof module === 'function' ? module : module[name];
  if (typeof main !== 'function') {
    const start = name === 'default' ? 'default function ' : `function ${name}`;
    throw new Failure(`It has no ${name} export that is a function.`, `Write: export ${start}({ variables }) {…}`);
  }
  // As everywhere else, a variable's name ignores letter case.
  const variables = new Proxy(call.variables, {
    get: (all, key) => Reflect.get(all, key) ?? Reflect.get(all, typeof key === 'string' ? key.toLowerCase() : key),
  });
  return main({
    variables,
    with: call.with,
    run,
    log: console.log,
    get signal() {
      return listen();
    },
  });
}

async function serve(): Promise<void> {
  const call = (await json(process.stdin)) as ScriptCall;
  let hasEnded = false;
  const end = async (report: ScriptReport): Promise<void> => {
    if (hasEnded) return;
    hasEnded = true;
    writeFileSync(call.reportFile, JSON.stringify(report), { mode: 0o600 });
    for (const stream of [process.stdout, process.stderr]) await new Promise((flushed) => stream.write('', flushed));
    // A pool or a timer that the script left open must not hold the task.
    process.exit('error' in report ? 1 : 0);
  };
  const fail = (error: unknown): Promise<void> => end({ error: describe(error, call) });
  process.on('uncaughtException', fail);

  // Only a script that takes its signal is given time to clean up. Any other ends at once, even in a busy loop.
  const cancelled = new AbortController();
  const listen = (): AbortSignal => {
    if (process.listenerCount('SIGTERM') === 0)
      process.on('SIGTERM', () => cancelled.abort(new Failure('It was cancelled.')));
    return cancelled.signal;
  };
  await callScript(call, listen)
    .then((result) => end({ outputs: outputsOf(result) }))
    .catch(fail);
}

void serve();
