import { isYes, nameOf } from '../../repository.ts';
import type { Builder } from '../builder.ts';
import { layoutOf } from '../flat-files.ts';
import { isRead, type Node, type Port } from '../graph.ts';
import { recordSource } from '../powerexchange.ts';
import { NOT_RELATIONAL, sqlAround, statements } from '../sql.ts';
import { addColumn, emptyStream, type Stream, Unsupported } from '../stream.ts';
import { typeText } from '../types.ts';
import { fromFile } from './file-source.ts';

export function sourcesOf(node: Node, { graph }: Builder): Node[] {
  const named = node.instance.all('ASSOCIATED_SOURCE_INSTANCE').map((each) => graph.nodes.get(nameOf(each)));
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
  const databaseType = first.definition.get('DATABASETYPE');
  const reader = node.extension('READER') ?? first.extension('READER');
  if (reader ? !/Relational|Teradata/.test(reader) : NOT_RELATIONAL.test(databaseType))
    throw new Unsupported(node, `it reads through ${reader ?? databaseType}.`);
  const connection = builder.session.connection(
    [...node.overrides, ...first.overrides],
    first.definition.get('DBDNAME') || '$Source',
    databaseType,
  );
  const read = node.ports.filter(isRead);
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
  const around = sqlAround(node, connection, builder);
  stream.from = builder.step(node, undefined, {
    source: { connection, ...rows, ...around, columns: Object.fromEntries(columns) },
  });
  return stream;
}

export function qualifier(node: Node, builder: Builder): Stream {
  const sources = sourcesOf(node, builder);
  const [first] = sources;
  if (!first) throw new Unsupported(node, 'it has no source.');
  const isFile =
    /^(Flat File|VSAM)$/.test(first.definition.get('DATABASETYPE')) || first.extension('READER') === 'File Reader';
  const layout = isFile ? layoutOf(first) : undefined;
  const stream = layout ? fromFile(node, first, layout, builder) : recordSource(node, first, builder);
  return stream ? builder.arrive(node, node.ports.filter(isRead), stream) : fromDatabase(node, sources, first, builder);
}
