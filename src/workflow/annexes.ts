// Long values are stored apart from the states that hold them, which may be stored again for every round of a `for_each`.
// An annex has the form of a hook that never runs, so whatever shows a run passes over it.
import type { TaskState, VariableState } from './state.ts';

const LONG = 2000;

export const annexPath = (owner: string, name: string): string => `${owner}:${name}`;

export function annexOf(owner: string, name: string, checkpoint: unknown): TaskState {
  return { path: annexPath(owner, name), kind: 'annex', status: 'NOTSTARTED', attempts: [], checkpoint };
}

const isLong = ({ value, source }: VariableState): boolean => (value?.text?.length ?? 0) + (source?.length ?? 0) > LONG;

/** Gives states as they are to be stored, with each long variable in an annex when it is new or has changed. */
export function variableParter(): (states: Iterable<TaskState>) => TaskState[] {
  const stored = new WeakMap<VariableState, VariableState['value']>();
  const parted = (state: TaskState): TaskState[] => {
    if (!state.variables?.some(isLong)) return [state];
    const annexes: TaskState[] = [];
    const variables = state.variables.map((variable): VariableState => {
      if (!isLong(variable)) return variable;
      const { name, type, origin, value } = variable;
      if (stored.get(variable) !== value) annexes.push(annexOf(state.path, `$${name}`, { ...variable }));
      stored.set(variable, value);
      return { name, type, origin, isApart: true };
    });
    return [...annexes, { ...state, variables }];
  };
  return (states) => [...states].flatMap(parted);
}

/** The reverse, in place. `earlier` has the annexes that were read before these states. */
export function joinVariables(states: TaskState[], earlier = new Map<string, TaskState>()): TaskState[] {
  for (const state of states) if (state.kind === 'annex') earlier.set(state.path, state);
  for (const state of states) {
    if (!state.variables?.some(({ isApart }) => isApart)) continue;
    state.variables = state.variables.map((variable) => {
      const annex = variable.isApart && earlier.get(annexPath(state.path, `$${variable.name}`));
      return annex ? { ...(annex.checkpoint as VariableState) } : variable;
    });
  }
  return states;
}
