import { isYes, numberOrText } from '../../repository.ts';
import type { Builder } from '../builder.ts';
import { expressionOf, is, type Node, type Port } from '../graph.ts';
import { addColumn, columnOf, type Stream, Unsupported } from '../stream.ts';
import { compute, computedColumns, computedOf, passed, readBy, roleOf, usedBy } from './expression.ts';

export function aggregator(node: Node, builder: Builder): Stream {
  const keys = node.ports.filter((port) => roleOf(port) === 'GROUPBY');
  const [givenKeys, ownKeys] = [keys.filter((port) => is(port, 'INPUT')), keys.filter((port) => !is(port, 'INPUT'))];
  const stream = builder.inputs(node, [...givenKeys, ...readBy(node, ownKeys.map(expressionOf)), ...usedBy(node)]);
  if (ownKeys.length > 0) {
    const expression = computedColumns(node, stream, builder, ownKeys);
    stream.from = builder.step(node, stream.from, { expression }, '_keys');
  }
  const totals = computedOf(node).filter((port) => !ownKeys.includes(port));
  const by = [...new Set(keys.map((port) => columnOf(stream, port)))];
  const last = passed(node)
    .map((port) => columnOf(stream, port))
    .filter((name) => !by.includes(name));
  const columns = {
    ...Object.fromEntries(last.map((name) => [name, name])),
    ...computedColumns(node, stream, builder, totals),
  };
  const from = builder.step(node, stream.from, { aggregate: { by, columns } });
  return { ...stream, from, taken: new Set([...by, ...Object.keys(columns)].map((name) => name.toLowerCase())) };
}

export function sorter(node: Node, builder: Builder): Stream {
  const distinct = isYes(node.setting('Distinct'));
  const keys = node.ports.filter(({ element }) => distinct || isYes(element.get('ISSORTKEY')));
  const stream = builder.inputs(node, [...keys, ...passed(node)]);
  const own = [...new Set(keys.map((port) => columnOf(stream, port)))];
  const by = keys.map(
    (port) => columnOf(stream, port) + (port.element.get('SORTDIRECTION') === 'DESCENDING' ? ' desc' : ''),
  );
  const foldsCase = !isYes(node.setting('Case Sensitive')) && keys.some(({ type }) => type.kind === 'string');
  const more = {
    distinct: distinct || undefined,
    case_sensitive: foldsCase ? false : undefined,
    nulls: isYes(node.setting('Null Treated Low')) ? 'low' : undefined,
  };
  const from = distinct ? builder.step(node, stream.from, { select: own }, '_ports') : stream.from;
  return {
    ...stream,
    from: builder.step(node, from, {
      sort: Object.values(more).some((each) => each !== undefined) ? { by, ...more } : by,
    }),
  };
}

export function rank(node: Node, builder: Builder): Stream {
  const withRole = (role: string): Port[] => node.ports.filter((port) => roleOf(port) === role);
  const stream = compute(
    node,
    builder.inputs(node, [...withRole('GROUPBY'), ...withRole('RANKPORT'), ...usedBy(node)]),
    builder,
    '_ports',
  );
  const [of] = withRole('RANKPORT').map((port) => columnOf(stream, port));
  if (node.setting('Case Sensitive String Comparison') === 'NO' && withRole('RANKPORT')[0]?.type.kind === 'string')
    throw new Unsupported(node, 'it ranks text without regard to letter case. Rank by UPPER() of it.');
  const [index] = withRole('RANKINDEX').map((port) => addColumn(stream, port));
  const by = withRole('GROUPBY').map((port) => columnOf(stream, port));
  const options = {
    [node.setting('Top/Bottom').toLowerCase() || 'top']: numberOrText(node.setting('Number of Ranks')),
    of,
    by,
    index: index === 'RANKINDEX' ? undefined : index,
  };
  return { ...stream, from: builder.step(node, stream.from, { rank: options }) };
}
