// Runs a program with no shell, and streams bytes through it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { PassThrough, type Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { codeOf, Failure, messageOf } from '../common/failure.ts';
import { TAG_VARIABLE, type WorkContext } from '../connectors/connector.ts';

const MOST_ERROR_BYTES = 4000;

export interface ProgramCall {
  program: string;
  args: string[];
  cwd?: string;
  env?: Record<string, string>;
  input?: Readable;
  /** Whether what it prints as errors is part of its output. */
  joinsErrors?: boolean;
  /** How to get the program, if it is missing. */
  fix?: string;
}

export interface Exit {
  status: number;
  /** The start of what it printed as errors. */
  errors: string;
}

/** Gives what it prints, and then calls `exited`. Leaving the loop early ends it, and all that it started. */
export async function* runProgram(
  { program, args, input, ...call }: ProgramCall,
  { root, signal, kill, tag }: WorkContext,
  exited: (exit: Exit) => void,
): AsyncIterable<Buffer> {
  signal.throwIfAborted();
  const cwd = call.cwd ?? root;
  if (!existsSync(cwd)) throw new Failure(`The folder ${cwd} does not exist.`, 'Correct "working_directory".');
  if ([program, ...args, ...Object.values(call.env ?? {})].some((text) => text.includes('\0')))
    throw new Failure(`A value for "${program}" holds a NUL character.`, 'Pass it as content.');
  const hasGroup = process.platform !== 'win32';
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...call.env, [TAG_VARIABLE]: tag },
    detached: hasGroup,
  });
  await once(child, 'spawn').catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw new Failure(`"${program}" could not be started: ${messageOf(error)}.`);
    throw new Failure(`There is no program "${program}".`, call.fix ?? 'Install it, or give its full path.');
  });
  let isOver = false;
  const closed = once(child, 'close').finally(() => {
    isOver = true;
  });
  const end = (how: NodeJS.Signals) => () => {
    try {
      if (!isOver) process.kill((child.pid as number) * (hasGroup ? -1 : 1), how);
    } catch {
      // It has ended already.
    }
  };
  const [ask, force] = [end('SIGTERM'), end('SIGKILL')];
  signal.addEventListener('abort', ask);
  kill.addEventListener('abort', force);

  let errors = Buffer.alloc(0);
  child.stderr.on('data', (chunk: Buffer) => {
    if (errors.length < MOST_ERROR_BYTES) errors = Buffer.concat([errors, chunk]).subarray(0, MOST_ERROR_BYTES);
  });
  // A program need not read all of its input.
  child.stdin.on('error', () => {});
  if (input) input.on('error', (error) => child.stdout.destroy(error)).pipe(child.stdin);
  else child.stdin.end();
  try {
    yield* call.joinsErrors ? joined(child.stdout, child.stderr) : child.stdout;
    const [code, killedBy] = (await closed) as [number | null, NodeJS.Signals];
    signal.throwIfAborted();
    exited({ status: code ?? 128 + constants.signals[killedBy], errors: errors.toString() });
  } finally {
    force();
    input?.destroy();
    signal.removeEventListener('abort', ask);
    kill.removeEventListener('abort', force);
  }
}

function joined(...streams: Readable[]): Readable {
  const both = new PassThrough();
  for (const stream of streams) stream.pipe(both, { end: false });
  Promise.all(streams.map((stream) => finished(stream))).then(
    () => both.end(),
    (error: Error) => both.destroy(error),
  );
  return both;
}
