// PowerExchange's sequential files. An export has each field's type and offset, and the rest is in a data map.
import type { Yaml } from '../../draft.ts';
import { isYes, nameOf, setting } from '../repository.ts';
import { pathOf } from '../surroundings.ts';
import type { Builder } from './builder.ts';
import { groupOf, type Node, type Port } from './graph.ts';
import { addColumn, columnOf, emptyStream, type Stream, Unsupported } from './stream.ts';
import { typeText } from './types.ts';

const NUMBER = /^(U?)(ZONED|PACKED)$/;

export const isRecordFile = ({ definition }: Node): boolean => definition.get('DATABASETYPE').startsWith('PWX_SEQ');

const storedAs = ({ element }: Port): string => setting('base_fld_tpe', element) || element.get('DATATYPE');
const nines = (count: number): string => (count > 2 ? `9(${count})` : '9'.repeat(count));

/** Each field's options. One that follows the last needs no offset. */
function fieldsOf(node: Node): Yaml[] {
  let next = 0;
  return node.ports.map((port) => {
    const { precision, scale } = port.type;
    const [, unsigned, usage] = NUMBER.exec(storedAs(port)) ?? [];
    if (!usage && storedAs(port) !== 'CHAR')
      throw new Unsupported(node, `its field ${port.name} is ${storedAs(port)}.`);
    const written = Number(setting('base_fld_offset', port.element) || next);
    const offset = written === next ? undefined : written;
    next = written + (usage === 'PACKED' ? Math.floor(precision / 2) + 1 : precision);
    if (!usage) return { type: typeText(port.type), offset };
    const picture = `${unsigned ? '' : 'S'}${nines(precision - scale)}${scale > 0 ? `V${nines(scale)}` : ''}`;
    return { picture, usage: usage === 'PACKED' ? 'packed' : undefined, offset };
  });
}

const shortest = (field: Yaml): unknown =>
  field.type && field.offset === undefined && field.from === undefined ? field.type : field;

/** `user` is the node to which the session gives the file. */
function fileOf(node: Node, user: Node, { site, remarks }: Builder): Yaml {
  const records = new Set(node.ports.map(({ element }) => setting('base_rec', element)));
  if (records.size > 1 || new Set(node.ports.map(groupOf)).size > 1)
    throw new Unsupported(node, 'its file has several kinds of record.');
  const sql = ['Filter Overrides', 'Sql Query Override', 'Insert SQL override', 'Pre SQL', 'Post SQL'];
  const used = sql.find((name) => user.setting(name));
  if (used) throw new Unsupported(user, `it has a PowerExchange ${used}.`);
  const mapped = node.definition.all('METADATAEXTENSION').find((each) => nameOf(each) === 'File Name');
  const name = user.setting('File Name Override') || mapped?.get('VALUE');
  if (!name) throw new Unsupported(node, 'only its data map names its file.');
  const isBinary = node.ports.some((port) => storedAs(port).endsWith('PACKED'));
  const isSigned = node.ports.some((port) => storedAs(port) === 'ZONED');
  remarks.notes.add(
    `No export holds the data map of ${node.name}. Its file is taken to be local, in ISO 8859-1, with ` +
      `${isBinary ? 'no line ends' : 'a line for each record'}${isSigned ? ' and a sign over the last digit ({A-I, }J-R)' : ''}. ` +
      'Compare it with one of PowerExchange.',
  );
  return {
    [isYes(user.setting('Filelist File')) ? 'file_list' : 'file']: pathOf(site, remarks, name),
    fixed_width: { encoding: 'iso-8859-1', line_end: isBinary ? 'none' : undefined },
  };
}

export function recordSource(qualifier: Node, source: Node, builder: Builder): Stream | undefined {
  if (!isRecordFile(source)) return undefined;
  const [stream, fields] = [emptyStream(''), fieldsOf(source)];
  const columns = source.ports.map((port, at) => [addColumn(stream, port), shortest(fields[at] as Yaml)]);
  const options = { ...fileOf(source, qualifier, builder), columns: Object.fromEntries(columns) };
  return { ...stream, from: builder.step(qualifier, undefined, { source: options }) };
}

/** A record has no NULL, so a field with no link is blank, or zero if it is a number. */
export function recordTarget(node: Node, builder: Builder): [Stream, Yaml] {
  const fields = fieldsOf(node);
  const linked = node.ports.filter(({ source }) => source);
  const stream = builder.inputs(node, linked);
  const fillers = node.ports
    .filter(({ source }) => !source)
    .map((port) => [addColumn(stream, port), port.type.kind === 'string' ? "''" : 0]);
  const columns = node.ports.map((port, at) => {
    const from = columnOf(stream, port);
    return [port.name, shortest({ from: from === port.name ? undefined : from, ...fields[at] })];
  });
  const mode = /^MOD/i.test(node.setting('Disp')) ? 'append' : undefined;
  return [
    builder.computing(node, stream, Object.fromEntries(fillers), '_unlinked'),
    { ...fileOf(node, node, builder), mode, columns: Object.fromEntries(columns) },
  ];
}
