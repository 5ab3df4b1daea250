// Which output of the tasks before a reader is in force.
import { Failure } from '../common/failure.ts';
import type { Value } from '../language/value.ts';
import type { Node } from './node.ts';
import type { Output } from './state.ts';

const indexes = new WeakMap<Output[], Map<string, Output>>();

function indexOf(outputs: Output[]): Map<string, Output> {
  const index = indexes.get(outputs) ?? new Map(outputs.map((output) => [output.name.toLowerCase(), output]));
  indexes.set(outputs, index);
  return index;
}

export function ownOutput({ state: { outputs } }: Node, key: string): Value | undefined {
  return outputs && indexOf(outputs).get(key)?.value;
}

export function setOutput(node: Node, name: string, value: Value): void {
  const key = name.toLowerCase();
  const state = node.edit();
  state.outputs ??= [];
  const index = indexOf(state.outputs);
  const output = index.get(key) ?? { name, value };
  if (!index.has(key)) state.outputs.push(output);
  index.set(key, Object.assign(output, { value }));
  node.run.noteOutput(output.name);
}

/** The output `key` as a task that runs after `sources` sees it. */
export function inheritedOutput(graph: Node, sources: Node[], key: string): Value | undefined {
  const [first, ...others] = nearestOf(sources.map((source) => settersAfter(graph, source, key)));
  const value = first && ownOutput(first, key);
  const rival = others.find((other) => ownOutput(other, key)?.text !== value?.text);
  if (!first || !rival) return value;
  throw new Failure(
    `"${first.path}" and "${rival.path}" both set "${key}", to different values.`,
    `Pick one with {pipeline:${first.name}.${key}}, or $${first.name}.${key} in an expression.`,
  );
}

/** The nearest tasks at or before `start` that set `key`. It walks with its own stack, and remembers each answer. */
function settersAfter(graph: Node, start: Node, key: string): Node[] {
  const known = graph.setters.get(key) ?? new Map<Node, Node[]>();
  graph.setters.set(key, known);
  const stack = [start];
  for (let task = stack.at(-1); task; task = stack.at(-1)) {
    if (!known.has(task) && ownOutput(task, key)) known.set(task, [task]);
    const sources = known.has(task) ? [] : task.sources();
    const unknown = sources.filter((source) => !known.has(source));
    for (const source of unknown) stack.push(source);
    if (unknown.length > 0) continue;
    if (!known.has(task)) known.set(task, nearestOf(sources.map((source) => known.get(source) ?? [])));
    stack.pop();
  }
  return known.get(start) ?? [];
}

/** Of the setters that several links bring, those that no other comes after. */
function nearestOf(brought: Node[][]): Node[] {
  if (brought.length === 1) return brought[0] ?? [];
  const setters = new Set(brought.flat());
  if (setters.size < 2) return [...setters];
  const earlier = new Set([...setters].flatMap((setter) => setter.sources()));
  for (const task of earlier) for (const source of task.sources()) earlier.add(source);
  return [...setters].filter((setter) => !earlier.has(setter));
}
