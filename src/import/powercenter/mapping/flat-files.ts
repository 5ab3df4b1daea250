// How a source, a lookup or a target lays out its file.
import { plainName, type Yaml } from '../../draft.ts';
import type { Element } from '../../xml.ts';
import { isYes } from '../repository.ts';
import { pathOf } from '../surroundings.ts';
import type { Node, Port } from './graph.ts';
import { type Builder, Unsupported } from './stream.ts';
import { typeText } from './types.ts';

const ENCODINGS: [RegExp, string | undefined][] = [
  [/^(UTF-?8|US-ASCII|)$/i, undefined],
  [/^(Latin1|ISO-?8859-1)$/i, 'iso-8859-1'],
  [/^MS125\d$/i, 'windows-125'],
];

export const layoutOf = (node: Node): Element | undefined =>
  [...node.overrides, node.definition].map((each) => each.first('FLATFILE')).find(Boolean);
export const isFixed = (layout: Element): boolean => !isYes(layout.get('DELIMITED'));

const unescaped = (text: string): string =>
  text.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
const only = <Value>(condition: unknown, value: Value): Value | undefined => (condition ? value : undefined);

function encodingOf(node: Node, layout: Element): string | undefined {
  const page = layout.get('CODEPAGE');
  const known = ENCODINGS.find(([pattern]) => pattern.test(page));
  if (!known) throw new Unsupported(node, `its file has the code page ${page}.`);
  return known[1] === 'windows-125' ? `windows-${page.slice(2)}` : known[1];
}

function delimitedOptions(layout: Element, reads: boolean): Yaml {
  const written = unescaped(layout.get('DELIMITERS'));
  const delimiters = isYes(layout.get('MULTIDELIMITERSASAND'))
    ? [written]
    : [...written].slice(0, reads ? undefined : 1);
  const quote = layout.get('QUOTE_CHARACTER').toLowerCase() || 'none';
  return {
    delimiter: delimiters.length > 1 ? delimiters : only(delimiters[0] !== ',', delimiters[0]),
    quote: only(quote !== 'double', quote),
    quote_text: only(!reads && quote !== 'none', true),
    multiline: only(reads && quote !== 'none', false),
    merge_delimiters: only(reads && isYes(layout.get('CONSECDELIMITERSASONE')), true),
    escape: only(reads, unescaped(layout.get('ESCAPE_CHARACTER')) || undefined),
    keep_escape: only(reads && isYes(layout.get('KEEPESCAPECHAR')), true),
  };
}

function fixedOptions(node: Node, layout: Element, reads: boolean): Yaml {
  const nullCharacter = unescaped(layout.get('NULL_CHARACTER')) || ' ';
  const ends = node.definition.all('SOURCEFIELD').map((field) => Number(field.get('PHYSICALOFFSET')) + bytesOf(field));
  const countsBytes = reads && !isYes(layout.get('LINESEQUENTIAL')) && ends.length > 0;
  return {
    record_length: only(countsBytes, Math.max(...ends) + Number(layout.get('PADBYTES'))),
    null_character: only(nullCharacter !== ' ', nullCharacter),
    repeat_null: only(nullCharacter !== ' ' && !isYes(layout.get('REPEATABLE')), false),
    trim: only(reads && !isYes(layout.get('STRIPTRAILINGBLANKS')), false),
  };
}

export const bytesOf = (field: Element): number => Number(field.get('PHYSICALLENGTH') || field.get('PRECISION'));

