// Target load order groups run one after another, and each sees what the earlier ones wrote.
import type { Yaml } from '../../draft.ts';
import type { Graph, Node } from './graph.ts';

export function loadGroupsOf({ holder, nodes }: Graph): Node[][] {
  const orders = new Map(holder.all('TARGETLOADORDER').map((each) => [each.get('TARGETINSTANCE'), each.get('ORDER')]));
  const orderOf = ({ name }: Node): number => Number(orders.get(name) ?? 0);
  const targets = [...nodes.values()].filter(
    ({ type, ports }) => type === 'Target' && ports.some(({ source }) => source),
  );
  const groups = [...new Set(targets.map(orderOf))].sort((a, b) => a - b);
  return groups.map((order) => targets.filter((target) => orderOf(target) === order));
}

const lastPart = (path: unknown): string => String(path).toLowerCase().replace(/.*\//, '');

/**
 * Whether reading `place` may depend on what `target` wrote. A view, a trigger or a second name for the database can
 * hide that, so any read of a database may depend on any table.
 */
export function mayDepend(place: Yaml, target: Yaml): boolean {
  if (place.connection) return target.connection !== undefined;
  const isUnknown = (path: unknown): boolean => /[$*]/.test(lastPart(path));
  const [read, written] = [place.file, target.file];
  return !!written && (!read || isUnknown(read) || isUnknown(written) || lastPart(read) === lastPart(written));
}
