// Reaches a run from outside the process that holds it.
import { setTimeout as sleep } from 'node:timers/promises';
import { BadCall, Conflict } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import type { RunSummary, Store } from '../store/store.ts';
import type { RunDocument } from '../workflow/document.ts';
import type { RunFacts } from '../workflow/state.ts';
import { readDocument, untilLetGo } from './history.ts';
import { loadRecorded } from './load.ts';
import type { Request } from './observer.ts';
import { resumeRun } from './runs.ts';
import type { Workspace } from './workspace.ts';

/** Stops or aborts a run in any process, and waits until it has ended. */
export async function haltRun(
  workspace: Workspace,
  store: Store,
  run: RunSummary,
  status: 'STOPPED' | 'ABORTED',
): Promise<RunDocument> {
  if (!run.live && !run.interrupted) throw new Conflict(`The run ${run.id} has ended already: it is ${run.status}.`);
  const halt = { type: 'halt', status } as const;
  if (run.live) await store.postRequest(run.id, halt, false);
  const latest = await untilLetGo(store, run);
  if (!latest.interrupted) return readDocument(store, latest);
  return resumeRun(workspace, run.id, { halt }, { observer: {}, interruptions: {} });
}

/** Stops or aborts one running task, and waits until it has ended. The rest of the run goes on. */
export async function haltTask(
  store: Store,
  run: RunSummary,
  path: string,
  status: 'STOPPED' | 'ABORTED',
): Promise<RunDocument> {
  const isRunning = ({ tasks }: RunDocument): boolean => tasks[path]?.status === 'STARTED';
  let document = await readDocument(store, run);
  if (!isRunning(document)) throw new Conflict(`The task "${path}" is not running in the run ${run.id}.`);
  await store.postRequest(run.id, { type: 'haltTask', path, status } satisfies Request, false);
  while (isRunning(document)) {
    await sleep(50);
    const [latest = run] = await store.listRuns({ limit: 1, id: run.id });
    document = await readDocument(store, latest);
  }
  return document;
}

export async function raiseEvent(workspace: Workspace, store: Store, run: RunSummary, event: string): Promise<void> {
  if ((await readDocument(store, run)).status === 'SUCCEEDED')
    throw new Conflict(`The run ${run.id} has ended already.`);
  const { definition, facts } = await store.readStart<RunFacts>(run.id);
  const { awaits } = loadRecorded(workspace, definition, facts, false).plan.root;
  if (!awaits.includes(event.toLowerCase())) {
    throw new BadCall(`No task of "${run.workflow}" waits for the event "${event}".`, suggest(event, awaits));
  }
  await store.postRequest(run.id, { type: 'raise', event } satisfies Request, true);
}
