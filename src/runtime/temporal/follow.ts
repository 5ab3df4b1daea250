// Watches a run on the cluster for the caller that waits for it, and passes on the caller's interruptions.
import { setTimeout as sleep } from 'node:timers/promises';
import { Overloaded } from '../../common/failure.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import { type RunDocument, runDocument } from '../../workflow/document.ts';
import type { Machine } from '../../workflow/machine.ts';
import { Departure } from '../hosting.ts';
import { postRequest } from '../run-control.ts';
import type { Driver } from '../runs.ts';
import type { Workspace } from '../workspace.ts';
import type { Cluster, Start } from './cluster.ts';
import { Feed } from './feed.ts';
import type { Hold } from './protocol.ts';
import { progressOf, takesWork } from './reports.ts';

const POLL = 250;
const UNWATCHED_POLL = 1000;
const POLLS_TO_A_REPORT = 3;
const POLLS_TO_A_CHECK = 25;
const NO_WORKER = 'No worker is running, so the run waits. Start one in the project with: millrace worker';

/** Hands in a run that this process holds, and unless the driver hands it over, waits for its end. */
export async function runOnCluster(
  workspace: Workspace,
  cluster: Cluster,
  { id, plan, machine, start }: { id: string; plan: WorkflowPlan; machine: Machine; start: Omit<Start, 'from'> },
  driver: Driver,
): Promise<RunDocument> {
  const feed = new Feed(cluster, id, driver.observer, machine.states);
  if (machine.task('').state.attempts.length > 0) await feed.skipLogs();
  const hold = await cluster.submit(id, plan, start);
  if (driver.handsOver) return runDocument({ id, workflow: plan.name, interrupted: false }, machine.states);
  return follow(workspace, cluster, hold, feed, driver);
}

/** Waits for a run whose first follower is gone. */
export async function rejoin(workspace: Workspace, run: string, driver: Driver): Promise<void> {
  const cluster = await workspace.cluster();
  const hold = (await cluster?.holds.find(run))?.hold;
  if (cluster && hold) await follow(workspace, cluster, { run, hold }, new Feed(cluster, run, driver.observer), driver);
}

async function follow(
  workspace: Workspace,
  cluster: Cluster,
  hold: Hold,
  feed: Feed,
  { observer, interruptions: { stop, abort, leaveNow } }: Driver,
): Promise<RunDocument> {
  const { store, client } = cluster;
  const { run: id } = hold;
  const tell = (text: string): void => observer.committed?.([], [{ task: '', attempt: 1, at: Date.now(), text }]);
  let asked: 'STOPPED' | 'ABORTED' | undefined;
  let hadWorkers = true;

  async function look(poll: number): Promise<RunDocument | undefined> {
    const [run] = await store.listRuns({ limit: 1, id });
    if (!run?.live) {
      await feed.look(true);
      return runDocument(run ?? { id, workflow: '', interrupted: false }, feed.all);
    }
    if (observer.committed) await feed.look(false);
    const status = abort?.aborted ? 'ABORTED' : stop?.aborted ? 'STOPPED' : undefined;
    if (status && (status !== asked || !hadWorkers)) await postRequest(workspace, run, { type: 'halt', status });
    asked = status;

    if (poll % POLLS_TO_A_CHECK === 0) cluster.keepGoing(hold).catch(() => undefined);
    if (poll % POLLS_TO_A_REPORT !== 0 || !(status || observer.committed || observer.progress)) return undefined;
    const workers = await cluster.workers();
    const hasWorkers = workers.some(takesWork);
    if (hadWorkers && !hasWorkers) tell(NO_WORKER);
    hadWorkers = hasWorkers;
    for (const [path, progress] of progressOf(workers, id)) observer.progress?.(path, progress);
    return undefined;
  }

  const done = new AbortController();
  let nap = new AbortController();
  const wake = (): void => nap.abort();
  for (const signal of [stop, abort, leaveNow]) signal?.addEventListener('abort', wake, { signal: done.signal });
  // The store has the last word. Temporal only tells of the end sooner.
  client
    .withAbortSignal(done.signal, () => client.workflow.getHandle(cluster.workflowId(hold)).result())
    .then(wake, () => undefined);
  try {
    for (let poll = 1; !leaveNow?.aborted; poll++) {
      nap = new AbortController();
      // The run goes on through an outage of either server, and so does the wait for it.
      const document = await look(poll).catch((error: unknown) => {
        if (!(error instanceof Overloaded)) throw error;
        tell(`${error.problem} Still waiting for the run.`);
      });
      if (document) return document;
      await sleep(observer.committed ? POLL : UNWATCHED_POLL, undefined, { signal: nap.signal }).catch(() => undefined);
    }
    throw new Departure();
  } finally {
    done.abort();
  }
}
