import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { Failure } from '../../common/failure.ts';
import type { Capture, TaskContext } from '../task.ts';
import { endProcesses, signalProcess } from './end-processes.ts';
import { type Listener, launch } from './spawner.ts';
import type { Launch } from './start-process.ts';

export class ProcessFailure extends Failure {
  constructor(
    problem: string,
    readonly errorCode: number,
  ) {
    super(problem);
  }
}

export interface ProcessCall extends Launch {
  cwd: string;
  /** What messages call it. */
  label: string;
}

type Ending = Extract<Parameters<Listener>[0], { type: 'exited' | 'refused' | 'lost' }>;

/** Runs a program in a process group of its own, logs what it prints, and rejects unless it exits with 0. */
export async function runProcess({ label, ...what }: ProcessCall, context: TaskContext): Promise<void> {
  const { signal } = context;
  signal.throwIfAborted();
  const captures: { stdout?: Capture; stderr?: Capture } = {};
  let pid: number | undefined;
  let stopping: Promise<void> | undefined;
  const cancel = (): void => {
    if (pid === undefined) return;
    stopping = endGroup(pid, context);
    stopping.catch(() => undefined);
  };
  signal.addEventListener('abort', cancel);
  const ending = await new Promise<Ending>((resolve) =>
    launch(what, (event) => {
      if (event.type === 'started') {
        ({ pid } = event);
        context.track(pid);
        if (signal.aborted) cancel();
      } else if (event.type === 'printed') {
        captures[event.pipe] ??= context.capture();
        captures[event.pipe]?.add(event.text);
      } else if (event.type === 'closed') for (const capture of Object.values(captures)) capture.flush();
      else resolve(event);
    }),
  );
  signal.removeEventListener('abort', cancel);
  const [output = [], errors = []] = [captures.stdout?.lastLines(), captures.stderr?.lastLines()];
  if (ending.type === 'lost')
    await endProcesses(new Set([context.tag]), new Set(pid ? [pid] : []), AbortSignal.abort());
  await stopping;
  // A command that catches the signal and exits with 0 has still not done its work.
  signal.throwIfAborted();
  if (ending.type === 'refused') throw startFailure(ending, what);
  if (ending.type === 'lost') throw new Failure(`${label} was cut off, as the process that started it was killed.`);
  const { code, signal: killedBy } = ending;
  if (code === 0) return;
  const printed = errors.length > 0 ? errors : output.slice(-1);
  const how = killedBy ? `was killed by ${killedBy}` : `exited with status ${code}`;
  const errorCode = code ?? 128 + (killedBy ? constants.signals[killedBy] : 0);
  throw new ProcessFailure(`${label} ${how}${printed.length > 0 ? `: ${printed.join('\n')}` : '.'}`, errorCode);
}

async function endGroup(pid: number, { tag, kill }: TaskContext): Promise<void> {
  if (process.platform === 'win32') {
    await once(spawn('taskkill', ['/pid', String(pid), '/t', '/f'], { stdio: 'ignore' }), 'close');
    return;
  }
  signalProcess(-pid, kill.aborted ? 'SIGKILL' : 'SIGTERM');
  await endProcesses(new Set([tag]), new Set([pid]), kill, true);
}

function startFailure(
  { code, message }: Ending & { type: 'refused' },
  { program, cwd }: Omit<ProcessCall, 'label'>,
): Failure {
  if (!existsSync(cwd)) return new Failure(`The folder ${cwd} does not exist.`, 'Create it first, or correct "cwd".');
  if (code === 'ENOENT') return new Failure(`There is no program "${program}".`, 'Install it, or give its full path.');
  if (code === 'E2BIG') return new Failure('A value is too long for a command.', 'Pass it in a file.');
  return new Failure(`"${program}" could not be started: ${message}.`);
}
