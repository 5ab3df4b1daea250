import { codeOf, Failure } from '../../common/failure.ts';
import { steadyNow } from '../../connectors/local/clocks.ts';
import { type RunningProcess, runningProcesses } from './process-table.ts';

export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH' && codeOf(error) !== 'EPERM') throw error;
  }
}

const MOST_KILL_WAIT = 30_000;

/**
 * Ends the processes that carry one of the tags or are in one of the groups, and waits until they have gone.
 * They are asked once, and killed when `kill` fires. With `asked`, the groups have been asked already.
 */
export async function endProcesses(
  tags: Set<string>,
  groups: Set<number>,
  kill: AbortSignal,
  asked = false,
): Promise<void> {
  let killedAt: number | undefined;
  for (let isFirstScan = true; ; isFirstScan = false) {
    const table = await runningProcesses();
    const isTarget = ({ pid, tag, group }: RunningProcess): boolean =>
      pid !== process.pid && (groups.has(group) || (tag !== undefined && tags.has(tag)));
    const targets = table.filter(isTarget);
    if (targets.length === 0) return;
    if (kill.aborted) killedAt ??= steadyNow();
    if (killedAt !== undefined && steadyNow() - killedAt > MOST_KILL_WAIT) {
      throw new Failure(`The task's process ${targets[0]?.pid} cannot be killed.`, 'End it by hand.');
    }
    // What a process starts while it cleans up is left to finish within the grace period.
    for (const { pid, group } of targets) {
      if (kill.aborted) signalProcess(pid, 'SIGKILL');
      else if (isFirstScan && !(asked && groups.has(group))) signalProcess(pid, 'SIGTERM');
    }
  }
}
