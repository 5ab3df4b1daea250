// Reaches a run from outside the process that holds it.
import { setTimeout as sleep } from 'node:timers/promises';
import { BadCall, Conflict } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { CLUSTER, type RunSummary, type Store } from '../store/store.ts';
import type { RunDocument } from '../workflow/document.ts';
import type { RunFacts, TaskState } from '../workflow/state.ts';
import { readDocument, untilLetGo } from './history.ts';
import { Refusal, type Request } from './hosting.ts';
import { loadRecorded } from './load.ts';
import { resumeRun } from './runs.ts';
import type { Workspace } from './workspace.ts';

const ASK_AGAIN = 3000;

/** Leaves a request for whoever holds the run. A raised event waits for the next holder too. */
export async function postRequest(workspace: Workspace, run: RunSummary, request: Request): Promise<void> {
  const [store, cluster] = await Promise.all([workspace.store(), workspace.cluster()]);
  if (!cluster && run.holder === CLUSTER)
    throw new BadCall(
      `The run ${run.id} is on a cluster.`,
      "Set MILLRACE_TEMPORAL to its Temporal server's host:port.",
    );
  if (request.type === 'halt' && (await cluster?.takeBackIfDeserted(run.id))) {
    // No worker is left to pass it on to the runs that its tasks started.
    for (const { kind, working, checkpoint } of await store.readStates<TaskState>(run.id)) {
      if (kind !== 'workflow' || !working || typeof checkpoint !== 'string') continue;
      const [child] = await store.listRuns({ limit: 1, id: checkpoint });
      if (child?.live) await postRequest(workspace, child, request);
    }
    const driver = { observer: {}, interruptions: {} };
    await resumeRun(workspace, run.id, { halt: request, from: store.owner }, driver).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
    });
    return;
  }
  await store.postRequest(run.id, request, request.type === 'raise');
  await cluster?.nudge(run.id);
}

/** Stops or aborts a run in any process, and waits until it has ended. */
export async function haltRun(
  workspace: Workspace,
  store: Store,
  run: RunSummary,
  status: 'STOPPED' | 'ABORTED',
): Promise<RunDocument> {
  if (!run.live && !run.interrupted) throw new Conflict(`The run ${run.id} has ended already: it is ${run.status}.`);
  const halt = { type: 'halt', status } as const;
  let latest = run;
  while (latest.live) {
    await postRequest(workspace, latest, halt);
    // A cluster's last worker may leave before it has answered.
    const patience = workspace.temporalAddress ? AbortSignal.timeout(ASK_AGAIN) : undefined;
    latest = await untilLetGo(store, latest, patience).catch((error: unknown) => {
      if (!patience?.aborted) throw error;
      return run;
    });
  }
  if (!latest.interrupted) return readDocument(store, latest);
  return resumeRun(workspace, run.id, { halt }, { observer: {}, interruptions: {} });
}

/** Stops or aborts one running task, and waits until it has ended. The rest of the run goes on. */
export async function haltTask(
  workspace: Workspace,
  store: Store,
  run: RunSummary,
  path: string,
  status: 'STOPPED' | 'ABORTED',
): Promise<RunDocument> {
  const isRunning = ({ tasks }: RunDocument): boolean => tasks[path]?.status === 'STARTED';
  let document = await readDocument(store, run);
  if (!isRunning(document)) throw new Conflict(`The task "${path}" is not running in the run ${run.id}.`);
  await postRequest(workspace, run, { type: 'haltTask', path, status });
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
  await postRequest(workspace, run, { type: 'raise', event });
}
