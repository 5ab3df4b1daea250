// Tasks, steps and processors are all named items with links. Only the spelling of a link differs.
import type { Declarations, Declared } from '../forms/context.ts';
import { type Data, type Entries, entriesOf, get, type Path } from '../yaml/data.ts';

export interface Item {
  name: string;
  path: Path;
  entries: Entries;
  /** For one that has no kind among its keys, as a group. */
  kind?: string;
  /** It is declared inside a group, and only drawn here. */
  isPort?: boolean;
}

export interface Link {
  from: string;
  to: string;
  /** A processor's relationship, or a step's group. */
  output?: string;
  /** A task's condition. */
  label?: string;
  /** It is not written, and cannot be removed. */
  isImplied?: boolean;
}

/** The graph at one place in a file. Each change gives the whole file's new content. */
export interface Graph {
  noun: 'task' | 'step' | 'processor';
  /** The map that holds its items. */
  section: Path;
  items: Item[];
  links: Link[];
  /** A name that only a link may use. */
  reserved?: string;
  link(link: Link): Data;
  unlink(link: Link): Data;
  /** With no new name, it is removed with its links. */
  rename(item: Item, name: string | undefined): Data;
}

export const linkId = ({ from, to, output = '' }: Link): string => JSON.stringify([from, output, to]);

export const kindsOf = ({ noun }: Graph, declarations: Declarations): Declared[] => declarations[`${noun}s`];

export function itemsAt(data: Data, section: Path): Item[] {
  return Array.from(entriesOf(get(data, ...section)), ([name, value]) => ({
    name,
    path: [...section, name],
    entries: entriesOf(value),
  }));
}

/** An item, and all that its links lead to. */
export function reachedFrom({ links }: Graph, from: string): Set<string> {
  const reached = new Set([from]);
  const next = Map.groupBy(links, (link) => link.from);
  for (const name of reached) for (const link of next.get(name) ?? []) reached.add(link.to);
  return reached;
}

/** Changes every text within a value. */
export function mapTexts(data: Data, change: (text: string, key: string | undefined) => string, key?: string): Data {
  if (typeof data === 'string') return change(data, key);
  if (Array.isArray(data)) return data.map((item) => mapTexts(item, change, key));
  return data instanceof Map
    ? new Map(Array.from(data, ([name, value]) => [name, mapTexts(value, change, name)]))
    : data;
}

export const asPattern = (name: string): string => name.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
