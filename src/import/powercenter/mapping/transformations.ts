// How each kind of transformation becomes steps.
import type { Yaml } from '../../draft.ts';
import { isYes, nameOf, tidy } from '../repository.ts';
import { expressionOf, is, type Node, type Port } from './graph.ts';
import { connectedLookup } from './lookups.ts';
import { normalizer, qualifier } from './sources.ts';
import {
  addColumn,
  type Builder,
  type Conversion,
  columnOf,
  copyOf,
  emptyStream,
  portsIn,
  type Stream,
  Unsupported,
} from './stream.ts';
import { typeText } from './types.ts';

const LARGEST = '9223372036854775807';
const JOIN_TYPES: Record<string, string> = {
  'Master Outer Join': 'master_outer',
  'Detail Outer Join': 'detail_outer',
  'Full Outer Join': 'full',
};

const isVariable = (port: Port): boolean => is(port, 'LOCAL VARIABLE');
const isBlank = (text: string): boolean => text.replace(/(--|\/\/).*/g, '').trim() === '';
const roleOf = ({ element }: Port): string => element.get('EXPRESSIONTYPE');
const passed = (node: Node): Port[] => node.having('INPUT').filter(({ isRead }) => isRead);
const renaming = (name: string, from: string): unknown => (name === from ? name : { [name]: from });

/** Its variables, and those of its outputs that something reads, as PowerCenter evaluates no others. */
function computedOf(node: Node): Port[] {
  return node.ports.filter(
    (port) => isVariable(port) || (port.isRead && !is(port, 'INPUT') && roleOf(port) !== 'RANKINDEX'),
  );
}

const readBy = (node: Node, texts: string[]): Port[] =>
  texts.flatMap((text) => portsIn(text, node)).filter((port) => is(port, 'INPUT'));
const usedBy = (node: Node): Port[] => [...passed(node), ...readBy(node, computedOf(node).map(expressionOf))];

