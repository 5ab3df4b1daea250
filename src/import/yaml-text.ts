import { COLLECTION_STYLE, CORE_SCHEMA, dump, type Node } from 'js-yaml';

const WIDEST_LINE = 100;

function isEmpty(value: unknown): boolean {
  return value === undefined || (typeof value === 'object' && value !== null && Object.keys(value).length === 0);
}

/** Drops what is undefined or empty. A component with no options is written as null. */
export function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(pruned);
  if (typeof value !== 'object' || value === null) return value;
  const kept: Record<string, unknown> = {};
  for (const key in value) {
    const inner = pruned((value as typeof kept)[key]);
    if (isEmpty(inner)) continue;
    if (key === '__proto__') Object.defineProperty(kept, key, { value: inner, enumerable: true });
    else kept[key] = inner;
  }
  return kept;
}

/** Puts on one line whatever fits there, below the file's own keys. Gives the width that the node would have on one. */
function fitted(node: Node, depth: number, label: number): number {
  if (node.kind === 'alias') return 0;
  if (node.kind === 'scalar') {
    if (node.tag.endsWith('null') && node.value === 'null') node.value = '';
    return node.value.includes('\n') ? Infinity : node.value.length;
  }
  let width = 0;
  for (const item of node.items) {
    const key = 'key' in item ? fitted(item.key, depth + 1, 0) + 2 : 0;
    width += key + fitted('key' in item ? item.value : item, depth + 1, key) + 2;
  }
  if (depth > 0 && depth * 2 + label + width <= WIDEST_LINE) node.style = COLLECTION_STYLE.FLOW;
  return width;
}

export function yamlText(body: object): string {
  return dump(pruned(body), {
    schema: CORE_SCHEMA,
    noRefs: true,
    lineWidth: -1,
    quoteStyle: 'double',
    transform: ([document]) => document?.contents && fitted(document.contents, 0, 0),
  });
}
