// Decides what each name in a definition refers to, and reports those that nothing can set.
import { nearest, suggest } from '../common/nearest.ts';
import { checkExpression, type Reference, STATUS_CODES, TASK_VARIABLES } from '../language/expression/index.ts';
import { ByName, taskVariable } from '../language/lookup.ts';
import { isServiceVariable, isSessionParameter } from '../language/parameters.ts';
import { type KnownNames, splitText, strayVariables } from '../language/placeholders.ts';
import type { Syntax } from '../language/template.ts';
import type { ValueType } from '../language/value.ts';
import type { Compiled } from './compile.ts';
import { givesOutputs, type Place } from './place.ts';
import { type Formula, type GraphPlan, START, SYSTEM_VARIABLES, type TaskPlan, type VariablePlan } from './plan.ts';
import type { Located, Problems } from './problems.ts';
import { untypedVariable } from './variables.ts';
import { locate, type YamlNode } from './yaml-node.ts';

export interface Use<Target> {
  target: Target;
  place: Place;
  at: Located;
}

/** Whether the caller of a run gives a value for a name, or `any` where the caller is not known yet. */
export type Given = ReadonlySet<string> | 'any';

export class Names {
  readonly variableReads: Use<VariablePlan>[] = [];
  readonly taskReads: Use<TaskPlan>[] = [];
  private readonly indexes = new Map<GraphPlan, { variables: ByName<VariablePlan>; tasks: ByName<TaskPlan> }>();

  constructor(
    private readonly compiled: Compiled,
    private readonly given: Given,
    private readonly problems: Problems,
  ) {}

  variable(name: string, graphs: TaskPlan[]): VariablePlan | undefined {
    for (const owner of graphs) {
      const variable = this.index(owner)?.variables.get(name);
      if (variable) return variable;
    }
    return undefined;
  }

  variableNames(graphs: TaskPlan[]): string[] {
    const declared = graphs.flatMap((owner) => owner.graph?.variables ?? []).map(({ name }) => name);
    return [...declared, ...SYSTEM_VARIABLES.keys()];
  }

  /** Declares a variable that is set but was not declared, in the nearest reusable worklet or else the workflow. */
  declare(name: string, graphs: TaskPlan[]): VariablePlan {
    const owner = graphs.find(({ graph }) => graph?.worklet !== undefined) ?? this.compiled.plan.root;
    const variable = untypedVariable(name);
    this.index(owner)?.variables.add(variable);
    owner.graph?.variables.push(variable);
    return variable;
  }

  task(path: string, graphs: TaskPlan[]): TaskPlan | undefined {
    const within = (owner: TaskPlan | undefined, name: string): TaskPlan | undefined =>
      owner && this.index(owner)?.tasks.get(name);
    for (const owner of graphs) {
      const task = path.split('.').reduce(within, owner);
      if (task) return task;
    }
    return undefined;
  }

  taskNames(graphs: TaskPlan[]): string[] {
    return graphs.flatMap((owner) => owner.graph?.tasks ?? []).map(({ name }) => name);
  }

  /** Checks a text's placeholders, and gives its parts. */
  text(text: string, syntax: Syntax | undefined, place: Place, node: YamlNode): ReturnType<typeof splitText> {
    const known: KnownNames = {
      variable: (name) =>
        SYSTEM_VARIABLES.has(name.toLowerCase()) || this.variable(name, place.graphs) !== undefined || this.gives(name),
      task: (path) => this.task(path, place.graphs) !== undefined,
      parameter: () => false,
      inHook: place.inHook,
    };
    const parts = splitText(text, known, syntax);
    for (const part of parts) {
      if (typeof part !== 'string') this.resolve(part.reference, place, locate(node, part.source), true);
    }
    for (const name of this.given === 'any' ? [] : strayVariables(parts, syntax)) {
      const at = locate(node, `$$${name}`);
      if (this.compiled.plan.kind === 'task') this.resolve({ kind: 'variable', name }, place, at, true);
      else this.problems.warn(at, `$$${name} is not declared, so it stays as it is.`, this.declarationFix(name, place));
    }
    return parts;
  }

  /** Checks an expression's names and types, and gives its type. */
  formula({ $expression }: Formula, place: Place, node: YamlNode, hasSubject = place.inHook): ValueType {
    const at = (offset: number): Located =>
      node.kind === 'scalar' ? locate(node, String(node.value).slice(offset, offset + 200)) : node;
    const types = new Map<string, ValueType>();
    const keyOf = (reference: Reference): string =>
      `${reference.kind}:${reference.kind === 'task' ? reference.task : ''}:${reference.name}`;
    for (const reference of $expression.references) {
      types.set(keyOf(reference), this.resolve(reference, place, at(reference.offset), hasSubject));
    }
    const { type, problems } = checkExpression($expression, (reference) => types.get(keyOf(reference)) ?? 'untyped');
    for (const { offset, problem, fix } of problems) this.problems.error(at(offset), problem, fix ?? '');
    return problems.length > 0 ? 'untyped' : type;
  }

