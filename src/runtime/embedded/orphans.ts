import { readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Store } from '../../store/store.ts';
import { endProcesses } from '../../tasks/processes/end-processes.ts';
import { runningProcesses } from '../../tasks/processes/process-table.ts';
import type { TaskState } from '../../workflow/state.ts';
import { tagOf } from '../run-id.ts';

/** Start times are known only roughly, but an id is not reused this soon. */
const START_TOLERANCE = 2000;

export function scratchPrefix(runId: string): string {
  return `millrace-${runId}-`;
}

/** Ends this machine's processes that carry one of the tags, or whose ids and start times were `recorded`. */
export async function endLeftovers(
  tags: Set<string>,
  grace: number,
  recorded = new Map<number, number>(),
): Promise<void> {
  const leaders = (await runningProcesses()).filter(
    ({ pid, group, tag, startedAt }) =>
      pid === group && (tags.has(tag ?? '') || Math.abs(startedAt - (recorded.get(pid) ?? 0)) < START_TOLERANCE),
  );
  await endProcesses(tags, new Set(leaders.map(({ pid }) => pid)), AbortSignal.timeout(grace));
}

/** Ends what a crashed run's tasks left running. The caller must hold the run. */
export async function endOrphans(store: Store, id: string, grace: number): Promise<void> {
  const states = await store.readStates<TaskState>(id);
  const tags = new Set(states.filter(({ working }) => working).map(({ path }) => tagOf(id, path)));
  if (tags.size === 0) return;
  for (const { kind, working, checkpoint } of states) {
    if (kind === 'workflow' && working && typeof checkpoint === 'string') await clearUpAfter(store, checkpoint, grace);
  }
  // The tag finds a process that the crash gave no time to record, and the record one that cleared its environment.
  const recorded = (await store.readProcesses(id)).filter(({ tag }) => tags.has(tag));
  await endLeftovers(tags, grace, new Map(recorded.map(({ pid, at }) => [pid, at])));
  for (const name of readdirSync(tmpdir()).filter((each) => each.startsWith(scratchPrefix(id)))) {
    rmSync(join(tmpdir(), name), { recursive: true, force: true });
  }
}

/** Likewise for a run that the caller does not hold, unless a living process does. */
export async function clearUpAfter(store: Store, id: string, grace: number): Promise<void> {
  if (!(await store.claimRun(id))) return;
  await endOrphans(store, id, grace);
  await store.releaseRun(id);
}
