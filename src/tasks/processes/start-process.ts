import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { codeOf, messageOf } from '../../common/failure.ts';

/** How long to read on from something that the process left running in the background. */
const LINGER = 100;

export interface Launch {
  program: string;
  args: string[];
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  windowsVerbatimArguments?: boolean;
  /** Written to its standard input. */
  input?: string;
}

/**
 * What becomes of a process, as plain data. It is `refused`, or else `started` and in time `exited` and `closed`.
 * What it leaves in the background can go on printing between those last two.
 */
export type ProcessEvent =
  | { type: 'refused'; code: string | undefined; message: string }
  | { type: 'started'; pid: number }
  | { type: 'printed'; pipe: 'stdout' | 'stderr'; text: string }
  | { type: 'exited'; code: number | null; signal: NodeJS.Signals | null }
  | { type: 'closed' };

/** While a promise that it gives is pending, no more is read from that pipe. */
export type ProcessListener = (event: ProcessEvent) => Promise<void> | undefined;

/** Starts a program in a process group of its own. */
export function startProcess({ program, args, input, ...options }: Launch, tell: ProcessListener): void {
  const refuse = (error: unknown): void =>
    void tell({ type: 'refused', code: codeOf(error), message: messageOf(error) });
  let child: ReturnType<typeof spawn>;
  try {
    child = spawn(program, args, {
      ...options,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      detached: process.platform !== 'win32',
    }).on('error', refuse);
  } catch (error) {
    refuse(error);
    return;
  }
  if (child.pid === undefined) return;
  tell({ type: 'started', pid: child.pid });
  // A process that ends without reading is judged by its exit status.
  child.stdin?.on('error', () => undefined).end(input);

  const pipes = (['stdout', 'stderr'] as const).map((pipe) => {
    const stream = child[pipe] as Socket;
    return stream.setEncoding('utf8').on('data', (text: string) => {
      const room = tell({ type: 'printed', pipe, text });
      // What a process left in its pipes must all be told before its exit is.
      if (!room || isLingering()) return;
      stream.pause();
      void room.then(() => stream.resume());
    });
  });

  let linger: NodeJS.Timeout | undefined;
  let isTold = false;
  const isLingering = (): boolean => linger !== undefined && !isTold;
  const tellExit = (): void => {
    if (!isTold) tell({ type: 'exited', code: child.exitCode, signal: child.signalCode });
    isTold = true;
  };
  child.on('exit', () => {
    for (const pipe of pipes) pipe.resume();
    // The extra turn of the loop reads what is in the pipes, however late the timer is.
    linger = setTimeout(setImmediate, LINGER, () => {
      for (const pipe of pipes) pipe.unref();
      tellExit();
    });
  });
  child.on('close', () => {
    clearTimeout(linger);
    tellExit();
    tell({ type: 'closed' });
  });
}
