import { BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { Catalog } from './catalog.ts';
import type { Components } from './component.ts';
import { type DeclaredConnection, readConnections } from './connections.ts';
import { expectMap, type Fields, parseFields } from './parse-node.ts';
import type { Located, Problems, SourceFile } from './problems.ts';
import { readYaml } from './read-yaml.ts';
import { projectFields } from './schemas.ts';
import { PROJECT_FILE, type Sources } from './sources.ts';
import { type DeclaredVariables, readVariables } from './variables.ts';
import { child, itemsOf, merge, type YamlNode } from './yaml-node.ts';

/** `millrace.yaml` under one environment, and the definitions beside it. */
export interface Project {
  components: Components;
  catalog: Catalog;
  file: SourceFile | undefined;
  environment: string | undefined;
  environments: string[];
  defaults: Fields<typeof projectFields>;
  plugins: { name: string; at: Located }[];
  variables: DeclaredVariables;
  hooks: YamlNode | undefined;
  /** What the environment overrides. */
  overrides: { connections?: YamlNode; variables?: YamlNode };
  connections: YamlNode | undefined;
}

export function readProject(
  sources: Sources,
  environment: string | undefined,
  components: Components,
  problems: Problems,
): Project {
  const catalog = new Catalog(sources);
  const file = catalog.file(PROJECT_FILE);
  const node = file && readYaml(file, problems);
  if (file && !node) problems.throwErrors();
  expectMap(node, PROJECT_FILE, problems);

  const environments = expectMap(child(node, 'environments'), 'environments', problems);
  for (const [name, entry] of environments) {
    if (!/^\w[\w-]*$/.test(name)) {
      problems.error(entry.key, `"${name}" cannot name an environment.`, 'Use letters, digits, "_" and "-".');
    }
    expectMap(entry.node, name, problems);
    parseFields(
      { description: projectFields.description },
      entry.node,
      problems,
      new Set(['connections', 'variables']),
    );
  }
  if (environment !== undefined && !environments.has(environment)) {
    throw new BadCall(
      `${PROJECT_FILE} has no environment "${environment}".`,
      suggest(environment, environments.keys()),
    );
  }
  const chosen = environment === undefined ? undefined : environments.get(environment)?.node;
  const sections = new Set(['connections', 'variables', 'hooks', 'environments']);
  return {
    components,
    catalog,
    file,
    environment,
    environments: [...environments.keys()],
    defaults: node ? parseFields(projectFields, node, problems, sections) : {},
    plugins: itemsOf(child(node, 'plugins')).flatMap((at) =>
      at.kind === 'scalar' ? { name: String(at.value), at } : [],
    ),
    variables: readVariables(child(node, 'variables'), problems),
    hooks: child(node, 'hooks'),
    overrides: { connections: child(chosen, 'connections'), variables: child(chosen, 'variables') },
    connections: child(node, 'connections'),
  };
}

/** The project's connections, then a file's own, then the environment's. */
export function connectionsOf(
  project: Project,
  own: YamlNode | undefined,
  problems: Problems,
): Map<string, DeclaredConnection> {
  const layers = [project.connections, own, project.overrides.connections].filter(
    (layer) => expectMap(layer, 'connections', problems).size > 0,
  );
  const merged = layers.reduce((base, layer) => (layer ? merge(base, layer) : base), undefined);
  return readConnections(merged, project.components.connectors, problems);
}
