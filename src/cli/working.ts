import { once } from 'node:events';
import { hostname } from 'node:os';
import { counted } from '../common/count.ts';
import { formatDuration } from '../common/duration.ts';
import { BadCall, Failure, messageOf } from '../common/failure.ts';
import { plainName } from '../definition/language-fields.ts';
import type { Cluster } from '../runtime/temporal/cluster.ts';
import { ClusterWorker } from '../runtime/temporal/worker.ts';
import type { Workspace, WorkspaceOptions } from '../runtime/workspace.ts';
import { print, printJson, table } from './output.ts';
import { withInterruptions } from './signals.ts';
import { withWorkspace } from './workspace.ts';

export interface WorkerOptions extends WorkspaceOptions {
  name?: string;
  label?: string[];
  slots: number;
  drain: number;
}

function clusterOf(workspace: Workspace): Promise<Cluster> {
  const cluster = workspace.cluster();
  if (cluster) return cluster;
  throw new BadCall(
    'Workers belong to a cluster, and MILLRACE_TEMPORAL is not set.',
    "Set it to a Temporal server's host:port, and MILLRACE_STORE to a PostgreSQL URL.",
  );
}

export function work({ name = hostname(), label = [], slots, drain, ...options }: WorkerOptions): Promise<void> {
  const labels = [...new Set(label.flatMap((list) => list.split(',')).map((each) => each.trim()))];
  const wrong = labels.find((each) => !plainName.safeParse(each).success);
  if (wrong !== undefined) throw new BadCall(`"${wrong}" cannot be a label.`, 'Use letters, digits, "_" and "-".');
  const log = (line: string): void => print(`${new Date().toISOString()} ${line}`);

  return withWorkspace(options, undefined, async (workspace) => {
    const cluster = await clusterOf(workspace);
    await withInterruptions(async ({ stop, abort }) => {
      const worker = await ClusterWorker.start(workspace, cluster, { name, labels, slots, log });
      const having = labels.length > 0 ? ` and the ${labels.length > 1 ? 'labels' : 'label'} ${labels.join(', ')}` : '';
      log(`The worker ${name} is ready in ${workspace.root}, with ${counted(slots, 'slot')}${having}.`);
      const ending = AbortSignal.any([stop, worker.failure]);
      if (!ending.aborted) await once(ending, 'abort');
      log(`It takes nothing new, and gives its work ${formatDuration(drain)} to end.`);
      const deadline = new AbortController();
      const timer = setTimeout(() => deadline.abort(), drain);
      await worker.close(AbortSignal.any([abort, deadline.signal])).finally(() => clearTimeout(timer));
      if (worker.failure.aborted) throw new Failure(`Temporal has turned it away: ${messageOf(worker.failure.reason)}`);
      log('It has stopped.');
    });
  });
}

export function listWorkers(options: WorkspaceOptions & { json?: boolean }): Promise<void> {
  return withWorkspace(options, undefined, async (workspace) => {
    const workers = await (await clusterOf(workspace)).workers();
    if (options.json) return printJson(workers);
    const rows = workers.map(({ name, pid, isAlive, isDraining, lastSeen, labels, slots, running }) => [
      name,
      String(pid),
      isAlive ? (isDraining ? 'draining' : 'ready') : `silent for ${formatDuration(Date.now() - lastSeen)}`,
      String(slots),
      labels.join(', '),
      isAlive ? [...new Set(running.map(({ workflow, path }) => `${workflow}.${path}`))].join(', ') : '',
    ]);
    const heading = ['WORKER', 'PROCESS', 'STATE', 'SLOTS', 'LABELS', 'RUNNING'];
    print(...(rows.length > 0 ? table([heading, ...rows]) : ['There are no workers. Start one with: millrace worker']));
  });
}
