// What the workers say of themselves.
import type { Progress } from '../../connectors/connector.ts';
import type { Roster } from '../../store/postgres/roster.ts';
import { SILENCE } from './protocol.ts';

export interface RunningWork {
  run: string;
  workflow: string;
  path: string;
  isPart: boolean;
  startedAt: number;
  progress?: Progress;
}

export interface WorkerDetails {
  /** New at each start. */
  id: string;
  name: string;
  pid: number;
  version: string;
  labels: string[];
  slots: number;
  startedAt: number;
  isDraining: boolean;
  running: RunningWork[];
  /** The id of the folder that holds its flows' queues. */
  disk?: string;
  flows: string[];
}

export type WorkerReport = WorkerDetails & { lastSeen: number; isAlive: boolean };

export async function reportsOf(roster: Roster): Promise<WorkerReport[]> {
  const now = Date.now();
  return (await roster.list<WorkerDetails>()).map(({ silence, ...details }) => ({
    ...details,
    lastSeen: now - silence,
    isAlive: silence < SILENCE,
  }));
}

export const takesWork = ({ isAlive, isDraining }: WorkerReport): boolean => isAlive && !isDraining;

/** The parts of a task count towards its rows. */
export function progressOf(workers: WorkerReport[], run: string): Map<string, Progress> {
  const byPath = new Map<string, Progress>();
  for (const work of workers.flatMap(({ isAlive, running }) => (isAlive ? running : []))) {
    if (work.run !== run || !work.progress) continue;
    const others = byPath.get(work.path);
    const rows = work.progress.rows + (others?.rows ?? 0);
    byPath.set(work.path, others || work.isPart ? { label: work.progress.label, rows } : work.progress);
  }
  return byPath;
}
