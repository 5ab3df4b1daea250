// Source Qualifiers, and the Normalizers that read COBOL files.
import type { Yaml } from '../../draft.ts';
import type { Element } from '../../xml.ts';
import { isYes, nameOf } from '../repository.ts';
import { bytesOf, formatOf, layoutOf, readColumn, sourceFile } from './flat-files.ts';
import type { Node, Port } from './graph.ts';
import { addColumn, type Builder, columnOf, emptyStream, type Stream, Unsupported } from './stream.ts';
import { typeText } from './types.ts';

export const statements = (text: string): string | undefined =>
  text.replaceAll('\\;', ';').replace(/\\\$/g, '$') || undefined;

function sourcesOf(node: Node, { graph }: Builder): Node[] {
  const prefix = node.name.replace(/[^.]*$/, '');
  const named = node.instance.all('ASSOCIATED_SOURCE_INSTANCE').map((each) => graph.nodes.get(prefix + nameOf(each)));
  return [...new Set([...node.ports.map(({ source }) => source?.node), ...named])].filter((each) => each !== undefined);
}

const bareTable = (source: Node): string => source.setting('Source Table Name') || nameOf(source.definition);
const tableOf = (source: Node): string => [source.setting('Owner Name'), bareTable(source)].filter(Boolean).join('.');

/** With no join of its own, a qualifier joins its tables by their foreign keys. */
function keyJoins(sources: Node[]): string[] {
  return sources.flatMap((source) =>
    source.ports.flatMap(({ name, element }) => {
      const parent = sources.find(
        (each) => each !== source && nameOf(each.definition) === element.get('REFERENCEDTABLE'),
      );
      return parent ? `${bareTable(source)}.${name} = ${bareTable(parent)}.${element.get('REFERENCEDFIELD')}` : [];
    }),
  );
}

