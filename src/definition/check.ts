// Checks what only the whole workflow can tell: names, types and connections.
import { Failure } from '../common/failure.ts';
import { nearest, suggest } from '../common/nearest.ts';
import { mayHoldPlaceholders } from '../language/placeholders.ts';
import { renderShell } from '../language/shell.ts';
import type { Insert, Syntax } from '../language/template.ts';
import { Assignments } from './check-assignments.ts';
import { checkDeclarations } from './check-declarations.ts';
import { warnOfRaces } from './check-order.ts';
import type { Compiled } from './compile.ts';
import type { Capability, TaskChecker } from './component.ts';
import { connectionFault, connectorFor, schemeOf } from './connections.ts';
import { bareName } from './language-fields.ts';
import { type Given, Names } from './names.ts';
import { mapTexts, someText } from './options.ts';
import { type Place, walkPlaces } from './place.ts';
import type { Formula, TaskPlan } from './plan.ts';
import type { Problems } from './problems.ts';
import { child, descend, entriesOf, locate, type YamlNode } from './yaml-node.ts';

/** Declares the variables that are set without a declaration. `thorough` adds the warnings that take time to find. */
export function check(compiled: Compiled, given: Given, thorough: boolean, problems: Problems): void {
  new WorkflowChecker(compiled, given, problems).run(thorough);
}

class WorkflowChecker {
  private readonly names: Names;
  private readonly assignments: Assignments;
  /** Reads are checked last, once every assignment has declared its variable. */
  private readonly reads: (() => void)[] = [];
  private readonly raised: Set<string>;
  private readonly replaced = new Map<string, TaskPlan>();

  constructor(
    private readonly compiled: Compiled,
    private readonly given: Given,
    private readonly problems: Problems,
  ) {
    this.raised = new Set(compiled.plan.root.raises);
    this.names = new Names(compiled, given, problems);
    this.assignments = new Assignments(compiled, this.names, problems);
  }

  run(thorough: boolean): void {
    const { plan, reader } = this.compiled;
    walkPlaces(plan.root, reader, {
      task: (task, place, inside) => this.task(task, place, inside),
      links: (task, placeAfter) => {
        for (const link of task.after) {
          const node = reader.links.get(link)?.condition;
          if (node && typeof link.when !== 'string') this.condition(link.when, placeAfter(link.from), node, true);
        }
      },
    });
    this.serving();
    for (const read of this.reads) read();
    if (thorough) warnOfRaces(this.compiled, this.names, this.assignments.writes, this.problems);
  }

  private serving(): void {
    const { plan, reader, project } = this.compiled;
    const node = reader.tasks.get(plan.root)?.node;
    if (!node || !project.catalog.isWhole) return;
    const place: Place = { task: plan.root, moment: 'end', graphs: [plan.root], afterOutputs: false, inHook: false };
    if (plan.notify?.email) this.connection(plan.notify.email.connection, 'mail', place, descend(node, ['notify']));
    const file = plan.triggers?.file;
    if (file) this.reads.push(() => this.text(file, undefined, place, descend(node, ['triggers', 'file'])));
    for (const { name } of plan.triggers?.workflow ?? []) {
      if (project.catalog.find(['workflow'], name, this.problems)) continue;
      const at = descend(node, ['triggers', 'workflow']);
      this.problems.error(at, `There is no workflow "${name}".`, project.catalog.suggest(['workflow'], name));
    }
  }

  private task(task: TaskPlan, place: Place, inside: Place): void {
    const { plan, reader } = this.compiled;
    const { node, body } = reader.tasks.get(task) ?? {};
    if (task.graph)
      this.reads.push(() =>
        checkDeclarations(task, { ...place, graphs: inside.graphs }, reader, this.names, this.problems),
      );
    const guess = task.pool && !Object.hasOwn(plan.pools, task.pool) && nearest(task.pool, Object.keys(plan.pools));
    if (guess && node) {
      this.problems.warn(
        descend(node, ['pool']),
        `The pool "${task.pool}" is not declared.`,
        `Did you mean "${guess}"?`,
      );
    }
    if (!body) return;

    body.spec.check?.(task.options, this.checkerFor(task, body.node, place, inside));
    if (someText(task.options, mayHoldPlaceholders)) this.texts(task.options, place, body.node);
    const { catalog } = this.compiled.project;
    const called = body.spec.calls?.(task.options);
    if (
      called &&
      !mayHoldPlaceholders(called) &&
      catalog.isWhole &&
      !catalog.find(['workflow'], called, this.problems)
    ) {
      this.problems.error(
        descend(body.node, ['name']),
        `There is no workflow "${called}".`,
        catalog.suggest(['workflow'], called),
      );
    }
    const event = body.spec.event?.(task.options);
    const canRise = event?.external || this.given === 'any' || this.raised.has(event?.name.toLowerCase() ?? '');
    if (event && !canRise) {
      const raised = nearest(event.name, plan.root.raises);
      const fix = raised
        ? `Did you mean "${raised}"?`
        : 'Add a "raise" task, or "external: true" to wait for one from outside.';
      this.problems.error(descend(body.node, ['event']), `No task raises the event "${event.name}".`, fix);
    }
  }

