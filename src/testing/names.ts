// The names that a test can use for the parts of a definition.
import type { Definition } from '../definition/catalog.ts';
import { compile } from '../definition/compile.ts';
import { hooksOf, type TaskPlan } from '../definition/plan.ts';
import { Problems } from '../definition/problems.ts';
import type { Project } from '../definition/project.ts';
import { readFlow } from '../flow/definition/read-flow.ts';
import { readMapping } from '../mapping/definition/read.ts';
import { workTasks } from '../tasks/list.ts';

export interface Names {
  tasks: string[];
  variables: string[];
  events: string[];
  /** What a stand-in can take the place of. */
  workers: string[];
  /** Each with its relationships. */
  processors: Map<string, string[]>;
  services: string[];
  sources: string[];
}

function addTasks(names: Names, task: TaskPlan, path: string): void {
  if (path !== '') names.tasks.push(path);
  const isWork = workTasks.some(({ kind }) => kind === task.kind);
  if (isWork && (task.kind !== 'wait' || 'file' in Object(task.options))) names.workers.push(path);
  for (const hook of hooksOf(task)) addTasks(names, hook, `${path}:${hook.name}`);
  for (const inner of task.graph?.tasks ?? []) addTasks(names, inner, path ? `${path}.${inner.name}` : inner.name);
}

/** The definition's own problems are not the test's, and are reported when it is checked or run. */
export function namesIn(definition: Definition, project: Project): Names {
  const problems = new Problems();
  const lists = { tasks: [], variables: [], events: [], workers: [], services: [], sources: [] };
  const names: Names = { ...lists, processors: new Map() };
  if (definition.kind === 'flow') {
    for (const { name, declaration, routes, services } of readFlow(project, definition, problems).processors) {
      names.processors.set(name, [...routes.keys()]);
      names.services.push(...Array.from(services.values(), (service) => service.name));
      if (!/none|listener/.test(declaration.input ?? '')) names.workers.push(name);
    }
  } else if (definition.kind === 'mapping') {
    const { steps } = readMapping(definition, project.catalog, problems);
    const sources = steps.filter(({ kind, prefix }) => !prefix && /^(source|input|lookup)$/.test(kind?.kind ?? ''));
    names.sources = sources.map(({ name }) => name);
  } else {
    const { root } = compile(project, definition, problems).plan;
    addTasks(names, root, '');
    names.variables = root.graph.variables.map(({ name }) => name);
    names.events = root.awaits;
  }
  return names;
}
