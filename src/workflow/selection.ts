import { BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { inLinkOrder } from '../definition/link-order.ts';
import type { Node } from './node.ts';
import type { RunRequest } from './state.ts';

/** Keeps one task, or one and all after it. Links from the tasks that are left out do not count. */
export function select(root: Node, { mode, path }: NonNullable<RunRequest['selection']>): void {
  let graph = root;
  for (const name of path.split('.')) {
    const picked = graph.child(name);
    if (!picked) {
      const names = graph.isGraph ? graph.children.map((task) => task.name) : [];
      throw new BadCall(`The workflow has no task "${path}".`, suggest(name, names)).of('no_such_name');
    }
    const kept = new Set([picked.name]);
    for (const task of mode === 'from' ? inLinkOrder(graph.plan.graph?.tasks ?? []) : []) {
      if (task.after.some(({ from }) => kept.has(from))) kept.add(task.name);
    }
    for (const task of graph.children) {
      task.skipped = !kept.has(task.name);
      task.links = task.links.filter(({ from }) => kept.has(from));
    }
    graph = picked;
  }
}
