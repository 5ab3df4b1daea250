// What work has recorded, and its workflow will never hear of. Without it, a resume would repeat what is done.
import { hasEnded, type TaskState } from '../../workflow/state.ts';
import type { Cluster } from './cluster.ts';
import { LOST } from './parcels.ts';
import { type Hold, type Result, subjectOf } from './protocol.ts';

/** Closes the hold's work, and writes its checkpoints and successes into the states. Gives how many parcels it has. */
export async function salvage({ store, parcels, holds }: Cluster, { run, hold }: Hold): Promise<number> {
  const count = await parcels.closeAll(hold, LOST);
  if (count === 0) return 0;
  const working = (await store.readStates<TaskState>(run)).filter((state) => state.working && !hasEnded(state));
  const states = new Map(working.map((state) => [subjectOf(state.path, state.attempts.length), state]));
  for (const { subject, note, result } of await parcels.about(hold, [...states.keys()])) {
    const state = states.get(subject);
    if (!state) continue;
    if (note !== null) state.checkpoint = JSON.parse(note);
    const ending: Result = JSON.parse(result ?? LOST);
    if (ending.type !== 'succeeded') continue;
    // Only the machine can assign what a task returns. Its checkpoint lets that task end without doing the work again.
    const { outputs = [], returned = [], ...rows } = ending.result;
    if (returned.length > 0) continue;
    const all = [...(state.outputs ?? []), ...outputs.map(([name, value]) => ({ name, value }))];
    const latest = [...new Map(all.map((output) => [output.name.toLowerCase(), output])).values()];
    Object.assign(state, { working: undefined, bodyDone: true, phase: 'success', outputs: latest, rows });
  }
  await holds.amendStates(run, hold, working);
  return count;
}
