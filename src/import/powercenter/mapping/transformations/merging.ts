import { nameOf } from '../../repository.ts';
import type { Builder } from '../builder.ts';
import { portsIn } from '../formulas.ts';
import { is, isRead, type Node, type Port } from '../graph.ts';
import { addColumn, columnOf, emptyStream, renaming, type Stream, Unsupported } from '../stream.ts';
import { passed } from './expression.ts';

const JOIN_TYPES: Record<string, string> = {
  'Master Outer Join': 'master_outer',
  'Detail Outer Join': 'detail_outer',
  'Full Outer Join': 'full',
};

/** Adds the master's columns to the detail's, and gives the step to join. Only a port whose name is taken is listed. */
function takeMaster(node: Node, ports: Port[], master: Stream, detail: Stream, builder: Builder): string {
  const clashes = (name: string): boolean => detail.taken.has(name.toLowerCase());
  // What the join will call a clashing column that nothing reads.
  const alias = master.from.replace(/.*\./, '').toLowerCase();
  if ([...detail.taken].some((name) => name.startsWith(`${alias}.`))) {
    const select = ports.map((port) => renaming(addColumn(detail, port), columnOf(master, port)));
    return builder.step(node, master.from, { select }, '_master');
  }
  const clashing = ports.filter((port) => clashes(columnOf(master, port)));
  for (const name of master.taken) detail.taken.add(clashes(name) ? `${alias}.${name}` : name);
  for (const port of ports) detail.columns.set(port, columnOf(master, port));
  const renamed = clashing.map((port) => [addColumn(detail, port), columnOf(master, port)]);
  return builder.computing(node, master, Object.fromEntries(renamed), '_master').from;
}

export function joiner(node: Node, builder: Builder): Stream {
  const terms = node
    .setting('Join Condition')
    .split(/\s+AND\s+/i)
    .map((term) => portsIn(term, node));
  if (terms.some((ports) => ports.length !== 2))
    throw new Unsupported(node, 'its condition does not compare pairs of its ports.');
  const isMaster = (port: Port): boolean => is(port, 'MASTER');
  const used = [...new Set([...passed(node), ...terms.flat()])];
  const side = (wanted: boolean): Stream => {
    const isOfSide = (port: Port): boolean => isMaster(port) === wanted;
    return builder.inputs(node, used.filter(isOfSide), node.ports.filter(isOfSide));
  };
  const [stream, master] = [side(false), side(true)];
  const from = [stream.from, takeMaster(node, used.filter(isMaster), master, stream, builder)];
  const on = terms.map((ports) =>
    ports
      .toSorted((a, b) => Number(isMaster(a)) - Number(isMaster(b)))
      .map((port) => columnOf(stream, port))
      .join(' = '),
  );
  const foldsCase =
    node.setting('Case Sensitive String Comparison') === 'NO' &&
    terms.flat().some(({ type }) => type.kind === 'string');
  const join = { on, type: JOIN_TYPES[node.setting('Join Type')], case_sensitive: foldsCase ? false : undefined };
  return { ...stream, from: builder.step(node, from, { join }) };
}

export function union(node: Node, builder: Builder): Map<string, Stream> {
  const stream = emptyStream('');
  const outputs = node.having('OUTPUT').filter(isRead);
  for (const port of outputs) addColumn(stream, port);
  const feeds = new Map(
    node.definition.all('FIELDDEPENDENCY').map((each) => [each.get('INPUTFIELD'), each.get('OUTPUTFIELD')]),
  );
  const groups = node.definition.all('GROUP');
  const from = groups.flatMap((group) => {
    const ports = node.having('INPUT').filter(({ element }) => element.get('GROUP') === nameOf(group));
    if (!ports.some(({ source }) => source)) return [];
    const pairs = outputs.flatMap((output) =>
      ports.filter(({ name }) => feeds.get(name) === output.name).map((input) => [output, input] as const),
    );
    const given = builder.inputs(
      node,
      pairs.map(([, input]) => input),
      ports,
    );
    const select = pairs.map(([output, input]) => renaming(columnOf(stream, output), columnOf(given, input)));
    return builder.step(node, given.from, { select }, `_${nameOf(group).replace(/\W/g, '_')}`);
  });
  stream.from = builder.step(node, from, { union: 'all' });
  return new Map(groups.map((group) => [nameOf(group), stream]));
}
