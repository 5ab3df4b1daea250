// A processor names where each of its relationships leads. A group is drawn with its ports around it.
import { loosely } from '../../../src/flow/spelling.ts';
import {
  type Data,
  type Entries,
  entriesOf,
  get,
  isMap,
  itemsOf,
  type Path,
  put,
  renameKey,
  textOf,
} from '../yaml/data.ts';
import { type Graph, type Item, itemsAt, type Link } from './graph.ts';

export const END = 'end';

/** One for each place that a relationship leads to, with the settings of its queue. */
function targetsOf(route: Data | undefined): Entries[] {
  return itemsOf(route).flatMap((target) =>
    isMap(target) ? itemsOf(target.get('to')).map((to) => new Map([...target, ['to', to]])) : new Map([['to', target]]),
  );
}

const nameOf = (target: Entries): string => textOf(target.get('to'));

function routeTo(targets: Entries[]): Data | undefined {
  const written = targets.map((target) => (target.size === 1 ? nameOf(target) : target));
  return written.length > 1 ? written : written[0];
}

function withRoute(data: Data, processor: Path, relationship: string, change: (targets: Entries[]) => Entries[]): Data {
  const routes = entriesOf(get(data, ...processor, 'routes'));
  const key = [...routes.keys()].find((written) => loosely(written) === loosely(relationship)) ?? relationship;
  const changed = entriesOf(put(routes, [key], routeTo(change(targetsOf(routes.get(key))))));
  return put(data, [...processor, 'routes'], changed.size > 0 ? changed : undefined);
}

function itemsIn(data: Data, scope: Path): Item[] {
  const groups = itemsAt(data, [...scope, 'groups']).flatMap((group) => [
    { ...group, kind: 'group' },
    ...itemsAt(data, [...group.path, 'processors'])
      .filter(({ entries }) => entries.has('input_port') || entries.has('output_port'))
      .map((port) => ({ ...port, name: `${group.name}.${port.name}`, isPort: true })),
  ]);
  return [...itemsAt(data, [...scope, 'processors']), ...groups];
}

/** An output port's routes are read outside its group, and all others' inside. */
export function isRoutedHere({ entries, isPort = false, kind, path }: Item): boolean {
  return kind !== 'group' && isPort === (entries.has('output_port') && path.length > 2);
}

function retarget(data: Data, scope: Path, old: string, name: string | undefined): Data {
  const isOld = (target: Entries): boolean => nameOf(target) === old || nameOf(target).startsWith(`${old}.`);
  const mended = (target: Entries): Entries[] => {
    if (!isOld(target)) return [target];
    return name === undefined ? [] : [new Map([...target, ['to', name + nameOf(target).slice(old.length)]])];
  };
  let changed = data;
  for (const { path, entries } of itemsIn(data, scope).filter(isRoutedHere)) {
    for (const [relationship, route] of entriesOf(entries.get('routes'))) {
      if (targetsOf(route).some(isOld)) changed = withRoute(changed, path, relationship, (all) => all.flatMap(mended));
    }
  }
  return changed;
}

export interface FlowGraph extends Graph {
  queueOf(link: Link): Entries;
  withQueue(link: Link, queue: Entries): Data;
}

export function processorGraph(data: Data, scope: Path): FlowGraph {
  const items = itemsIn(data, scope);
  const pathOf = (name: string): Path => items.find((item) => item.name === name)?.path ?? [];
  const change = ({ from, output = '' }: Link, how: (targets: Entries[]) => Entries[]): Data =>
    withRoute(data, pathOf(from), output, how);
  const routed = items
    .filter(isRoutedHere)
    .flatMap(({ name: from, entries }) =>
      [...entriesOf(entries.get('routes'))].flatMap(([output, route]) =>
        targetsOf(route).map((target) => ({ from, output, to: nameOf(target) })),
      ),
    );
  const ports = items
    .filter(({ isPort }) => isPort)
    .map(({ name, path, entries }) => {
      const group = String(path.at(-3));
      return {
        ...(entries.has('input_port') ? { from: name, to: group } : { from: group, to: name }),
        isImplied: true,
      };
    });
  return {
    noun: 'processor',
    section: [...scope, 'processors'],
    items,
    reserved: END,
    links: [...routed, ...ports],
    // "end" stands alone: it means that the items go nowhere else.
    link: (link) =>
      change(link, (targets) => [
        ...targets.filter((target) => link.to !== END && nameOf(target) !== END),
        new Map([['to', link.to]]),
      ]),
    unlink: (link) => change(link, (targets) => targets.filter((target) => nameOf(target) !== link.to)),
    queueOf: ({ from, to, output = '' }) =>
      targetsOf(get(data, ...pathOf(from), 'routes', output)).find((target) => nameOf(target) === to) ?? new Map(),
    withQueue: (link, queue) =>
      change(link, (targets) => targets.map((each) => (nameOf(each) === link.to ? queue : each))),
    rename({ name: old, path }, name) {
      let changed = retarget(data, scope, old, name);
      const group = scope.at(-1);
      if (group !== undefined)
        changed = retarget(changed, scope.slice(0, -2), `${group}.${old}`, name && `${group}.${name}`);
      const section = path.slice(0, -1);
      return name === undefined
        ? put(changed, path, undefined)
        : put(changed, section, renameKey(get(changed, ...section), old, name));
    },
  };
}
