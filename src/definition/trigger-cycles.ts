import type { Definition } from './catalog.ts';
import { Problems } from './problems.ts';
import type { Project } from './project.ts';
import { child, itemsOf, type YamlNode } from './yaml-node.ts';

function upstreamsOf(workflow: Definition | undefined): [name: string, at: YamlNode][] {
  return itemsOf(child(child(workflow?.node, 'triggers'), 'workflow')).flatMap((item): [string, YamlNode][] => {
    const name = child(item, 'name') ?? item;
    return name.kind === 'scalar' ? [[String(name.value), name]] : [];
  });
}

/** Only a warning, as a cycle on FAILED may be meant as a way of trying again. */
export function warnOfTriggerCycles(workflow: Definition, { catalog }: Project, problems: Problems): void {
  // The other files' problems are reported when those are checked.
  const ignored = new Problems();
  for (const [first, at] of upstreamsOf(workflow)) {
    // For each workflow that leads to this one, the one that it starts on the way.
    const starts = new Map([[first, workflow.name]]);
    for (const name of starts.keys()) {
      if (name === workflow.name) break;
      const file = catalog.find(['workflow'], name, ignored);
      for (const [upstream] of upstreamsOf(file && catalog.load(file, ignored))) {
        if (!starts.has(upstream)) starts.set(upstream, name);
      }
    }
    const cycle = [workflow.name];
    for (let next = starts.get(workflow.name); next; next = next === workflow.name ? undefined : starts.get(next)) {
      cycle.push(next);
    }
    if (cycle.length === 1) continue;
    problems.warn(
      at,
      `These triggers form a cycle, so runs may never stop: ${cycle.join(' starts ')}.`,
      'Remove one of them. To repeat a workflow, use "retry" or "schedule: {continuous: true}".',
    );
  }
}
