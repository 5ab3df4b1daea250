import { Document, visit } from 'yaml';

const WIDEST_LINE = 100;

function isEmpty(value: unknown): boolean {
  return value === undefined || (typeof value === 'object' && value !== null && Object.keys(value).length === 0);
}

/** Drops what is undefined or empty. A component with no options is written as null. */
export function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(pruned);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, each]) => [key, pruned(each)])
      .filter(([, each]) => !isEmpty(each)),
  );
}

/** Whatever fits on a line stands on one. */
export function yamlText(body: object): string {
  const document = new Document(pruned(body), { aliasDuplicateObjects: false });
  visit(document, {
    Collection(_, node, path) {
      if (path.length < 3) return undefined;
      const json = JSON.stringify(node);
      node.flow = json.length + path.length <= WIDEST_LINE && !json.includes('\\n');
      return node.flow ? visit.SKIP : undefined;
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, nullStr: '' });
}
