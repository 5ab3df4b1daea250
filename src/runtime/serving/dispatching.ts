import type { Progress } from '../../connectors/connector.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import type { RunSummary, Store } from '../../store/store.ts';
import type { Loaded } from '../load.ts';
import type { Resumption } from '../runs.ts';

/** How a server has its runs run: by itself, or by a cluster. */
export interface Dispatching {
  /** Who holds the runs that this server takes. */
  readonly holder: string;
  /** Resolves once the run is stored. If a run has the key already, gives that one and starts nothing. */
  accept(loaded: Loaded, trigger: string, key?: string): Promise<string>;
  /** Resolves once the request is stored. */
  resume(run: RunSummary, resumption: Resumption): Promise<void>;
  /** Takes up what a server that has died left undone. */
  adoptInterrupted(): Promise<void>;
  drain(deadline: AbortSignal): Promise<void>;

  /** Whether any process has a run of it, begun or not. */
  isBusyWith(workflow: string): Promise<boolean>;
  hasWaiting(plan: WorkflowPlan, trigger: string): Promise<boolean>;
  counts(): Promise<{ running: number; waiting: number }>;
  /** By task. */
  progressOf(run: string): Promise<Map<string, Progress>>;
}

/** The latest few that a living process, or the cluster, holds. */
export async function liveRuns(store: Store, workflow: string, ...statuses: string[]): Promise<RunSummary[]> {
  const runs: RunSummary[] = [];
  for (const status of statuses) runs.push(...(await store.listRuns({ limit: 20, workflow, status })));
  return runs.filter(({ live }) => live);
}
