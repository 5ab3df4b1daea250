// A YAML document as a tree in which every value keeps its place in its file.
import type { Path } from './component.ts';
import type { Located } from './problems.ts';

export interface ScalarNode extends Located {
  kind: 'scalar';
  /** A number or a boolean only when it prints as it was written: `01234` and `19.90` are text. */
  value: string | number | boolean | null;
  quoted: boolean;
  end: number;
}

export interface ListNode extends Located {
  kind: 'list';
  items: YamlNode[];
}

export interface MapNode extends Located {
  kind: 'map';
  entries: Map<string, { key: Located; node: YamlNode }>;
}

export type YamlNode = ScalarNode | ListNode | MapNode;

type Entries = ReadonlyMap<string, { key: Located; node: YamlNode }>;

const origins = new WeakMap<object, YamlNode>();

export function toPlain(node: YamlNode): unknown {
  if (node.kind === 'scalar') return node.value;
  const plain =
    node.kind === 'list'
      ? node.items.map(toPlain)
      : Object.fromEntries([...node.entries].map(([name, entry]) => [name, toPlain(entry.node)]));
  if (Object.values(plain).some((value) => typeof value === 'string' && /^-?\d/.test(value))) origins.set(plain, node);
  return plain;
}

/** Whether a numeral in what `toPlain` gave had no quotes, which tells `19.90` from `"19.90"`. */
export function wasUnquoted(holder: object, step: string | number): boolean {
  const node = child(origins.get(holder), step);
  return node?.kind === 'scalar' && !node.quoted;
}

export function child(node: YamlNode | undefined, step: string | number): YamlNode | undefined {
  if (node?.kind === 'map') return node.entries.get(String(step))?.node;
  return node?.kind === 'list' && typeof step === 'number' ? node.items[step] : undefined;
}

const NO_ENTRIES: Entries = new Map();

export function entriesOf(node: YamlNode | undefined): Entries {
  return node?.kind === 'map' ? node.entries : NO_ENTRIES;
}

/** The items of a list, or the one item that stands for a list. */
export function itemsOf(node: YamlNode | undefined): YamlNode[] {
  if (node === undefined || isEmpty(node)) return [];
  return node.kind === 'list' ? node.items : [node];
}

export function isEmpty(node: YamlNode): boolean {
  return node.kind === 'scalar' && node.value === null;
}

/** The deepest node on a path. A step that a short form leaves out, such as `run`, is passed over. */
export function descend(node: YamlNode, path: Path): YamlNode {
  return path.reduce<YamlNode>((reached, step) => child(reached, step) ?? reached, node);
}

/** Where a piece of a scalar's text stands, or else the node itself. */
export function locate(node: YamlNode, fragment: string): Located {
  const within = node.kind === 'scalar' ? node.file.text.slice(node.offset, node.end).indexOf(fragment) : -1;
  return within < 0 ? node : { file: node.file, offset: node.offset + within };
}

/** Maps merge at every depth; anything else is replaced. */
export function merge(base: YamlNode | undefined, override: YamlNode): YamlNode {
  if (base?.kind !== 'map' || override.kind !== 'map') return override;
  const entries = new Map(base.entries);
  for (const [name, { key, node }] of override.entries) {
    entries.set(name, { key, node: merge(entries.get(name)?.node, node) });
  }
  return { ...override, entries };
}

export function without(node: MapNode, ...names: string[]): MapNode {
  return { ...node, entries: new Map([...node.entries].filter(([name]) => !names.includes(name))) };
}
