// A task's path reads `outer.inner`, a hook's `task:before`, and that of a loop's round `each[2]`.
import type { Task } from './live.ts';

/** The worklet, loop, round or hook's owner just above. Above the top tasks is the workflow, whose path is empty. */
export const parentOf = (path: string): string => path.replace(/(:[^.:]+|\[\d+\]|\.?[^.:[\]]+)$/, '');

export const isHook = (path: string): boolean => path.includes(':');

export const isRound = (path: string): boolean => path.endsWith(']') && !isHook(path);

/** The path that the definition's graph gives it. */
export const declaredPath = (path: string): string => path.replace(/\[\d+\]/g, '');

export function chainTo(path: string): string[] {
  const parent = parentOf(path);
  return parent === path ? [] : [...chainTo(parent), path];
}

/** The task that stands for it in a graph. */
export const drawnAs = (path: string): string => path.replace(/:.*/, '').replace(/\[\d+\]$/, '');

/** The tasks that failed by themselves, and not through one within them, the earliest first. */
export function culpritsIn(tasks: Map<string, Task>): string[] {
  const failed = [...tasks].filter(([, { status }]) => status === 'FAILED');
  const holders = new Set(failed.filter(([path]) => !/:(failure|suspend)/.test(path)).map(([path]) => parentOf(path)));
  return failed
    .filter(([path]) => !holders.has(path))
    .sort(([, a], [, b]) => Date.parse(a.endedAt ?? '') - Date.parse(b.endedAt ?? '') || 0)
    .map(([path]) => path);
}
