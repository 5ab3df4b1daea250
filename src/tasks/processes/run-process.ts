import { type ChildProcess, type ChildProcessByStdio, type SpawnOptions, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import type { TaskContext } from '../task.ts';
import { endProcesses, signalProcess } from './end-processes.ts';

/** How long to read on from something that the process left running in the background. */
const LINGER = 100;

export class ProcessFailure extends Failure {
  constructor(
    problem: string,
    readonly errorCode: number,
  ) {
    super(problem);
  }
}

export interface ProcessCall extends Pick<SpawnOptions, 'env' | 'windowsVerbatimArguments'> {
  program: string;
  args: string[];
  cwd: string;
  /** Written to its standard input. */
  input?: string;
  /** What messages call it. */
  label: string;
}

/** Runs a program in a process group of its own, logs what it prints, and rejects unless it exits with 0. */
export async function runProcess(
  { program, args, label, input, ...options }: ProcessCall,
  context: TaskContext,
): Promise<void> {
  const { signal } = context;
  signal.throwIfAborted();
  let ending: Promise<void> | undefined;
  let cancel: (() => void) | undefined;
  try {
    const child = spawn(program, args, {
      ...options,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      detached: process.platform !== 'win32',
    }) as ChildProcessByStdio<Writable | null, Readable, Readable>;
    const exited = exitOf(child);
    if (child.pid === undefined) await exited;
    context.track(child.pid ?? 0);
    // A process that ends without reading is judged by its exit status.
    child.stdin?.on('error', () => undefined).end(input);
    cancel = () => {
      ending = endGroup(child, context);
      ending.catch(() => undefined);
    };
    signal.addEventListener('abort', cancel);
    const lastOutput = context.capture(child.stdout);
    const lastErrors = context.capture(child.stderr);
    const [code, killedBy] = await exited;
    const printed = [lastOutput().slice(-1), lastErrors()].findLast((lines) => lines.length > 0) ?? [];
    await ending;
    // A command that catches the signal and exits with 0 has still not done its work.
    signal.throwIfAborted();
    if (code === 0) return;
    const how = killedBy ? `was killed by ${killedBy}` : `exited with status ${code}`;
    const errorCode = code ?? 128 + (killedBy ? constants.signals[killedBy] : 0);
    throw new ProcessFailure(`${label} ${how}${printed.length > 0 ? `: ${printed.join('\n')}` : '.'}`, errorCode);
  } catch (error) {
    throw error instanceof Failure || signal.aborted ? error : startFailure(error, program, options.cwd);
  } finally {
    if (cancel) signal.removeEventListener('abort', cancel);
  }
}

function exitOf(child: ChildProcess): Promise<[code: number | null, signal: NodeJS.Signals | null]> {
  return new Promise((resolve, reject) => {
    let linger: NodeJS.Timeout | undefined;
    child.on('error', reject);
    child.on('close', (code, signal) => {
      clearTimeout(linger);
      resolve([code, signal]);
    });
    child.on('exit', (code, signal) => {
      // The extra turn of the loop reads what is in the pipes, however late the timer is.
      linger = setTimeout(
        () =>
          setImmediate(() => {
            for (const pipe of [child.stdout, child.stderr]) (pipe as Socket).unref();
            resolve([code, signal]);
          }),
        LINGER,
      );
    });
  });
}

async function endGroup({ pid = 0 }: ChildProcess, { tag, kill }: TaskContext): Promise<void> {
  if (process.platform === 'win32') {
    await exitOf(spawn('taskkill', ['/pid', String(pid), '/t', '/f']));
    return;
  }
  signalProcess(-pid, kill.aborted ? 'SIGKILL' : 'SIGTERM');
  await endProcesses(new Set([tag]), new Set([pid]), kill, true);
}

function startFailure(error: unknown, program: string, cwd: string): Failure {
  if (!existsSync(cwd)) return new Failure(`The folder ${cwd} does not exist.`, 'Create it first, or correct "cwd".');
  if (codeOf(error) === 'ENOENT')
    return new Failure(`There is no program "${program}".`, 'Install it, or give its full path.');
  if (codeOf(error) === 'E2BIG') return new Failure('A value is too long for a command.', 'Pass it in a file.');
  return new Failure(`"${program}" could not be started: ${messageOf(error)}.`);
}