export function formatOf(node: Node, layout: Element, reads: boolean): Yaml {
  const hasDates = node.ports.some(({ type }) => type.kind === 'datetime');
  const groups = node.setting('Thousand Separator').replace(/^None$/i, '');
  const options = {
    encoding: encodingOf(node, layout),
    skip_rows: only(reads, Number(layout.get('SKIPROWS')) || undefined),
    decimal: only(node.setting('Decimal Separator') === ',', ','),
    thousands: groups || undefined,
    date_format: only(
      hasDates,
      node
        .setting('Datetime Format')
        .replace(/^[AF]\s+\d+\s+/, '')
        .toUpperCase() || 'MM/DD/YYYY HH24:MI:SS',
    ),
    header_prefix: only(!reads && node.setting('Header Options') === 'Output Field Names', '#'),
    line_end: only(!reads && /windows|crlf/i.test(node.setting('Line Endings')), 'crlf'),
    ...(isFixed(layout) ? fixedOptions(node, layout, reads) : delimitedOptions(layout, reads)),
  };
  return {
    [isFixed(layout) ? 'fixed_width' : 'delimited']: Object.values(options).some((value) => value !== undefined)
      ? options
      : true,
  };
}

const USAGES: Record<string, string> = { COMP_3: 'packed', 'COMP-3': 'packed', COMP: 'binary' };

/** A field as a column that is read. `shift` moves it to a later occurrence. */
export function readColumn({ element, type, node }: Port, layout: Element, shift = 0): unknown {
  if (!isFixed(layout)) return typeText(type);
  const place = {
    offset: element.get('PHYSICALOFFSET') === '' ? undefined : Number(element.get('PHYSICALOFFSET')) + shift,
    width: bytesOf(element),
  };
  const usage = element.get('USAGE');
  if (node.definition.get('DATABASETYPE') !== 'VSAM' || type.kind === 'string')
    return { type: typeText(type), ...place };
  if (!/^(DISPLAY|)$/.test(usage) && !USAGES[usage])
    throw new Unsupported(element, `the field has the usage ${usage}.`);
  if (/LEADING|SEPARATE|INCLUDED/.test(element.get('USAGE_FLAGS')))
    throw new Unsupported(element, "the field's sign is not in its last digit.");
  return { picture: element.get('PICTURETEXT'), usage: USAGES[usage], offset: place.offset };
}

const scratchFile = ({ session }: Builder, node: Node): string =>
  `$PMTempDir/${plainName(`${session.name}_${node.name}`)}_{pipeline:runid}`;

/** A command that prints the data, or the files' names, runs before the session and leaves them in a file. */
export function sourceFile(node: Node, builder: Builder, label = 'Source'): Yaml {
  const { site, remarks, session } = builder;
  const folder = pathOf(
    site,
    remarks,
    node.setting(`${label} file directory`) || (label === 'Source' ? '$PMSourceFileDir' : '$PMLookupFileDir'),
  );
  if (node.setting('Input Type') !== 'Command') {
    const path = pathOf(site, remarks, folder, node.setting(`${label} filename`) || node.name);
    return { [node.setting(`${label} filetype`) === 'Indirect' ? 'file_list' : 'file']: path };
  }
  const [command, file] = [site.draft.moved(node.setting('Command'), remarks), scratchFile(builder, node)];
  const isList = node.setting('Command Type').includes('List');
  const placing = `while read -r name; do case $name in /*) echo "$name";; *) echo "${folder}/$name";; esac; done < ${file}.names > ${file}`;
  session.hooks.before.push({
    command: [
      'mkdir -p $PMTempDir',
      ...(isList ? [`(${command}) > ${file}.names`, placing] : [`(${command}) > ${file}`]),
    ],
  });
  session.hooks.success.push({ command: `rm -f ${file} ${file}.names` });
  return { [isList ? 'file_list' : 'file']: file };
}

export function targetFile(node: Node, builder: Builder): string {
  const { site, remarks, session } = builder;
  const command = ['Header Command', 'Footer Command'].find((name) => node.setting(name));
  if (command) throw new Unsupported(node, `it has a ${command}. Use header_text or footer_text.`);
  if (node.setting('Output Type') !== 'Command') {
    return pathOf(
      site,
      remarks,
      node.setting('Output file directory') || '$PMTargetFileDir',
      node.setting('Output filename') || `${node.name.toLowerCase()}.out`,
    );
  }
  const file = scratchFile(builder, node);
  session.hooks.success.push({
    command: [`(${site.draft.moved(node.setting('Command'), remarks)}) < ${file}`, `rm -f ${file}`],
  });
  return file;
}
