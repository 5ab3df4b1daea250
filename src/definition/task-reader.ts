import { suggest } from '../common/nearest.ts';
import type { Definition, DefinitionKind } from './catalog.ts';
import type { TaskSpec } from './component.ts';
import { TASK_NAME } from './language-fields.ts';
import { checkLinks, type LinkSource, readLinks } from './links.ts';
import { collectMappings } from './mapping-files.ts';
import { expectMap, parseFields, parseNode } from './parse-node.ts';
import { type GraphPlan, HOOK_STAGES, hooksOf, type Link, START, type TaskPlan, type VariablePlan } from './plan.ts';
import type { Located, Problems, SourceFile } from './problems.ts';
import type { Project } from './project.ts';
import { hookFields, taskFields, workletFields } from './schemas.ts';
import { type DeclaredVariables, readVariables, untypedVariable } from './variables.ts';
import { child, descend, itemsOf, type MapNode, merge, without, type YamlNode } from './yaml-node.ts';

const MOST_TASKS = 200_000;
const MOST_NESTING = 32;

export interface TaskSource {
  node: YamlNode;
  /** Absent when its kind or its options could not be read. */
  body?: { spec: TaskSpec; node: YamlNode };
}

/** Turns tasks' YAML into plans, and remembers where each part was written for the checks that follow. */
export class TaskReader {
  readonly files = new Set<SourceFile>();
  readonly mappings = new Set<Definition>();
  readonly tasks = new Map<TaskPlan, TaskSource>();
  readonly links = new Map<Link, LinkSource>();
  readonly variables = new Map<VariablePlan, YamlNode>();
  private readonly specs: Map<string, TaskSpec>;
  private readonly ownKeys: { hook: Set<string>; task: Set<string> };
  /** The reusable definitions that are being read, outermost first. */
  private readonly within: Definition[] = [];

  constructor(
    private readonly project: Project,
    private readonly problems: Problems,
  ) {
    this.specs = new Map(project.components.tasks.map((spec) => [spec.kind, spec]));
    this.ownKeys = { hook: new Set(this.specs.keys()), task: new Set([...this.specs.keys(), 'after', 'hooks']) };
  }

  /** A task with no kind and no links, to hold a workflow's graph and hooks. */
  holder(name: string, node: YamlNode): TaskPlan {
    const task: TaskPlan = {
      name,
      kind: '',
      options: undefined,
      // An object that gains keys later is copied as it grows.
      description: undefined,
      use: undefined,
      retry: undefined,
      timeout: undefined,
      isRepeatable: undefined,
      pool: undefined,
      runsOn: undefined,
      after: [],
      join: 'all',
      onError: 'fail',
      disabled: false,
      mustRun: false,
      hooks: {},
      raises: [],
      awaits: [],
    };
    this.tasks.set(task, { node });
    if (this.tasks.size > MOST_TASKS) {
      this.problems.error(node, `The workflow holds more than ${MOST_TASKS} tasks.`, 'Split it, or use "for_each".');
      this.problems.throwErrors();
    }
    return task;
  }

  /** Reads the `tasks` of a workflow, a worklet or a task's body. */
  graph(owner: YamlNode, variables: DeclaredVariables): GraphPlan {
    const entries = expectMap(child(owner, 'tasks'), 'tasks', this.problems);
    if (entries.size === 0) {
      this.problems.error(child(owner, 'tasks') ?? owner, 'There are no tasks.', 'Add "tasks:" with at least one.');
    }
    const tasks = Array.from(entries, ([name, { key, node }]) => {
      if (!TASK_NAME.test(name) || name === START) {
        this.problems.error(key, `"${name}" cannot name a task.`, 'Use letters, digits, "_" and "-", and not "start".');
      }
      return this.task(name, node, key);
    });
    checkLinks(tasks, (link) => this.links.get(link) ?? { at: owner }, this.problems);
    return { variables: this.declare(variables), tasks };
  }

  declare(variables: DeclaredVariables): VariablePlan[] {
    for (const { plan, node } of variables.values()) this.variables.set(plan, node);
    return Array.from(variables.values(), ({ plan }) => plan);
  }

  hooks(node: YamlNode | undefined, stages: readonly string[]): TaskPlan['hooks'] {
    const hooks: TaskPlan['hooks'] = {};
    for (const [name, entry] of expectMap(node, 'hooks', this.problems)) {
      const stage = HOOK_STAGES.find((known) => known === name && stages.includes(name));
      const bodies = itemsOf(entry.node);
      if (!stage) this.problems.error(entry.key, `"${name}" is not a hook here.`, suggest(name, stages));
      else
        hooks[stage] = bodies.map((body, at) =>
          this.task(bodies.length > 1 ? `${stage}[${at + 1}]` : stage, body, body, 'hook'),
        );
    }
    return hooks;
  }

