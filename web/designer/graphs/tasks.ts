// A task names those that it runs after.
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
import { asPattern, type Graph, itemsAt, type Link, mapTexts } from './graph.ts';

export const START = 'start';

/** Each earlier task with its condition, or with null if it must succeed. */
function afterOf(task: Data | undefined): Entries {
  const links = itemsOf(get(task, 'after'));
  return new Map(links.flatMap((link): [string, Data][] => (isMap(link) ? [...link] : [[textOf(link), null]])));
}

function withAfter(task: Data | undefined, after: Entries): Data {
  const written = get(task, 'after');
  const names = [...after.keys()];
  const isPlain = [...after.values()].every((condition) => condition === null);
  const value = !isPlain ? after : names.length === 1 && typeof written === 'string' ? (names[0] as string) : names;
  if (after.size === 0 || written !== undefined) return put(task, ['after'], after.size === 0 ? undefined : value);
  return new Map([['after', value], ...entriesOf(task)]);
}

/** Mends `$old.Status` and the like, except where the name means a task further in. */
function withReferences(task: Data, old: string, name: string): Data {
  const reference = new RegExp(`(?<!\\$)\\$${asPattern(old)}(?=\\.)`, 'giu');
  const mend = (text: string, key: string | undefined): string =>
    key === 'attach_log' && text.split('.')[0] === old
      ? name + text.slice(old.length)
      : text.replace(reference, () => `$${name}`);
  const shadows = (body: Data): boolean => get(body, 'tasks', old) !== undefined;
  if (!isMap(task)) return task;
  return new Map(Array.from(task, ([key, body]) => [key, shadows(body) ? body : mapTexts(body, mend, key)]));
}

export function taskGraph(data: Data, scope: Path): Graph {
  const section = [...scope, 'tasks'];
  const items = itemsAt(data, section);
  const setLink = ({ from, to }: Link, condition: Data | undefined): Data => {
    const task = get(data, ...section, to);
    return put(data, [...section, to], withAfter(task, entriesOf(put(afterOf(task), [from], condition))));
  };
  return {
    noun: 'task',
    section,
    items,
    reserved: START,
    links: items.flatMap(({ name: to, entries }): Link[] => {
      const after = Array.from(afterOf(entries), ([from, condition]) => ({
        from,
        to,
        label: textOf(condition) || undefined,
      }));
      return after.length > 0 ? after : [{ from: START, to, isImplied: true }];
    }),
    link: (link) => setLink(link, link.label || null),
    unlink: (link) => setLink(link, undefined),
    rename({ name: old }, name) {
      const tasks = entriesOf(get(data, ...section));
      const kept = name === undefined ? entriesOf(put(tasks, [old], undefined)) : renameKey(tasks, old, name);
      for (const [key, written] of kept) {
        const task = name === undefined ? written : withReferences(written, old, name);
        const after = afterOf(task);
        const changed = name === undefined ? entriesOf(put(after, [old], undefined)) : renameKey(after, old, name);
        kept.set(key, after.has(old) ? withAfter(task, changed) : task);
      }
      const renamed = put(data, section, kept);
      const hooks = scope.length === 0 && name !== undefined ? get(data, 'hooks') : undefined;
      return hooks && name ? put(renamed, ['hooks'], withReferences(hooks, old, name)) : renamed;
    },
  };
}
