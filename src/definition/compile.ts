import type { Definition, DefinitionKind } from './catalog.ts';
import type { DeclaredConnection } from './connections.ts';
import { bareName } from './language-fields.ts';
import { declaredIn } from './mapping-files.ts';
import { expectMap, parseFields } from './parse-node.ts';
import { HOOK_STAGES, type WorkflowPlan } from './plan.ts';
import type { Problems } from './problems.ts';
import { connectionsOf, type Project } from './project.ts';
import { workflowFields } from './schemas.ts';
import { PROJECT_FILE } from './sources.ts';
import { TaskReader } from './task-reader.ts';
import {
  type DeclaredVariables,
  readVariables,
  systemVariableFault,
  typedConstant,
  untypedVariable,
} from './variables.ts';
import { child, type MapNode, type YamlNode } from './yaml-node.ts';

const SECTIONS = new Set(['workflow', 'connections', 'variables', 'hooks', 'tasks']);

/** A plan, with what is needed to check the names in it. */
export interface Compiled {
  plan: WorkflowPlan;
  project: Project;
  reader: TaskReader;
  connections: Map<string, DeclaredConnection>;
}

/** Reads any definition as a workflow: a reusable task or worklet becomes the only thing in one. */
export function compile(
  project: Project,
  { kind, name, node }: Omit<Definition, 'kind'> & { kind: DefinitionKind | 'project' },
  problems: Problems,
): Compiled {
  const reader = new TaskReader(project, problems);
  const own = kind === 'workflow' ? node : undefined;
  const workflow = own && parseFields(workflowFields, own, problems, SECTIONS);
  const fields = { ...project.defaults, ...workflow };
  const variables = variablesOf(project, child(own, 'variables'), problems);
  for (const given of [workflow?.triggers?.file && 'file', workflow?.triggers?.workflow && 'upstream_run']) {
    if (given && !variables.has(given)) variables.set(given, { plan: untypedVariable(given), node });
  }
  const connections = connectionsOf(project, child(node, 'connections'), problems);

  const root = reader.holder('', node);
  const graph = own ? reader.graph(own, variables) : { variables: reader.declare(variables), tasks: [] };
  if (kind === 'task') graph.tasks.push(reader.task(name, reader.reusableBody(node), node));
  if (kind === 'worklet') {
    graph.tasks.push(Object.assign(reader.holder(name, node), { graph: reader.worklet({ kind, name, node }) }));
  }
  root.description = workflow?.description;
  root.timeout = workflow?.timeout;
  root.runsOn = fields.runs_on;
  root.hooks = { ...reader.hooks(project.hooks, HOOK_STAGES), ...reader.hooks(child(own, 'hooks'), HOOK_STAGES) };
  root.graph = graph;
  reader.collectEvents(root);
  reader.files.add(node.file);
  const mappings = Array.from(reader.mappings, (mapping) => mapping.node.file);
  for (const file of mappings) reader.files.add(file);
  if (project.file) reader.files.add(project.file);

  const plan: WorkflowPlan = {
    name,
    kind: kind === 'workflow' ? 'workflow' : 'task',
    file: node.file.path,
    folder: workflow?.folder,
    environment: project.environment,
    timeZone: fields.timezone ?? 'UTC',
    overlap: workflow?.overlap ?? 'queue',
    maxParallel: fields.max_parallel ?? 32,
    stopGrace: fields.stop_grace ?? 5000,
    suspendOnError: workflow?.suspend_on_error ?? false,
    parameterFile: workflow?.parameter_file,
    schedule: workflow?.schedule,
    triggers: workflow?.triggers,
    deadline: workflow?.deadline,
    notify: fields.notify,
    pools: { ...project.defaults.pools, ...workflow?.pools },
    connections: Object.fromEntries(Array.from(connections, ([key, { url, options }]) => [key, { url, options }])),
    mappings: { files: mappings, variables: [...reader.mappings].flatMap(declaredIn) },
    root: Object.assign(root, { graph }),
  };
  return { plan, project, reader, connections };
}

/** The project by itself, as a workflow with no tasks, for work outside any run. */
export function compileProject(project: Project, problems: Problems): WorkflowPlan {
  const node: MapNode = { kind: 'map', file: { path: PROJECT_FILE, text: '' }, offset: 0, entries: new Map() };
  return compile({ ...project, hooks: undefined }, { kind: 'project', name: '', node }, problems).plan;
}

/** The project's variables, then the workflow's own, with the environment's values on top. */
function variablesOf(project: Project, own: YamlNode | undefined, problems: Problems): DeclaredVariables {
  const variables = new Map([...project.variables, ...readVariables(own, problems)]);
  for (const [written, { key, node }] of expectMap(project.overrides.variables, 'variables', problems)) {
    const name = bareName(written);
    const declared = variables.get(name.toLowerCase()) ?? { plan: untypedVariable(name), node };
    const systemFault = systemVariableFault(name);
    if (systemFault) problems.error(key, ...systemFault);
    else if (node.kind !== 'scalar') {
      problems.error(node, 'An environment gives only values.', `Declare "${name}" under the top-level "variables".`);
    } else {
      const environmentValue = typedConstant(node, declared.plan.type, problems);
      variables.set(name.toLowerCase(), { ...declared, plan: { ...declared.plan, environmentValue } });
    }
  }
  return variables;
}
