// A mapplet is a mapping of its own. A passive one passes its caller's columns on, beside those that it adds.
import { freshName, type Yaml } from '../../../draft.ts';
import { descriptionOf } from '../../repository.ts';
import { Builder, type Project } from '../builder.ts';
import { declarationsOf } from '../declarations.ts';
import { type Graph, groupOf, isRead, type Node, type Port, upstreamOf, withParts } from '../graph.ts';
import { addColumn, columnOf, emptyStream, renaming, type Stream } from '../stream.ts';

/** Input or Output transformations that share one step. */
interface End {
  nodes: Node[];
  stream: Stream;
}

const PASSIVE = /^(Input|Output|Mapplet|Expression|Lookup|Sequence|Stored)$/;

const ofType = ({ nodes }: Graph, type: string): Node[] => [...nodes.values()].filter((node) => node.type === type);
const portsOf = (nodes: Node[]): Port[] => nodes.flatMap(({ ports }) => ports);

export const isPassive = (graph: Graph): boolean =>
  ofType(graph, 'Input').length > 0 && withParts(graph.nodes.values()).every(({ type }) => PASSIVE.test(type));

/** Inputs that meet other than in a Joiner or a Union must come from the same rows. */
function inputGroups(graph: Graph): Node[][] {
  const inputs = ofType(graph, 'Input');
  const keepsApart = (node: Node): boolean => upstreamOf(node).some(({ type }) => /^(Joiner|Union)$/.test(type));
  const meet = [...graph.nodes.values()].some(
    (node) => !keepsApart(node) && upstreamOf(node).filter((each) => inputs.includes(each)).length > 1,
  );
  return isPassive(graph) || meet ? [inputs] : inputs.map((node) => [node]);
}

export function convertMapplet(graph: Graph, project: Project): { name: string; inputs: End[]; outputs: End[] } {
  const [builder, passes] = [new Builder(graph, project), isPassive(graph)];
  const inputs = inputGroups(graph).map((nodes) => {
    const stream = emptyStream('');
    const names = portsOf(nodes)
      .filter(isRead)
      .map((port) => addColumn(stream, port));
    const body =
      passes || names.length === 0
        ? { description: `It reads ${names.join(', ') || 'no column'}.`, input: null }
        : { input: names };
    stream.from = builder.step(nodes[0] as Node, undefined, body);
    for (const node of nodes) builder.outputs.set(node, stream);
    return { nodes, stream };
  });
  const ends = ofType(graph, 'Output');
  const outputs = (passes && ends.length > 0 ? [ends] : ends.map((node) => [node])).map((nodes) => {
    const [node, ports] = [nodes[0] as Node, portsOf(nodes)];
    const given = builder.inputs(node, ports, ports);
    const stream = passes ? given : emptyStream('');
    const output = passes ? null : ports.map((port) => renaming(addColumn(stream, port), columnOf(given, port)));
    return { nodes, stream: { ...stream, from: builder.step(node, given.from, { output }) } };
  });
  const name = project.saveMapplet(graph.holder, {
    description: descriptionOf(graph.holder),
    lenient_numbers: true,
    ...declarationsOf(builder),
    steps: builder.steps,
  });
  return { name, inputs, outputs };
}

/** The instance's ports that stand for those of an end, each with the column that the mapplet has for it. */
function facing(instance: Node, { nodes, stream }: End): [Port, string][] {
  return instance.ports.flatMap((port): [Port, string][] => {
    const own = nodes.find(({ name }) => name === groupOf(port))?.port(port.element.get('REF_FIELD'));
    return own && stream.columns.has(own) ? [[port, columnOf(stream, own)]] : [];
  });
}

/** The columns to set, so that the mapplet finds its inputs under its own names. */
function argumentsOf(wanted: [Port, string][], stream: Stream): Record<string, string> {
  const pairs = wanted.map(([port, name]) => [name, columnOf(stream, port)] as const);
  return Object.fromEntries(pairs.filter(([name, given]) => name.toLowerCase() !== given.toLowerCase()));
}

export function activeMapplet(node: Node, builder: Builder): Map<string, Stream> {
  const { name, inputs, outputs } = convertMapplet(node.inner as Graph, builder.project);
  const from = inputs.map((input) => {
    const wanted = facing(node, input);
    const group = node.ports.filter((port) => input.nodes.some((end) => end.name === groupOf(port)));
    const stream = builder.inputs(
      node,
      wanted.map(([port]) => port),
      group,
    );
    return builder.computing(node, stream, argumentsOf(wanted, stream), '_inputs').from;
  });
  const step = builder.step(node, from.length === 1 ? from[0] : from, { mapplet: name });
  return new Map(
    outputs.map((output) => {
      const { from, taken } = output.stream;
      const rows = emptyStream(outputs.length > 1 ? `${step}.${from}` : step);
      return [output.nodes[0]?.name ?? '', { ...rows, taken, columns: new Map(facing(node, output)) }];
    }),
  );
}

export function passiveMapplet(node: Node, upstream: Stream, builder: Builder): Stream {
  const { name, inputs, outputs } = convertMapplet(node.inner as Graph, builder.project);
  const wanted = inputs.flatMap((input) => facing(node, input));
  const stream = builder.arrive(
    node,
    wanted.map(([port]) => port),
    upstream,
  );
  const set: Yaml = argumentsOf(wanted, stream);
  const untouched = wanted.filter(([, column]) => !Object.hasOwn(set, column)).map(([, each]) => each.toLowerCase());
  const written = new Set(outputs.flatMap((output) => [...output.stream.taken]));
  for (const column of written) stream.taken.add(column);
  // A column of the caller's that the mapplet would replace moves to another name first.
  const moved = new Map<string, string>();
  for (const [port, column] of stream.columns) {
    if (!written.has(column.toLowerCase()) || untouched.includes(column.toLowerCase())) continue;
    if (!isRead(port) || port.node === node) continue;
    const fresh = moved.get(column) ?? freshName(column, stream.taken);
    moved.set(column, fresh);
    set[fresh] = column;
    stream.columns.set(port, fresh);
  }
  for (const [port, column] of outputs.flatMap((output) => facing(node, output))) stream.columns.set(port, column);
  const { from } = builder.computing(node, stream, set, '_inputs');
  return { ...stream, from: builder.step(node, from, { mapplet: name }) };
}
