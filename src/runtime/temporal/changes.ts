// Stores what a run's workflow has decided.
import type { InjectedSinks } from '@temporalio/worker';
import { Failure } from '../../common/failure.ts';
import type { Cluster } from './cluster.ts';
import { untilStored } from './parcels.ts';
import type { Changes, Hold, StoreSinks } from './protocol.ts';

export async function applyChanges(cluster: Cluster, { run, hold }: Hold, changes: Changes): Promise<void> {
  const { holds, parcels, store } = cluster;
  const { commit, acquired, released, cancelled, labelled } = changes;
  const { sequence = 0 } = commit;
  const workers = labelled.length > 0 ? (await cluster.workers()).filter(({ isAlive }) => isAlive) : [];
  for (const { path: task, attempt, label } of labelled) {
    const text = `No worker has the label "${label}", so it waits. Start one with: millrace worker --label ${label}`;
    if (!workers.some(({ labels }) => labels.includes(label)))
      commit.logs.push({ task, attempt, at: Date.now(), text });
  }
  await store.commit(commit);
  if (commit.finish) return;
  if (cancelled.length > 0) await parcels.cancel(hold, cancelled);
  const paths = (turns: Changes['acquired']): string[] => turns.map(({ path }) => path);
  if (released.length > 0) await holds.returnTickets(run, sequence, paths(released));
  for (const line of new Map(acquired.map((turn) => [turn.resource, turn])).values()) {
    await holds.takeTickets(run, sequence, line, paths(acquired.filter((turn) => turn.resource === line.resource)));
  }
}

/** Temporal ignores a sink that fails, so this one never gives up. Its workflow task times out, and goes elsewhere. */
export function storeSinks(cluster: Cluster): InjectedSinks<StoreSinks> {
  const fn = (_: unknown, hold: Hold, changes: Changes): Promise<void> =>
    cluster.store.database.inOrder(`commit ${hold.hold}`, () =>
      untilStored(() => applyChanges(cluster, hold, changes), Failure),
    );
  return { store: { commit: { fn } } };
}