  private resolve(reference: Reference, place: Place, at: Located, hasSubject: boolean): ValueType {
    const { name } = reference;
    switch (reference.kind) {
      case 'variable':
        return this.resolveVariable(name, place, at);
      case 'task':
        return this.resolveTask(reference.task, name, place, at, hasSubject);
      case 'parameter':
        if (!isServiceVariable(name) && !isSessionParameter(name, true)) {
          this.problems.error(at, `$${name} is not a known name.`, `Write $$${name} for a variable, or $task.${name}.`);
        }
        return 'untyped';
      case 'name': {
        if (/^(WORKFLOW|SESS)STARTTIME$/i.test(name)) return 'datetime';
        const guess = nearest(name, [...Object.keys(STATUS_CODES), 'SYSDATE', 'WORKFLOWSTARTTIME']);
        const fix = guess ? `Did you mean ${guess}?` : `Write $$${name} for a variable, or '${name}' for text.`;
        this.problems.error(at, `"${name}" is not a known name.`, fix);
        return 'untyped';
      }
      default:
        return 'untyped';
    }
  }

  private resolveVariable(path: string, place: Place, at: Located): ValueType {
    const [name = path, field] = path.split('.');
    const system = SYSTEM_VARIABLES.get(name.toLowerCase());
    if (system) return system;
    // A reusable task that runs alone takes any name from --param, and fails if it is not given.
    const isParam = this.gives(name) || (this.compiled.plan.kind === 'task' && this.given !== 'any' && !field);
    const variable = this.variable(name, place.graphs) ?? (isParam ? this.declare(name, []) : undefined);
    if (variable) {
      this.variableReads.push({ target: variable, place, at });
      return field === undefined ? variable.type : 'untyped';
    }
    if (this.given === 'any') return 'untyped';
    if (field !== undefined) {
      this.problems.error(at, `"${name}" is not a task or a variable.`, suggest(name, this.taskNames(place.graphs)));
    } else if (!place.afterOutputs) {
      this.problems.error(at, `Nothing can set "${name}" here.`, this.declarationFix(name, place));
    }
    return 'untyped';
  }

  private resolveTask(
    path: string | undefined,
    name: string,
    place: Place,
    at: Located,
    hasSubject: boolean,
  ): ValueType {
    const predefined = taskVariable(name);
    const task = path === undefined ? undefined : this.task(path, place.graphs);
    if (task) this.taskReads.push({ target: task, place, at });
    if (path === undefined && !hasSubject) {
      this.problems.error(at, `$${name} does not say which task it means.`, `Write $task.${name}.`);
    } else if (path !== undefined && !task && path.toLowerCase() !== START && this.given !== 'any') {
      this.problems.error(at, `There is no task "${path}" here.`, suggest(path, this.taskNames(place.graphs)));
    } else if (task && !predefined && !this.variable(name, place.graphs)) {
      const cause = `"${name}" is not a task variable`;
      const guess = nearest(name, Object.keys(TASK_VARIABLES));
      if (!givesOutputs(task, this.compiled.reader)) {
        this.problems.error(
          at,
          `${cause}, and "${path}" gives no outputs.`,
          task.kind === 'worklet' && !guess
            ? `Name the task within it, as in $${path}.task.${name}, or pass the value out with "returns".`
            : suggest(name, Object.keys(TASK_VARIABLES)),
        );
      } else if (guess && name.length > 4) {
        this.problems.warn(at, `${cause}, so "${path}" must give it as an output.`, `Did you mean "${guess}"?`);
      }
    }
    return predefined ? TASK_VARIABLES[predefined] : 'untyped';
  }

  private declarationFix(name: string, place: Place): string {
    const guess = nearest(name, this.variableNames(place.graphs));
    return guess
      ? `Did you mean "${guess}"?`
      : 'Declare it under "variables", or run this after a task that outputs it.';
  }

  private gives(name: string): boolean {
    return this.given !== 'any' && this.given.has(name.toLowerCase());
  }

  private index({ graph }: TaskPlan): { variables: ByName<VariablePlan>; tasks: ByName<TaskPlan> } | undefined {
    if (graph && !this.indexes.has(graph)) {
      this.indexes.set(graph, { variables: new ByName(graph.variables), tasks: new ByName(graph.tasks) });
    }
    return graph && this.indexes.get(graph);
  }
}
