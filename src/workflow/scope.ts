// What each name means at one place in a run.
import { Failure } from '../common/failure.ts';
import { nearest } from '../common/nearest.ts';
import { type Formula, START, SYSTEM_VARIABLES } from '../definition/plan.ts';
import { datetimeValue, isTrue, type Reference } from '../language/expression/index.ts';
import { taskVariable } from '../language/lookup.ts';
import { type KnownNames, splitText } from '../language/placeholders.ts';
import type { Insert, Syntax, Template } from '../language/template.ts';
import { isSpliced, type Value } from '../language/value.ts';
import { evaluateConcealed } from './evaluate.ts';
import type { Node } from './node.ts';
import { inheritedOutput, ownOutput } from './outputs.ts';
import { fileValues, givenValue, isParameterSet, readParameter, tasksAbove } from './parameters.ts';
import { hasEnded, type TaskState, type VariableState } from './state.ts';
import { readTaskVariable } from './task-variables.ts';
import { asType } from './variables.ts';

/** In a task, on a link out of it, or at the start or the end of its own graph. */
type Position = 'in' | 'after' | 'start' | 'end';

interface Level {
  node: Node;
  /** Whether its variables and tasks can be seen: not by its own body and hooks, the workflow's aside. */
  isOpen: boolean;
}

export class Scope {
  private readonly levels: Level[] = [];

  /** `starting` finds the variables of a graph that is still giving them their values. */
  constructor(
    readonly node: Node,
    private readonly position: Position = 'in',
    private readonly starting?: (name: string) => VariableState | undefined,
  ) {
    let isOpen = position === 'start' || position === 'end';
    for (let level: Node | undefined = node; level; level = level.parent) {
      this.levels.push({ node: level, isOpen: isOpen || level.role === 'root' });
      isOpen = level.role !== 'hook';
    }
  }

  declaration(name: string): { owner: Node; variable: VariableState } | undefined {
    for (const { node, isOpen } of this.levels) {
      const variable = isOpen ? this.variableOf(node, name) : undefined;
      if (variable) return { owner: node, variable };
    }
    return undefined;
  }

  /** A reference's value, with secrets as their references. */
  read(reference: Reference, asText = false): Value {
    const { node } = this;
    const { name } = reference;
    switch (reference.kind) {
      case 'variable':
        return this.variable(name) ?? this.unresolved(name);
      case 'task':
        return this.taskValue(reference.task, name, asText);
      case 'parameter':
        return readParameter(node, name);
      case 'secret':
        return { type: 'untyped', text: `{secret:${name}}`, secrets: [name] };
      case 'env':
        return this.environment(name);
      case 'name': {
        const since = /^workflow/i.test(name) ? node.run.root : node;
        return datetimeValue(since.state.startedAt ?? node.run.now, node.run.plan.timeZone);
      }
    }
  }

