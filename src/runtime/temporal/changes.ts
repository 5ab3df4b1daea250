// Stores what a run's workflow has decided.
import type { InjectedSinks } from '@temporalio/worker';
import { Failure } from '../../common/failure.ts';
import type { LogEntry } from '../../store/store.ts';
import type { Cluster } from './cluster.ts';
import type { Mirrors } from './mirrors.ts';
import type { Changes, StoreSinks } from './protocol.ts';
import { untilStored } from './until-stored.ts';

async function labelWarnings(cluster: Cluster, labelled: Changes['labelled']): Promise<LogEntry[]> {
  const workers = labelled.length > 0 ? (await cluster.workers()).filter(({ isAlive }) => isAlive) : [];
  const served = new Set(workers.flatMap(({ labels }) => labels));
  return labelled
    .filter(({ label }) => !served.has(label))
    .map(({ path, attempt, label }) => ({
      task: path,
      attempt,
      at: Date.now(),
      text: `No worker has the label "${label}", so it waits. Start one with: millrace worker --label ${label}`,
    }));
}

/** It may be called again with the same changes. */
export async function applyChanges(cluster: Cluster, mirrors: Mirrors, changes: Changes): Promise<void> {
  const { holds, parcels } = cluster;
  const { commit, follows, acquired, released, cancelled, labelled } = changes;
  const { run, hold, sequence } = commit;
  const logs = [...commit.logs, ...(await labelWarnings(cluster, labelled))];
  const isStored = await holds.commit({ ...commit, logs });
  if (commit.finish) return mirrors.forget(commit);
  if (isStored) mirrors.tell(commit, follows);
  if (cancelled.length > 0) await parcels.cancel(hold, cancelled);
  const paths = (turns: Changes['acquired']): string[] => turns.map(({ path }) => path);
  if (released.length > 0) await holds.returnTickets(run, sequence, paths(released));
  for (const line of new Map(acquired.map((turn) => [turn.resource, turn])).values()) {
    await holds.takeTickets(run, sequence, line, paths(acquired.filter((turn) => turn.resource === line.resource)));
  }
}

/** Temporal ignores a sink that fails, so this one never gives up. Its workflow task times out, and goes elsewhere. */
export function storeSinks(cluster: Cluster, mirrors: Mirrors): InjectedSinks<StoreSinks> {
  const fn = (_: unknown, changes: Changes): Promise<void> =>
    cluster.store.database.inOrder(`commit ${changes.commit.hold}`, () =>
      untilStored(() => applyChanges(cluster, mirrors, changes), Failure),
    );
  return { store: { commit: { fn } } };
}