  private texts(options: unknown, place: Place, body: YamlNode): void {
    mapTexts(options, (text, syntax, path) => {
      if (mayHoldPlaceholders(text)) this.reads.push(() => this.text(text, syntax, place, descend(body, path)));
    });
  }

  private checkerFor(task: TaskPlan, body: YamlNode, place: Place, inside: Place): TaskChecker {
    const { problems } = this;
    return {
      error: (path, cause, fix) => problems.error(descend(body, path), cause, fix),
      warn: (path, cause, fix) => problems.warn(descend(body, path), cause, fix),
      connection: (path, name, needs) => this.connection(name, needs, place, descend(body, path)),
      formula: (path, formula) => this.reads.push(() => this.names.formula(formula, place, descend(body, path))),
      condition: (path, formula) => this.condition(formula, place, descend(body, path), place.inHook),
      flow: (path, name) => {
        const { catalog } = this.compiled.project;
        if (!catalog.isWhole || mayHoldPlaceholders(name) || catalog.find(['flow'], name, problems)) return;
        problems.error(descend(body, path), `There is no flow "${name}".`, catalog.suggest(['flow'], name));
      },
      replaces: (path, what) => {
        const other = this.replaced.get(what);
        this.replaced.set(what, other ?? task);
        if (!other || other === task || mayHoldPlaceholders(what)) return;
        problems.warn(descend(body, path), `"${other.name}" also replaces ${what}.`, 'Give one of them another table.');
      },
      assignments: (path, formulas, direction) => {
        const holder = descend(body, path);
        const reads = direction === 'out of' ? inside : place;
        const sets: Place = direction ? { ...place, moment: 'end' } : place;
        for (const [name, formula] of Object.entries(formulas)) {
          const { key = holder, node = holder } = entriesOf(holder).get(name) ?? {};
          const use = { target: bareName(name), place: sets, at: key };
          const variable = direction === 'into' ? this.assignments.passed(use, task) : this.assignments.assigned(use);
          this.reads.push(() => {
            const type = direction === 'from elsewhere' ? 'untyped' : this.names.formula(formula, reads, node);
            if (variable) this.assignments.checkFits(variable, type, formula, direction === 'into', node);
          });
        }
      },
      task: (path, name) => {
        if (this.given === 'any' || this.names.task(name, place.graphs)) return;
        const fix = suggest(name, this.names.taskNames(place.graphs));
        problems.error(descend(body, path), `There is no task "${name}" here.`, fix);
      },
    };
  }

  private condition(formula: Formula, place: Place, node: YamlNode, hasSubject: boolean): void {
    this.reads.push(() => {
      const type = this.names.formula(formula, place, node, hasSubject);
      if (type !== 'string' && type !== 'datetime' && type !== 'binary') return;
      this.problems.error(
        node,
        `A condition must be true or false, and this gives a ${type}.`,
        'Compare it with something.',
      );
    });
  }

  private text(text: string, syntax: Syntax | undefined, place: Place, node: YamlNode): void {
    const parts = this.names.text(text, syntax, place, node);
    if (syntax !== 'shell') return;
    const standIns = parts.map((part): string | Insert => {
      if (typeof part === 'string') return part;
      const variable =
        part.reference.kind === 'variable' ? this.names.variable(part.reference.name, place.graphs) : undefined;
      return { source: part.source, value: { type: variable?.type ?? 'untyped', text: '' } };
    });
    try {
      renderShell({ $syntax: 'shell', parts: standIns });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.problems.error(locate(node, error.problem.split(' ')[0] ?? ''), error.problem, error.fix ?? '');
    }
  }

  private connection(name: string, needs: Capability, place: Place, node: YamlNode): void {
    const { connections, project } = this.compiled;
    const { connectors } = project.components;
    const declared = connections.get(name);
    const isOpen = !declared && (mayHoldPlaceholders(name) || (this.given === 'any' && !schemeOf(name)));
    const fault =
      isOpen && !connectorFor(name, connectors) ? undefined : connectionFault(name, needs, connections, connectors);
    if (fault) this.problems.error(node, ...fault);
    else if (declared) {
      const url = child(declared.node, 'url') ?? declared.node;
      // Which of a run's variables and outputs it may read depends on the task that uses it.
      mapTexts([declared.url, declared.options], (text) =>
        this.reads.push(() => this.text(text, undefined, place, url)),
      );
    }
  }
}