  /** Every variable and output that can be read here without ambiguity. */
  visible(): Map<string, Value> {
    const { run } = this.node;
    const declared = this.levels.flatMap(({ node, isOpen }) => (isOpen && node.state.variables) || []);
    const outputs = [...run.outputNames.values()].flatMap((spellings) => [...spellings]);
    const values = new Map<string, Value>();
    for (const name of new Set([...declared.map((each) => each.name), ...outputs])) {
      try {
        const value = this.variable(name);
        if (value) values.set(name, value);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
    }
    return values;
  }

  /** Splits text at its placeholders and reads each. */
  template(text: string, syntax: Syntax): Template {
    const known: KnownNames = {
      variable: (name) => this.declaration(name) !== undefined || this.variable(name) !== undefined,
      task: (path) => this.task(path) !== undefined,
      parameter: (name) => isParameterSet(this.node, name),
      inHook: this.subject() !== undefined,
    };
    const parts = splitText(text, known, syntax).map((part): string | Insert =>
      typeof part === 'string' ? part : { source: part.source, value: this.read(part.reference, true) },
    );
    return { $syntax: syntax, parts };
  }

  /** A written value with its placeholders filled in. */
  fill(written: Value): Value {
    const { parts } = this.template(written.text ?? '', 'text');
    const values = parts.flatMap((part) => (typeof part === 'string' ? [] : part.value));
    if (values.length === 0) return written;
    const secrets = values.flatMap((value) => value.secrets ?? []);
    const text = parts.map((part) => (typeof part === 'string' ? part : (part.value.text ?? ''))).join('');
    return { type: 'untyped', text, ...(secrets.length > 0 && { secrets }) };
  }

  holds(condition: Formula): boolean {
    return isTrue(this.node.run.ports.reveal(this.evaluate(condition)));
  }

  /** `variable` replaces the variables of this place. */
  evaluate(formula: Formula, variable?: (name: string) => Value): Value {
    const read = (reference: Reference): Value =>
      variable && reference.kind === 'variable' ? variable(reference.name) : this.read(reference);
    return evaluateConcealed(formula, read, this.node.run);
  }

  private variableOf(graph: Node, name: string): VariableState | undefined {
    return graph === this.node && this.starting ? this.starting(name) : graph.variable(name);
  }

  private variable(name: string): Value | undefined {
    const { run } = this.node;
    const key = name.toLowerCase();
    const { owner, variable } = this.declaration(name) ?? {};
    const output = run.outputNames.has(key) && !SYSTEM_VARIABLES.has(key) ? this.output(key, owner) : undefined;
    if (!owner || !variable) return output;
    if (output && isSpliced(variable.type)) {
      throw new Failure(
        `A task's output cannot set "${name}", which is spliced as ${variable.type}.`,
        'Rename the output, or declare the variable as a string or an identifier.',
      );
    }
    if (output) return asType(run, output, variable);
    const line = ['param', 'assigned', 'system'].includes(variable.origin)
      ? undefined
      : fileValues(this.node)?.get(`$$${key}`);
    const isNarrower = line !== undefined && line.depth > tasksAbove(owner).length;
    return isNarrower ? asType(run, givenValue(line.value, this.node, true), variable) : variable.value;
  }

  /** The nearest output. Those from outside the graph that declares the name are hidden by it. */
  private output(key: string, owner: Node | undefined): Value | undefined {
    for (const { node } of this.levels) {
      const isFirst = node === this.node;
      const isAtEnd = isFirst
        ? this.position === 'end'
        : node.role === 'root' && node.state.phase !== 'before' && node.state.phase !== 'body';
      const found =
        (isAtEnd ? this.lastOutput(node, key) : undefined) ??
        ownOutput(node, key) ??
        (isFirst && this.position === 'after' ? undefined : hookOutput(node, key));
      if (found || node === owner) return found;
      const inherited = node.role === 'task' && node.parent && inheritedOutput(node.parent, node.sources(), key);
      if (inherited) return inherited;
    }
    return undefined;
  }

  /** Once a graph has ended, an assigned variable has one value whichever branches set it. */
  private lastOutput(graph: Node, key: string): Value | undefined {
    const variable = graph.variable(key);
    if (variable?.origin === 'assigned') return variable.value;
    return inheritedOutput(
      graph,
      graph.children.filter(({ state }) => hasEnded(state)),
      key,
    );
  }

  private unresolved(name: string): never {
    const guess = nearest(name, this.visible().keys());
    const earlier = `Give it with --param ${name}=…, or run this after the task that outputs it.`;
    throw new Failure(`The variable "${name}" has no value.`, guess ? `Did you mean "${guess}"? ${earlier}` : earlier);
  }

  private environment(name: string): Value {
    for (const { node } of this.levels) {
      const output = hookOutput(node, name.toLowerCase());
      if (output) return output;
    }
    const text = this.node.run.ports.environment(name);
    if (text !== undefined) return { type: 'untyped', text };
    throw new Failure(
      `{env:${name}} has no value.`,
      `Set ${name} in the environment, or as an output of a "before" hook.`,
    );
  }

  task(path: string): Node | undefined {
    for (const { node, isOpen } of this.levels) {
      const task = path
        .split('.')
        .reduce((graph: Node | undefined, name) => graph?.child(name), isOpen ? node : undefined);
      if (task) return task;
    }
    return undefined;
  }

  /** What a bare `$Status` speaks of: a link's source, or a hook's owner. */
  subject(): Node | undefined {
    return this.position === 'after' ? this.node : this.levels.find(({ node }) => node.role === 'hook')?.node.parent;
  }

  private taskValue(path: string | undefined, name: string, asText: boolean): Value {
    const task = path === undefined ? this.subject() : this.task(path);
    const predefined = taskVariable(name);
    if (predefined && (task || path === undefined || path.toLowerCase() === START)) {
      return readTaskVariable(task?.state ?? this.startState(), predefined, this.node, asText);
    }
    const output = task && ownOutput(task, name.toLowerCase());
    if (output) return output;
    const fix =
      task?.state.status === 'SUCCEEDED'
        ? 'Check the names of its outputs.'
        : `It is ${task?.state.status ?? 'unknown'}.`;
    throw new Failure(`The task "${path}" has given no output "${name}".`, fix);
  }

  private startState(): TaskState {
    const { startedAt } = (this.position === 'start' ? this.node : this.node.graph).state;
    return { path: START, kind: '', status: 'SUCCEEDED', attempts: [], startedAt, endedAt: startedAt };
  }
}

function hookOutput(owner: Node, key: string): Value | undefined {
  if (owner.hooks.size === 0) return undefined;
  const given = [...owner.hooks.values()].filter(({ state }) => state.status === 'SUCCEEDED');
  return given.map((hook) => ownOutput(hook, key)).findLast((value) => value !== undefined);
}
