// Limits on what runs at once: the run's `max_parallel`, kept here, and pools, which the host keeps for all runs.
import { begin } from './lifecycle.ts';
import type { Node } from './node.ts';
import type { Run } from './run.ts';

/** Hooks run in their owner's place, and tasks that only wait or steer need none. */
function needsSlot({ run, plan, role }: Node): boolean {
  return role === 'task' && !run.controlKind(plan.kind);
}

export function requestPlace(node: Node): void {
  const { run, plan } = node;
  const { pool } = plan;
  // A task that waited for the pool that its own worklet holds would wait for ever.
  if (pool !== undefined && ![...node.lineage()].some((holder) => holder.holdsPool && holder.plan.pool === pool)) {
    run.wait(node, 'pool');
    run.commands.push({ type: 'acquire', path: node.path, pool });
  } else if (needsSlot(node)) {
    run.wait(node, 'slot');
    run.slotQueue.add(node);
    fillSlots(run);
  } else begin(node);
}

export function poolGranted(node: Node): void {
  if (node.waiting !== 'pool') return;
  node.holdsPool = true;
  node.run.wait(node, undefined);
  requestPlace(node);
}

function fillSlots(run: Run): void {
  for (const node of run.slotQueue) {
    if (run.freeSlots === 0 || run.isDraining) return;
    run.slotQueue.delete(node);
    run.freeSlots--;
    node.holdsSlot = true;
    begin(node);
  }
}

/** Whether it was waiting for a place. */
export function leaveQueue(node: Node): boolean {
  const { run, waiting, plan } = node;
  if (waiting !== 'pool' && waiting !== 'slot') return false;
  if (waiting === 'pool') run.commands.push({ type: 'release', path: node.path, pool: plan.pool ?? '' });
  run.slotQueue.delete(node);
  run.wait(node, undefined);
  return true;
}

export function releasePlace(node: Node): void {
  const { run } = node;
  if (node.holdsPool) run.commands.push({ type: 'release', path: node.path, pool: node.plan.pool ?? '' });
  if (node.holdsSlot) {
    run.freeSlots++;
    run.later(() => fillSlots(run));
  }
  node.holdsPool = false;
  node.holdsSlot = false;
}
