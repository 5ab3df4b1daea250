// Keeps a machine that decides nothing level with the one that does, so that work elsewhere can read the run.
import { HOOK_STAGES } from '../definition/plan.ts';
import type { Run } from './run.ts';
import { hasEnded, replaceState, type TaskState } from './state.ts';

const LAST_STEP = /(?:\[(\d+)\]|[.:]?[^.:[\]]*)$/;

export function mirrorStates(run: Run, states: TaskState[]): void {
  for (const state of states) {
    reach(run, state.path);
    const node = run.nodes.get(state.path);
    if (!node) continue;
    if (hasEnded(node.state)) node.parent?.setters.clear();
    replaceState(node.state, state);
    if (state.variables) node.setVariables(state.variables);
    for (const { name } of state.outputs ?? []) run.noteOutput(name);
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