  task(name: string, written: YamlNode, at: Located, role: 'task' | 'hook' = 'task'): TaskPlan {
    const outer = this.within.length;
    const node = this.withReusable(written);
    const task = this.holder(name, node ?? written);
    if (written.kind !== 'map') {
      this.problems.error(written, `"${name}" must be a map with a task's kind.`, 'For example: {command: echo hello}');
    } else if (node) {
      const shape: Partial<typeof taskFields> = role === 'task' ? taskFields : hookFields;
      const fields = parseFields(shape as typeof taskFields, node, this.problems, this.ownKeys[role]);
      task.description = fields.description;
      task.use = fields.use;
      task.join = fields.join ?? 'all';
      task.onError = fields.on_error ?? 'fail';
      task.retry = fields.retry;
      task.timeout = fields.timeout;
      task.disabled = fields.disabled ?? false;
      task.mustRun = fields.must_run ?? false;
      task.pool = fields.pool;
      task.runsOn = fields.runs_on;
      const hooks = role === 'task' && child(node, 'hooks');
      if (hooks) task.hooks = this.hooks(hooks, ['before', 'success', 'failure']);
      this.body(task, node, at);
    }
    const after = role === 'task' && child(written, 'after');
    if (after) task.after = readLinks(after, this.links, this.problems);
    this.within.length = outer;
    this.collectEvents(task);
    return task;
  }

  collectEvents(task: TaskPlan): void {
    const event = this.tasks.get(task)?.body?.spec.event?.(task.options);
    if (event) task[event.role].push(event.name.toLowerCase());
    const inner = task.graph ? [...hooksOf(task), ...task.graph.tasks] : hooksOf(task);
    if (inner.length === 0) return;
    task.raises = [...new Set([...task.raises, ...inner.flatMap(({ raises }) => raises)])];
    task.awaits = [...new Set([...task.awaits, ...inner.flatMap(({ awaits }) => awaits)])];
  }

  /** A reusable task's keys, without those that only its file has. */
  reusableBody(node: MapNode): YamlNode {
    const after = node.entries.get('after');
    if (after) this.problems.error(after.key, 'A reusable task cannot have "after".', 'Put it where the task is used.');
    return without(node, 'task', 'connections', 'after');
  }

  worklet({ name, node }: Definition): GraphPlan {
    parseFields(workletFields, node, this.problems, new Set(['worklet', 'variables', 'tasks']));
    return { worklet: name, ...this.graph(node, readVariables(child(node, 'variables'), this.problems)) };
  }

  private withReusable(node: YamlNode): YamlNode | undefined {
    const use = child(node, 'use');
    if (use?.kind !== 'scalar') return node;
    const definition = this.enter('task', String(use.value), use);
    const base = definition && this.withReusable(this.reusableBody(definition.node));
    return base && merge(base, node);
  }

  private enter(kind: DefinitionKind, name: string, at: Located): Definition | undefined {
    const { catalog } = this.project;
    const file = catalog.find([kind], name, this.problems);
    if (!file) this.problems.error(at, `There is no reusable ${kind} "${name}".`, catalog.suggest([kind], name));
    const definition = file && catalog.load(file, this.problems);
    if (!file || !definition) return undefined;
    this.files.add(file);
    if (this.within.includes(definition)) {
      const cycle = [...this.within.slice(this.within.indexOf(definition)), definition].map((each) => each.name);
      this.problems.error(at, `These form a cycle: ${cycle.join(' uses ')}.`, 'Remove one of the uses.');
    } else if (this.within.length >= MOST_NESTING) {
      this.problems.error(at, `Reusable parts nest more than ${MOST_NESTING} deep.`, 'Flatten some of them.');
    } else {
      this.within.push(definition);
      return definition;
    }
    return undefined;
  }

  private body(task: TaskPlan, node: YamlNode, at: Located): void {
    const keys = node.kind === 'map' ? [...node.entries.keys()] : [];
    const [kind = '', second] = keys.filter((key) => this.specs.has(key));
    const spec = this.specs.get(kind);
    const body = child(node, kind);
    if (second) {
      this.problems.error(at, `"${task.name}" has two kinds, "${kind}" and "${second}".`, 'Make it two tasks.');
    } else if (!spec && keys.every((key) => Object.hasOwn(taskFields, key) || this.ownKeys.task.has(key))) {
      this.problems.error(at, `"${task.name}" has no kind.`, `Add one of: ${[...this.specs.keys()].join(', ')}.`);
    }
    if (!spec || !body) return;
    task.kind = kind;
    task.isRepeatable = spec.isRepeatable;
    task.options = parseNode(spec.options, body, kind, this.problems);
    if (task.options === undefined) return;
    this.tasks.set(task, { node, body: { spec, node: body } });

    const mapping = spec.mapping?.(task.options);
    if (mapping !== undefined) collectMappings(mapping, this.mappings, this.project.catalog, this.problems);

    const held = spec.holds?.(task.options);
    if (held?.worklet !== undefined) {
      const definition = this.enter('worklet', held.worklet, descend(body, ['name']));
      task.graph = definition && this.worklet(definition);
    } else if (held) {
      task.graph = this.graph(body, readVariables(child(body, 'variables'), this.problems));
      task.graph.variables.push(...(held.variables ?? []).map(untypedVariable));
    }
  }
}
