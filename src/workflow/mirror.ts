// Keeps a machine that decides nothing level with the one that does, so that work elsewhere can read the run.
import { HOOK_STAGES } from '../definition/plan.ts';
import { joinVariables } from './annexes.ts';
import { isRetired, retire } from './rounds.ts';
import type { Run } from './run.ts';
import { hasEnded, isHookPath, replaceState, type TaskState } from './state.ts';

const LAST_STEP = /(?:\[(\d+)\]|[.:]?[^.:[\]]*)$/;

export function mirrorStates(run: Run, states: TaskState[]): void {
  for (const state of joinVariables(states, run.states)) {
    if (state.kind === 'annex' || isRetired(run, state.path)) continue;
    reach(run, state.path);
    const node = run.nodes.get(state.path);
    if (!node) continue;
    if (hasEnded(node.state)) node.parent?.setters.clear();
    replaceState(node.state, state);
    if (state.variables) node.setVariables(state.variables);
    for (const { name } of state.outputs ?? []) run.noteOutput(name);
    // No work will read it again.
    if (node.role === 'round' && node.parent && state.status === 'SUCCEEDED' && !isHookPath(node.path))
      for (const path of retire(node, node.parent)) run.states.delete(path);
  }
  run.changed.clear();
}

/** Hooks and rounds get their nodes when they are first heard of. */
function reach(run: Run, path: string): void {
  if (run.nodes.has(path)) return;
  const step = LAST_STEP.exec(path);
  if (!step?.[0]) return;
  const above = path.slice(0, step.index);
  reach(run, above);
  const parent = run.nodes.get(above);
  if (!parent || run.nodes.has(path)) return;
  if (step[1]) parent.round(Number(step[1]) - 1);
  else for (const stage of HOOK_STAGES) parent.hooksAt(stage);
}