function computedColumns(node: Node, stream: Stream, builder: Builder, ports = computedOf(node)): Yaml {
  for (const port of ports) addColumn(stream, port);
  const entries = ports.map((port) => {
    const formula = builder.expression(isBlank(expressionOf(port)) ? 'NULL' : expressionOf(port), node, stream);
    const fallback = tidy(port.element.get('DEFAULTVALUE')).replace(/^ERROR\(.*/is, '') || undefined;
    const value = isVariable(port) ? { variable: formula } : { value: formula, on_error: fallback };
    return [columnOf(stream, port), { ...value, type: typeText(port.type) }];
  });
  return Object.fromEntries(entries);
}

function compute(node: Node, stream: Stream, builder: Builder, suffix = ''): Stream {
  const columns = computedColumns(node, stream, builder);
  return Object.keys(columns).length === 0
    ? stream
    : { ...stream, from: builder.step(node, stream.from, { expression: columns }, suffix) };
}

/** For the kinds that test each row with one expression, and pass their ports on. */
function testing(
  settingName: string,
  body: (formula: string, node: Node, builder: Builder) => Yaml | undefined,
): Conversion {
  return {
    active(node, builder) {
      const text = node.setting(settingName);
      const stream = builder.inputs(node, [...passed(node), ...readBy(node, [text])]);
      const step = body(builder.expression(text, node, stream), node, builder);
      return step ? { ...stream, from: builder.step(node, stream.from, step) } : stream;
    },
  };
}

function router(node: Node, builder: Builder): Map<string, Stream> {
  const groups = node.definition.all('GROUP').filter((group) => group.get('TYPE') !== 'INPUT');
  const conditions = groups
    .filter((group) => group.get('TYPE') === 'OUTPUT')
    .map((group) => [nameOf(group), tidy(group.get('EXPRESSION')) || 'TRUE'] as const);
  const outputs = node.having('OUTPUT').filter(({ isRead }) => isRead);
  const inputOf = (port: Port): Port => node.port(port.element.get('REF_FIELD')) ?? port;
  const stream = builder.inputs(node, [
    ...outputs.map(inputOf),
    ...readBy(
      node,
      conditions.map(([, text]) => text),
    ),
  ]);
  for (const port of outputs) stream.columns.set(port, columnOf(stream, inputOf(port)));
  const label = (name: string): string => name.replace(/\W/g, '_').replace(/^default$/, 'default_');
  const step = builder.step(node, stream.from, {
    route: Object.fromEntries(conditions.map(([name, text]) => [label(name), builder.expression(text, node, stream)])),
  });
  return new Map(
    groups.map((group) => [
      nameOf(group),
      { ...stream, from: `${step}.${group.get('TYPE') === 'OUTPUT' ? label(nameOf(group)) : 'default'}` },
    ]),
  );
}

function aggregator(node: Node, builder: Builder): Stream {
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

function sorter(node: Node, builder: Builder): Stream {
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

function joiner(node: Node, builder: Builder): Stream {
  const terms = node
    .setting('Join Condition')
    .split(/\s+AND\s+/i)
    .map((term) => portsIn(term, node));
  if (terms.some((ports) => ports.length !== 2))
    throw new Unsupported(node, 'its condition does not compare pairs of its ports.');
  if (
    node.setting('Case Sensitive String Comparison') === 'NO' &&
    terms.flat().some(({ type }) => type.kind === 'string')
  ) {
    throw new Unsupported(node, 'it compares text without regard to letter case.');
  }
  const isMaster = (port: Port): boolean => is(port, 'MASTER');
  const used = [...new Set([...passed(node), ...terms.flat()])];
  const side = (wanted: boolean): Stream => {
    const isOfSide = (port: Port): boolean => isMaster(port) === wanted;
    return builder.inputs(node, used.filter(isOfSide), node.ports.filter(isOfSide));
  };
  const [stream, master] = [side(false), side(true)];
  const kept = used.filter(isMaster).map((port) => renaming(addColumn(stream, port), columnOf(master, port)));
  const from = [stream.from, builder.step(node, master.from, { select: kept }, '_master')];
  const on = terms.map((ports) =>
    ports
      .toSorted((a, b) => Number(isMaster(a)) - Number(isMaster(b)))
      .map((port) => columnOf(stream, port))
      .join(' = '),
  );
  return { ...stream, from: builder.step(node, from, { join: { on, type: JOIN_TYPES[node.setting('Join Type')] } }) };
}

function rank(node: Node, builder: Builder): Stream {
  const withRole = (role: string): Port[] => node.ports.filter((port) => roleOf(port) === role);
  const stream = compute(
    node,
    builder.inputs(node, [...withRole('GROUPBY'), ...withRole('RANKPORT'), ...usedBy(node)]),
    builder,
    '_ports',
  );
  const [of] = withRole('RANKPORT').map((port) => columnOf(stream, port));
  const [index] = withRole('RANKINDEX').map((port) => addColumn(stream, port));
  const by = withRole('GROUPBY').map((port) => columnOf(stream, port));
  const options = {
    [node.setting('Top/Bottom').toLowerCase() || 'top']: node.setting('Number of Ranks'),
    of,
    by,
    index: index === 'RANKINDEX' ? undefined : index,
  };
  return { ...stream, from: builder.step(node, stream.from, { rank: options }) };
}

function union(node: Node, builder: Builder): Map<string, Stream> {
  const stream = emptyStream('');
  const outputs = node.having('OUTPUT').filter(({ isRead }) => isRead);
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

/** Each consumer gets numbers of its own, from one counter. */
function sequence(node: Node, upstream: Stream, builder: Builder): Stream {
  const stream = copyOf(upstream);
  const [next, current] = [node.port('NEXTVAL'), node.port('CURRVAL')];
  if (!next) throw new Unsupported(node, 'it has no NEXTVAL.');
  const unless = (usual: string, name: string): string | undefined =>
    node.setting(name) === usual ? undefined : node.setting(name) || undefined;
  const consumers = [...builder.graph.nodes.values()].filter(({ ports }) =>
    ports.some(({ source }) => source?.node === node),
  );
  const isShared = isYes(node.definition.get('REUSABLE'));
  const options = {
    column: addColumn(stream, next),
    start: unless('1', 'Current Value'),
    increment: unless('1', 'Increment By'),
    end: unless(LARGEST, 'End Value'),
    cycle: isYes(node.setting('Cycle')) ? node.setting('Start Value') : undefined,
    reset: isYes(node.setting('Reset')) || undefined,
    name: isShared
      ? nameOf(node.definition)
      : consumers.length > 1
        ? `${node.instance.parent?.get('NAME')}.${node.name}`
        : undefined,
  };
  if (options.reset && consumers.length > 1)
    throw new Unsupported(node, 'it is reset for each run, and feeds several branches.');
  stream.from = builder.step(node, stream.from, { sequence: options });
  if (!current?.isRead) return stream;
  const after = { [addColumn(stream, current)]: `${options.column} + ${options.increment ?? 1}` };
  return { ...stream, from: builder.step(node, stream.from, { expression: after }, '_current') };
}

/** Its input ports are the procedure's arguments, and the columns of its result are its output ports. */
function storedProcedure(node: Node, upstream: Stream, builder: Builder): Stream {
  if (node.ports.some((port) => port.isRead && !is(port, 'INPUT'))) {
    throw new Unsupported(node, 'how a procedure gives its outputs depends on the database. Write a sql step.');
  }
  const inputs = node.having('INPUT');
  const stream = builder.arrive(node, inputs, upstream);
  const connection = builder.session.connection(
    node.overrides,
    node.setting('Connection Information') || '$Target',
    '',
  );
  const query = `CALL ${node.setting('Stored Procedure Name')}(${inputs.map((port) => `?${columnOf(stream, port)}?`).join(', ')})`;
  return { ...stream, from: builder.step(node, stream.from, { sql: { connection, query } }) };
}

const expression: Conversion = {
  passive: (node, stream, builder) => compute(node, builder.arrive(node, usedBy(node), stream), builder),
};
const mappletEnd: Conversion = {
  passive: (node, stream, builder) =>
    builder.arrive(
      node,
      node.ports.filter(({ isRead }) => isRead),
      stream,
    ),
};

export const conversions: Record<string, Conversion> = {
  'Source Qualifier': { active: qualifier },
  Normalizer: { active: normalizer },
  Expression: expression,
  Input: mappletEnd,
  Output: mappletEnd,
  Lookup: { passive: connectedLookup },
  Sequence: { passive: sequence },
  Stored: { passive: storedProcedure },
  Router: { active: router },
  Aggregator: { active: aggregator },
  Sorter: { active: sorter },
  Joiner: { active: joiner },
  Rank: { active: rank },
  Union: { active: union },
  Filter: testing('Filter Condition', (formula) => (formula ? { filter: formula } : undefined)),
  'Update Strategy': testing('Update Strategy Expression', (value, node, { session }) => {
    if (!/^(Data driven|)$/i.test(session.setting('Treat source rows as'))) return undefined;
    return {
      update_strategy: isYes(node.setting('Forward Rejected Rows')) ? value : { value, forward_rejected: false },
    };
  }),
  'Transaction Control': testing('Transaction Control Condition', (formula, node, { remarks }) => {
    if (/rollback/i.test(formula))
      throw new Unsupported(node, 'it rolls back some rows. A session commits all or none.');
    remarks.notes.add(`${node.name} committed along the way. A session commits once, at its end.`);
    return undefined;
  }),
};
