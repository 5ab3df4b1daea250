// Reads `after`, and checks that a graph's links lead somewhere and form no cycle.
import { suggest } from '../common/nearest.ts';
import { STATUS_CODES } from '../language/expression/index.ts';
import { condition } from './language-fields.ts';
import { isInLinkOrder } from './link-order.ts';
import { parseNode } from './parse-node.ts';
import { type Link, START, type TaskPlan } from './plan.ts';
import type { Located, Problems } from './problems.ts';
import { isEmpty, itemsOf, type YamlNode } from './yaml-node.ts';

export interface LinkSource {
  at: Located;
  condition?: YamlNode;
}

/** Adds to `sources` where each link was written. */
export function readLinks(node: YamlNode, sources: Map<Link, LinkSource>, problems: Problems): Link[] {
  const links = new Map<string, Link>();
  const add = (link: Link, source: LinkSource): void => {
    if (links.has(link.from)) problems.error(source.at, `"after" names "${link.from}" twice.`, 'Remove one.');
    else links.set(link.from, link);
    sources.set(link, source);
  };
  for (const item of itemsOf(node)) {
    if (item.kind === 'scalar') add({ from: String(item.value), when: 'succeeded' }, { at: item });
    else if (item.kind === 'list') problems.error(item, '"after" cannot hold a list in a list.', 'Write one list.');
    else
      for (const [from, entry] of item.entries) {
        add({ from, when: readCondition(entry.node, problems) }, { at: entry.key, condition: entry.node });
      }
  }
  return [...links.values()];
}

function readCondition(node: YamlNode, problems: Problems): Link['when'] {
  if (isEmpty(node)) return 'succeeded';
  const word = node.kind === 'scalar' ? String(node.value).trim().toUpperCase() : '';
  if (word === 'ALWAYS') return 'always';
  // By itself a status word is a number that is always true, which nobody means.
  if (Object.hasOwn(STATUS_CODES, word)) return condition.parse(`$Status = ${word}`);
  return parseNode(condition, node, 'after', problems) ?? 'always';
}

export function checkLinks(tasks: TaskPlan[], sourceOf: (link: Link) => LinkSource, problems: Problems): void {
  if (isInLinkOrder(tasks)) return;
  const byName = new Map(tasks.map((task) => [task.name, task]));
  for (const link of tasks.flatMap((task) => task.after)) {
    if (link.from === START || byName.has(link.from)) continue;
    const cause = `"after" names "${link.from}", which is not a task beside this one.`;
    problems.error(sourceOf(link).at, cause, suggest(link.from, byName.keys()));
  }

  // A walk with its own stack, as a chain can be longer than the call stack is deep.
  const visits = new Map<TaskPlan, 'open' | 'done'>();
  for (const first of tasks) {
    const trail = visits.has(first) ? [] : [{ task: first, next: 0 }];
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const link = top.task.after[top.next++];
      visits.set(top.task, link ? 'open' : 'done');
      const earlier = link && byName.get(link.from);
      if (!link) trail.pop();
      else if (earlier && !visits.has(earlier)) trail.push({ task: earlier, next: 0 });
      else if (earlier && visits.get(earlier) === 'open') {
        const names = trail.slice(trail.findIndex(({ task }) => task === earlier)).map(({ task }) => task.name);
        const shown = names.length > 12 ? [...names.slice(0, 6), '…', ...names.slice(-6)] : names;
        const cycle = [...shown, earlier.name].join(' after ');
        problems.error(sourceOf(link).at, `These tasks form a cycle: ${cycle}.`, 'Remove one of its links.');
      }
    }
  }
}
