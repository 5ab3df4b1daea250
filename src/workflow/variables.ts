// Variables' start values, assignments, and what is kept for the next run.
import { Failure } from '../common/failure.ts';
import { bareName } from '../definition/language-fields.ts';
import type { VariablePlan } from '../definition/plan.ts';
import { convertValue, datetimeValue } from '../language/expression/index.ts';
import { ByName } from '../language/lookup.ts';
import { typeDefault, type Value, type ValueType } from '../language/value.ts';
import type { Node } from './node.ts';
import { setOutput } from './outputs.ts';
import { fileValues, givenParam, givenValue } from './parameters.ts';
import type { Run } from './run.ts';
import { Scope } from './scope.ts';
import type { VariableState } from './state.ts';

type Start = Pick<VariableState, 'value' | 'origin' | 'source'>;

export function asType(run: Run, value: Value, { name, type }: { name: string; type: ValueType }): Value {
  if (type === 'untyped' || type === value.type) return value;
  try {
    const converted = convertValue(run.ports.reveal(value), type, run.plan.timeZone);
    return value.secrets ? { ...value, type } : converted;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const problem = value.secrets ? 'Its secret is not set, or is not of that type.' : error.problem;
    throw new Failure(`The variable "${name}" has the type ${type}. ${problem}`, error.fix);
  }
}

function systemVariables({ run, state }: Node): VariableState[] {
  const started = datetimeValue(state.startedAt ?? run.now, 'UTC');
  const values: Record<string, Value> = {
    runid: { type: 'string', text: run.facts.id },
    workflow: { type: 'string', text: run.plan.name },
    runstartdate: started,
    scheduledfor: { type: 'datetime', text: run.facts.scheduledFor ?? started.text },
  };
  return Object.entries(values).map(([name, value]) => ({ name, type: value.type, value, origin: 'system' }));
}

/** Gives a graph's variables their values. On a resume they keep theirs, unless their declaration was corrected. */
export function startVariables(graph: Node, given: () => Map<string, Value>): void {
  const plans = new ByName(graph.plan.graph?.variables);
  const kept = (graph.state.variables ?? (graph.role === 'root' ? systemVariables(graph) : [])).filter(
    ({ name, origin, source }) => {
      const plan = plans.get(name);
      return !plan || (origin !== 'declared' && origin !== 'type') || source === declarationText(plan);
    },
  );
  const started = new ByName(kept);
  const missing = (graph.plan.graph?.variables ?? []).filter(({ name }) => !started.get(name));
  if (graph.state.variables && missing.length === 0) return;
  const passed = given();
  graph.setVariables(kept);

  // Declared values may read one another in any order, so each starts when it is first needed.
  const added: VariableState[] = [];
  const start = (name: string): VariableState | undefined => {
    const plan = started.get(name) ? undefined : plans.get(name);
    if (plan) {
      const { value, origin, source } = startValue(graph, plan, passed, new Scope(graph, 'start', start));
      const stored = value && graph.run.ports.conceal(asType(graph.run, value, plan));
      const variable = { name: plan.name, type: plan.type, value: stored, origin, source };
      started.add(variable);
      added.push(variable);
    }
    return started.get(name);
  };
  for (const { name } of missing) start(name);
  const fields = [...passed].filter(([name]) => name.includes('.') && !started.get(name));
  graph.setVariables([
    ...kept,
    ...added,
    ...fields.map(([name, value]): VariableState => ({ name, type: 'untyped', value, origin: 'with' })),
  ]);
}

export function startRootVariables(root: Node): void {
  const { passed = [], instance } = root.run.facts;
  if (instance) root.edit().instance = instance;
  startVariables(root, () => new Map(passed.map(([name, value]) => [name.toLowerCase(), value])));
}

function declarationText({ expression, value }: VariablePlan): string | undefined {
  return expression?.text ?? value?.text ?? undefined;
}

function startValue(graph: Node, plan: VariablePlan, passed: Map<string, Value>, scope: Scope): Start {
  const { facts, root } = graph.run;
  const key = plan.name.toLowerCase();
  const param = graph === root ? givenParam(facts, `$$${key}`) : undefined;
  if (param !== undefined) return { value: givenValue(param, graph, false), origin: 'param' };

  // What a worklet is passed yields only to a heading that names a worklet.
  const line = fileValues(graph)?.get(`$$${key}`);
  if (passed.has(key) && (graph.role === 'round' || !line || line.depth < 1))
    return { value: passed.get(key), origin: 'with' };
  if (line)
    return { value: givenValue(line.value, graph, true), origin: 'file', source: `${line.heading}, line ${line.line}` };

  const saved = plan.persistent ? { ...root.state.saved, ...root.state.toSave }[savedKey(graph, plan)] : undefined;
  if (saved?.type) return { value: saved, origin: 'saved' };
  if (plan.environmentValue) return { value: scope.fill(plan.environmentValue), origin: 'environment' };

  const source = declarationText(plan);
  try {
    if (plan.expression) return { value: scope.evaluate(plan.expression), origin: 'declared', source };
    if (plan.value) return { value: scope.fill(plan.value), origin: 'declared', source };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new Failure(`The variable "${plan.name}" got no value. ${error.problem}`, error.fix);
  }
  if (plan.required) {
    const fix =
      graph === root ? `Give it with --param ${plan.name}=…, or in a parameter file.` : 'Pass it under "with".';
    throw new Failure(`The variable "${plan.name}" is required, and has no value.`, fix);
  }
  const text = typeDefault(plan.type);
  return { value: text === undefined ? undefined : { type: plan.type, text }, origin: 'type' };
}

/** Instances of a reusable worklet share its persistent variables. */
function savedKey({ plan, path }: Node, { name }: VariablePlan): string {
  const owner = plan.graph?.worklet ?? path;
  return (owner ? `${owner}.${name}` : name).toLowerCase();
}

export function keepPersistent(graph: Node): void {
  const changed = (graph.plan.graph?.variables ?? []).flatMap((plan) => {
    const { value, origin } = (plan.persistent && graph.variable(plan.name)) || {};
    // Writing back what was only read would undo what another run has saved since.
    return value && origin !== 'saved' ? [[savedKey(graph, plan), value] as const] : [];
  });
  const { root } = graph.run;
  if (changed.length > 0) root.edit().toSave = { ...root.state.toSave, ...Object.fromEntries(changed) };
}

/** Sets variables in order, each seeing those before it, and all of them or none. */
export function assign(task: Node, values: [name: string, compute: () => Value][]): void {
  if (values.length === 0) return;
  const scope = new Scope(task);
  const changes = values.map(([written, compute]) => {
    const { owner, variable, value } = assignment(scope, written, compute);
    setOutput(task, variable.name, value);
    return { owner, variable, value };
  });
  for (const { owner, variable, value } of changes) {
    owner.edit();
    Object.assign(variable, { value, origin: 'assigned', source: task.path });
    // To the tasks after a worklet, what was assigned within it is the worklet's output.
    for (let above = task.parent; above && above !== owner; above = above.parent)
      setOutput(above, variable.name, value);
    task.log(`${variable.name} = ${value.text ?? 'NULL'}`);
  }
}

/** What an assignment would do. It changes nothing. */
export function assignment(scope: Scope, written: string, compute: () => Value) {
  const [name, { run }] = [bareName(written), scope.node];
  const { owner, variable } = scope.declaration(name) ?? {};
  if (!owner || !variable)
    throw new Failure(`The variable "${name}" is not declared.`, 'Declare it under "variables".');
  return { owner, variable, value: run.ports.conceal(asType(run, compute(), variable)) };
}
