// Work that moves data runs in a process of its own, so that it cannot stall the server and gives its memory back.
import { type ChildProcess, fork, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Failure, messageOf } from '../../common/failure.ts';
import type { Progress } from '../../connectors/connector.ts';
import { Departure, Refusal } from '../hosting.ts';
import type { Interruptions } from '../observer.ts';
import { type Resumption, resumeRun } from '../runs.ts';
import type { Workspace } from '../workspace.ts';

type Leaving = 'leaveSoon' | 'leaveNow';
type News = { path: string; progress: Progress } | { failure: string; isRefusal: boolean };

const LEAVINGS = ['leaveSoon', 'leaveNow'] as const;

/** Starts this program again. In a group of its own, it is spared a Ctrl-C and outlives a killed server. */
export function forkProgram({ root, environment }: Workspace, args: string[], stdio: StdioOptions): ChildProcess {
  const env = { ...process.env, MILLRACE_ENV: environment, MILLRACE_SERVER: undefined };
  return fork(createRequire(import.meta.url).resolve('#bin'), args, {
    cwd: root,
    env,
    execArgv: [],
    detached: true,
    stdio,
  });
}

export async function hostInChild(
  workspace: Workspace,
  id: string,
  resumption: Resumption,
  leaving: Required<Pick<Interruptions, Leaving>>,
  onProgress: (path: string, progress: Progress) => void,
): Promise<void> {
  const child = forkProgram(workspace, ['host', id, JSON.stringify(resumption)], ['ignore', 'ignore', 'ignore', 'ipc']);
  const listening = new AbortController();
  for (const name of LEAVINGS) {
    leaving[name].addEventListener('abort', () => child.send(name, () => undefined), { signal: listening.signal });
  }
  let failure: Failure | undefined;
  child.on('message', (news: News) => {
    if ('failure' in news) failure = new (news.isRefusal ? Refusal : Failure)(news.failure);
    else onProgress(news.path, news.progress);
  });
  const [code, signal] = await once(child, 'close').finally(() => listening.abort());
  if (failure || code !== 0) throw failure ?? new Failure(`Its process ended with ${signal ?? `the status ${code}`}.`);
}

/** The child's side. */
export async function hostForServer(workspace: Workspace, id: string, resumption: Resumption): Promise<void> {
  const controllers = { leaveSoon: new AbortController(), leaveNow: new AbortController() };
  const tell = (news: News): Promise<unknown> => new Promise((sent) => process.send?.(news, sent));
  process.on('message', (name: Leaving) => controllers[name].abort());
  process.on('SIGTERM', () => controllers.leaveSoon.abort());
  try {
    await resumeRun(workspace, id, resumption, {
      observer: { progress: (path, progress) => void tell({ path, progress }) },
      interruptions: { leaveSoon: controllers.leaveSoon.signal, leaveNow: controllers.leaveNow.signal },
    });
  } catch (error) {
    if (!(error instanceof Departure)) await tell({ failure: messageOf(error), isRefusal: error instanceof Refusal });
  } finally {
    if (process.connected) process.disconnect();
  }
}
