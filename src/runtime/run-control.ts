// Reaches a run from outside the process that holds it.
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
