// What a run must know of its mappings before any of them is read in full.
import type { Catalog, Definition } from './catalog.ts';
import { bareName } from './language-fields.ts';
import type { Problems } from './problems.ts';
import { child, descend, entriesOf } from './yaml-node.ts';

/** Each step that is a mapplet, with the name of the mapping that it uses. */
export function mappletsIn({ node }: Definition): [step: string, mapping: string][] {
  return [...entriesOf(child(node, 'steps'))].flatMap(([step, entry]): [string, string][] => {
    const body = child(entry.node, 'mapplet');
    const name = body && descend(body, ['name']);
    return name?.kind === 'scalar' ? [[step, String(name.value)]] : [];
  });
}

/** Adds a mapping, if there is one by that name, and the mapplets within it. */
export function collectMappings(name: string, found: Set<Definition>, catalog: Catalog, problems: Problems): void {
  const file = catalog.find(['mapping'], name, problems);
  const definition = file && catalog.load(file, problems);
  if (!definition || found.has(definition)) return;
  found.add(definition);
  for (const [, mapplet] of mappletsIn(definition)) collectMappings(mapplet, found, catalog, problems);
}

/** Its parameters and variables. */
export function declaredIn({ node }: Definition): string[] {
  return ['parameters', 'variables'].flatMap((section) => [...entriesOf(child(node, section)).keys()].map(bareName));
}
