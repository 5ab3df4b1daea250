import type { DefinitionKind } from '../definition/catalog.ts';
import { compile } from '../definition/compile.ts';
import { mappletsIn } from '../definition/mapping-files.ts';
import { hooksOf, type TaskPlan, type WorkflowPlan } from '../definition/plan.ts';
import { Problems } from '../definition/problems.ts';
import { child } from '../definition/yaml-node.ts';
import { type Call, findDefinition, refuseFlow } from './load.ts';
import type { Workspace } from './workspace.ts';

export interface InventoryEntry {
  kind: DefinitionKind;
  name: string;
  file: string;
  description: string | null;
  /** Each as `definition.task`. */
  usedBy: string[];
}

/** A project's definitions, and the files that could not be read as one. */
export function inventory(workspace: Workspace): { entries: InventoryEntry[]; unreadable: string[] } {
  const project = workspace.project(new Problems());
  const loaded = project.catalog
    .all()
    .map((file) => ({ file, definition: project.catalog.load(file, new Problems()) }));
  const definitions = loaded.flatMap(({ definition }) => definition ?? []);
  const uses = new Map<string, string[]>();
  const note = (used: string, user: string) => uses.set(used, [...(uses.get(used) ?? []), user]);

  for (const mapping of definitions.filter(({ kind }) => kind === 'mapping')) {
    for (const [step, name] of mappletsIn(mapping)) note(`mapping ${name}`, `${mapping.name}.${step}`);
  }
  for (const definition of definitions.filter(({ kind }) => kind !== 'flow' && kind !== 'mapping')) {
    const { plan, reader } = compile(project, definition, new Problems());
    const visit = (task: TaskPlan, path: string): void => {
      const { node, body } = reader.tasks.get(task) ?? {};
      const isHere = (key: string): boolean => child(node, key)?.file === definition.node.file;
      const isItself = definition.kind === 'worklet' && task === plan.root.graph.tasks[0];
      const used = {
        task: isHere('use') ? task.use : undefined,
        worklet: isHere('worklet') && !isItself ? task.graph?.worklet : undefined,
        mapping: isHere(task.kind) ? body?.spec.mapping?.(task.options) : undefined,
        workflow: isHere(task.kind) ? body?.spec.calls?.(task.options) : undefined,
        flow: isHere('flow') ? (task.options as { name?: string } | undefined)?.name : undefined,
      };
      for (const [kind, name] of Object.entries(used)) {
        if (name !== undefined) note(`${kind} ${name}`, path);
      }
      for (const hook of hooksOf(task)) visit(hook, `${path}:${hook.name}`);
      for (const inner of task.graph?.tasks ?? []) visit(inner, `${path}.${inner.name}`);
    };
    visit(definition.kind === 'workflow' ? plan.root : (plan.root.graph.tasks[0] ?? plan.root), definition.name);
  }

  const entries = definitions.map(({ kind, name, node }): InventoryEntry => {
    const written = child(node, 'description');
    const description = written?.kind === 'scalar' && written.value !== null ? String(written.value).trim() : null;
    return { kind, name, file: node.file.path, description, usedBy: uses.get(`${kind} ${name}`) ?? [] };
  });
  return { entries, unreadable: loaded.filter(({ definition }) => !definition).map(({ file }) => file.path) };
}

/** A definition's structure, without the checks that depend on how it is called. */
export function outline(workspace: Workspace, target: Call['target']): WorkflowPlan {
  const problems = new Problems();
  const project = workspace.project(problems);
  const definition = findDefinition(project, target, problems);
  refuseFlow(definition);
  const { plan } = compile(project, definition, problems);
  problems.throwErrors();
  return plan;
}