/** The database sorts, as its order of text may not be Millrace's. */
function generatedQuery(node: Node, sources: Node[], read: Port[], sorted: number): string {
  const join = node.setting('User Defined Join');
  const [outer = '', from] = /\{([^{}]*)\}/.exec(join) ?? [];
  const conditions = [
    ...(join ? [join.replace(outer, '').trim()] : keyJoins(sources)),
    node.setting('Source Filter'),
  ].filter(Boolean);
  const fields = read.map(({ source }) => (source ? `${bareTable(source.node)}.${source.name}` : 'NULL'));
  return [
    `SELECT ${isYes(node.setting('Select Distinct')) ? 'DISTINCT ' : ''}${fields.join(', ')}`,
    `FROM ${from?.trim() ?? sources.map(tableOf).join(', ')}`,
    conditions.length > 0 &&
      `WHERE ${conditions.map((each) => (conditions.length > 1 ? `(${each}\n)` : each)).join(' AND ')}`,
    sorted > 0 && `ORDER BY ${fields.slice(0, sorted).join(', ')}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function fromDatabase(node: Node, sources: Node[], first: Node, builder: Builder): Stream {
  const reader = [...node.overrides, ...first.overrides].find((each) => each.get('TYPE') === 'READER')?.get('SUBTYPE');
  if (reader && !/Relational|Teradata/.test(reader)) throw new Unsupported(node, `it reads through ${reader}.`);
  const databaseType = first.definition.get('DATABASETYPE');
  const connection = builder.session.connection(
    [...node.overrides, ...first.overrides],
    first.definition.get('DBDNAME') || '$Source',
    databaseType,
  );
  const read = node.ports.filter(({ isRead }) => isRead);
  const sorted = Number(node.setting('Number Of Sorted Ports'));
  const needsQuery =
    sources.length > 1 || sorted > 0 || node.setting('User Defined Join') || read.some(({ source }) => !source);
  const query =
    statements(node.setting('Sql Query')) ?? (needsQuery ? generatedQuery(node, sources, read, sorted) : undefined);
  const stream = emptyStream('');
  const columns = read.map((port) => {
    const [name, type, from] = [addColumn(stream, port), typeText(port.type), port.source?.name];
    return [name, query || from === name ? type : { from, type }];
  });
  const rows = query
    ? { query }
    : {
        table: tableOf(first),
        where: node.setting('Source Filter') || undefined,
        distinct: isYes(node.setting('Select Distinct')) || undefined,
      };
  const around = { pre_sql: statements(node.setting('Pre SQL')), post_sql: statements(node.setting('Post SQL')) };
  stream.from = builder.step(node, undefined, {
    source: { connection, ...rows, ...around, columns: Object.fromEntries(columns) },
  });
  return stream;
}

/** The nearest field or group, at or above a field, that OCCURS. */
function repeaterOf(field: Element | undefined): Element | undefined {
  return field?.tag !== 'SOURCEFIELD' ? undefined : Number(field.get('OCCURS')) > 1 ? field : repeaterOf(field.parent);
}

/** `repeats` gets the columns of each field that occurs several times. */
function fromFile(
  node: Node,
  source: Node,
  layout: Element,
  builder: Builder,
  repeats = new Map<Port, string[]>(),
): Stream {
  const stream = emptyStream('');
  const columns: Yaml = {};
  const nameField = source.ports.find(({ name }) => /^CurrentlyProcessedFileName$/i.test(name));
  for (const port of source.ports.filter((each) => each !== nameField)) {
    const repeater = repeaterOf(port.element);
    const times = Number(repeater?.get('OCCURS') ?? 1);
    if (repeaterOf(repeater?.parent)) throw new Unsupported(port.element, 'one OCCURS stands within another.');
    const stride = repeater === port.element ? bytesOf(repeater) : repeater ? groupBytes(repeater) : 0;
    const names = Array.from({ length: times }, (_, index) => {
      const name = addColumn(stream, port);
      columns[name] = readColumn(port, layout, index * stride);
      return name;
    });
    if (repeater) repeats.set(port, names);
  }
  const file_name_column = nameField && addColumn(stream, nameField);
  const options = { ...sourceFile(source, builder), file_name_column, ...formatOf(source, layout, true), columns };
  return { ...stream, from: builder.step(node, undefined, { source: options }) };
}

function groupBytes(group: Element): number {
  const members = group.all('SOURCEFIELD').filter((field) => field.get('REDEFINES') === '');
  const sizes = members.map(
    (field) =>
      (field.get('FIELDTYPE') === 'GRPITEM' ? groupBytes(field) : bytesOf(field)) *
      Math.max(1, Number(field.get('OCCURS'))),
  );
  return sizes.reduce((sum, size) => sum + size, 0);
}

export function qualifier(node: Node, builder: Builder): Stream {
  const sources = sourcesOf(node, builder);
  const [first] = sources;
  if (!first) throw new Unsupported(node, 'it has no source.');
  const layout = /^(Flat File|VSAM)$/.test(first.definition.get('DATABASETYPE')) ? layoutOf(first) : undefined;
  if (!layout) return fromDatabase(node, sources, first, builder);
  return builder.arrive(
    node,
    node.ports.filter(({ isRead }) => isRead),
    fromFile(node, first, layout, builder),
  );
}

/** Turns repeated columns into rows. `repeats` gives the columns of each field. */
function normalized(node: Node, stream: Stream, repeats: Map<string, string[]>, builder: Builder): Stream {
  const columns: Yaml = {};
  const generated: Yaml = {};
  let index: string | undefined;
  for (const port of node.having('OUTPUT').filter(({ isRead }) => isRead)) {
    const role = port.element.get('PORTTYPE');
    const members = repeats.get(port.element.get('REF_SOURCE_FIELD') || port.name) ?? [];
    if (role.includes('COLUMN ID')) {
      index ??= addColumn(stream, port);
      stream.columns.set(port, index);
    } else if (role.includes('KEY')) {
      const start = port.element.get('SEQUENCE_GENERATOR_VALUE') || '1';
      const reset = isYes(node.setting('Reset')) || isYes(node.setting('Restart'));
      if (generated.key) throw new Unsupported(node, 'it generates more than one key.');
      generated.key = {
        column: addColumn(stream, port),
        start: start === '1' ? undefined : start,
        reset: reset || undefined,
      };
    } else if (members.length > 1) columns[addColumn(stream, port)] = members;
    else stream.columns.set(port, members[0] ?? port.name);
  }
  const sizes = new Set(Object.values(columns).map((members) => (members as string[]).length));
  if (sizes.size > 1) throw new Unsupported(node, 'its fields occur different numbers of times.');
  if (sizes.size > 0)
    return {
      ...stream,
      from: builder.step(
        node,
        stream.from,
        { normalize: { columns, index, ...generated } },
        stream.from === node.name ? '_rows' : '',
      ),
    };
  if (index) throw new Unsupported(node, 'it counts the rows of a field that is not linked.');
  return generated.key
    ? { ...stream, from: builder.step(node, stream.from, { sequence: generated.key }, '_key') }
    : stream;
}

export function normalizer(node: Node, builder: Builder): Stream {
  const [source] = sourcesOf(node, builder);
  const layout = source?.type === 'Source' ? layoutOf(source) : undefined;
  if (source && layout) {
    const repeats = new Map<Port, string[]>();
    const stream = fromFile(node, source, layout, builder, repeats);
    return normalized(
      node,
      stream,
      new Map(source.ports.map((port) => [port.name, repeats.get(port) ?? [columnOf(stream, port)]])),
      builder,
    );
  }
  const inputs = node.having('INPUT');
  const stream = builder.inputs(node, inputs);
  const members = new Map<string, string[]>();
  for (const port of inputs) {
    const field = port.element.get('REF_SOURCE_FIELD');
    members.set(field, [...(members.get(field) ?? []), columnOf(stream, port)]);
  }
  return normalized(node, stream, members, builder);
}
