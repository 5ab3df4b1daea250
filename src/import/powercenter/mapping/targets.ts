import type { Yaml } from '../../draft.ts';
import { isYes, nameOf } from '../repository.ts';
import { pathOf } from '../surroundings.ts';
import type { Builder } from './builder.ts';
import { targetFile } from './file-places.ts';
import { fieldFormat, formatOf, isFixed, layoutOf } from './flat-files.ts';
import { type Node, type Port, upstreamOf } from './graph.ts';
import { isRecordFile, recordTarget } from './powerexchange.ts';
import { NOT_RELATIONAL, sqlAround, statements } from './sql.ts';
import { columnOf, type Stream, Unsupported } from './stream.ts';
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
  const columns = columnsOf(written, stream, (port) => {
    const { type } = port;
    return {
      type: typeText(type.kind === 'double' ? { ...type, kind: 'decimal' } : type),
      format: fieldFormat(port),
      width: isFixed(layout) && !/string|decimal|double/.test(type.kind) ? type.precision : undefined,
    };
  });
  const { place, lines } = targetFile(node, builder);
  const folder = node.setting('Output file directory') || '$PMTargetFileDir';
  const named = naming && {
    file: pathOf(builder.site, builder.remarks, folder, '*'),
    file_per: columnOf(stream, naming),
  };
  if (named && String(place.file).startsWith('$PMTempDir'))
    throw new Unsupported(node, 'it writes a file for each name, and runs a command on each.');
  return [stream, { ...place, ...named, ...formatOf(node, layout, false, lines), columns }];
}

const isMarked = (target: Node): boolean => upstreamOf(target).some(({ type }) => type === 'Update Strategy');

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
  const writer = node.extension('WRITER');
  if (writer ? !/Relational|Teradata/.test(writer) : NOT_RELATIONAL.test(databaseType))
    throw new Unsupported(node, `it writes through ${writer ?? databaseType}.`);
  const linked = node.ports.filter(({ source }) => source);
  const stream = builder.inputs(node, linked);
  const connection = builder.session.connection(node.overrides, '$Target', databaseType);
  const options = {
    connection,
    table: [node.setting('Table Name Prefix'), node.setting('Target Table Name') || nameOf(node.definition)]
      .filter(Boolean)
      .join('.'),
    ...writing(node, builder),
    ...sqlAround(node, connection, builder),
    columns: columnsOf(linked, stream, ({ type }) => ({ type: typeText(type) })),
  };
  return [stream, options];
}

/** Gives the target's options. */
export function addTarget(node: Node, builder: Builder): Yaml {
  const writesFile = node.extension('WRITER') === 'File Writer' || node.definition.get('DATABASETYPE') === 'Flat File';
  const [stream, target] = (writesFile ? fileTarget : isRecordFile(node) ? recordTarget : tableTarget)(node, builder);
  builder.step(node, stream.from, { target });
  return target;
}
