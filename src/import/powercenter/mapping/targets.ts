import type { Yaml } from '../../draft.ts';
import { isYes, nameOf } from '../repository.ts';
import { pathOf } from '../surroundings.ts';
import { formatOf, isFixed, layoutOf, targetFile } from './flat-files.ts';
import type { Node, Port } from './graph.ts';
import { statements } from './sources.ts';
import { type Builder, columnOf, type Stream, Unsupported } from './stream.ts';
import { typeText } from './types.ts';

function columnsOf(ports: Port[], stream: Stream, optionsOf: (port: Port) => Yaml & { type: string }): Yaml {
  const entries = ports.map((port) => {
    const from = columnOf(stream, port);
    const options = { from: from === port.name ? undefined : from, ...optionsOf(port) };
    return [port.name, Object.values(options).filter((each) => each !== undefined).length > 1 ? options : options.type];
  });
  return Object.fromEntries(entries);
}

function fileTarget(node: Node, builder: Builder): [Stream, Yaml] {
  const layout = layoutOf(node);
  if (!layout) throw new Unsupported(node, 'it does not say how its file is laid out.');
  const naming = node.ports.find(
    ({ name, element }) =>
      name === 'FileName' && (isYes(element.get('ISFILENAMEFIELD')) || element.get('ISFILENAMEFIELD') === ''),
  );
  const written = node.ports.filter((port) => port !== naming);
  const stream = builder.inputs(node, node.ports);
  // Doubles too are written at their field's scale.
  const columns = columnsOf(written, stream, ({ type }) => ({
    type: typeText(type.kind === 'double' ? { ...type, kind: 'decimal' } : type),
    width: isFixed(layout) && !/string|decimal|double/.test(type.kind) ? type.precision : undefined,
  }));
  const folder = node.setting('Output file directory') || '$PMTargetFileDir';
  const place = naming
    ? { file: pathOf(builder.site, builder.remarks, folder, '*'), file_per: columnOf(stream, naming) }
    : { file: targetFile(node, builder) };
  return [
    stream,
    {
      ...place,
      mode: isYes(node.setting('Append if Exists')) ? 'append' : undefined,
      ...formatOf(node, layout, false),
      columns,
    },
  ];
}

function isMarked({ ports, type }: Node, seen = new Set<Node>()): boolean {
  return (
    type === 'Update Strategy' ||
    ports.some(({ source }) => source && !seen.has(source.node) && isMarked(source.node, seen.add(source.node)))
  );
}

function writing(node: Node, { session }: Builder): Yaml {
  const flag = (name: string, usual: boolean): boolean => (node.setting(name) ? isYes(node.setting(name)) : usual);
  const updateAs = flag('Update else Insert', false)
    ? 'upsert'
    : flag('Update as Insert', false)
      ? 'insert'
      : flag('Update as Update', true)
        ? 'update'
        : undefined;
  const allowed = { insert: flag('Insert', true), update: updateAs !== undefined, delete: flag('Delete', true) };
  const treated = session.setting('Treat source rows as').toLowerCase() || 'data driven';
  const operation =
    treated === 'data driven' ? (isMarked(node) ? undefined : 'insert') : (treated as keyof typeof allowed);
  const truncates = flag('Truncate target table option', false);
  if (operation && !allowed[operation])
    throw new Unsupported(node, `every row is one to ${operation}, which it does not allow.`);
  const mode = operation === 'update' ? updateAs : operation;
  if (mode === 'insert') return { mode: truncates ? 'truncate' : undefined };
  const permitted = Object.entries(allowed).flatMap(([name, isAllowed]) => (isAllowed ? name : []));
  if (truncates && mode) throw new Unsupported(node, `it is emptied, and then rows are to ${mode}.`);
  return {
    mode: truncates ? 'truncate' : mode,
    key: node.ports
      .filter(({ element, source }) => source && element.get('KEYTYPE').includes('PRIMARY'))
      .map(({ name }) => name),
    update_as: !mode && updateAs !== 'update' ? updateAs : undefined,
    allow: !mode && permitted.length < 3 ? permitted : undefined,
    update_sql: statements(node.setting('Update Override')),
  };
}

function tableTarget(node: Node, builder: Builder): [Stream, Yaml] {
  const databaseType = node.definition.get('DATABASETYPE');
  const writer = node.overrides.find((each) => each.get('TYPE') === 'WRITER')?.get('SUBTYPE');
  if (writer ? !/Relational|Teradata/.test(writer) : /^PWX|XML|Web|MQ|SAP/i.test(databaseType))
    throw new Unsupported(node, `it writes through ${writer ?? databaseType}.`);
  const linked = node.ports.filter(({ source }) => source);
  const stream = builder.inputs(node, linked);
  const options = {
    connection: builder.session.connection(node.overrides, '$Target', databaseType),
    table: [node.setting('Table Name Prefix'), node.setting('Target Table Name') || nameOf(node.definition)]
      .filter(Boolean)
      .join('.'),
    ...writing(node, builder),
    pre_sql: statements(node.setting('Pre SQL')),
    post_sql: statements(node.setting('Post SQL')),
    columns: columnsOf(linked, stream, ({ type }) => ({ type: typeText(type) })),
  };
  return [stream, options];
}

export function addTarget(node: Node, builder: Builder): void {
  const writesFile =
    node.overrides.some((each) => each.get('SUBTYPE') === 'File Writer') ||
    node.definition.get('DATABASETYPE') === 'Flat File';
  const [stream, target] = (writesFile ? fileTarget : tableTarget)(node, builder);
  builder.step(node, stream.from, { target });
}
