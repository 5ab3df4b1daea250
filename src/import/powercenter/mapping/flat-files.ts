// How a source, a lookup or a target lays out its file.
import type { Yaml } from '../../draft.ts';
import type { Element } from '../../xml.ts';
import { isYes } from '../repository.ts';
import type { Node, Port } from './graph.ts';
import { bytesOf, recordLayout } from './record-layout.ts';
import { Unsupported } from './stream.ts';
import { typeText } from './types.ts';

const CODE_PAGES: [RegExp, string][] = [
  [/^(UTF-?8|US-ASCII|)$/i, ''],
  [/^Latin([12])$/i, 'iso-8859-$1'],
  [/^ISO-?8859-(\d+)$/i, 'iso-8859-$1'],
  [/^MS(125\d|874|932|936|949|950)$/i, 'windows-$1'],
  [/^(?:IBM|CP)-?(437|85[02]|866)$/i, 'cp$1'],
];

export const layoutOf = (node: Node): Element | undefined =>
  [...node.overrides, node.definition].map((each) => each.first('FLATFILE')).find(Boolean);
export const isFixed = (layout: Element): boolean => !isYes(layout.get('DELIMITED'));

const unescaped = (text: string): string =>
  text.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
const only = <Value>(condition: unknown, value: Value): Value | undefined => (condition ? value : undefined);

function encodingOf(node: Node, layout: Element, reads: boolean): string | undefined {
  const page = layout.get('CODEPAGE');
  const hasRecords = isFixed(layout) && !isYes(layout.get('LINESEQUENTIAL'));
  if (reads && hasRecords && /^IBM(037|500)$/i.test(page)) return page.toLowerCase();
  const known = CODE_PAGES.find(([pattern]) => pattern.test(page));
  if (!known) throw new Unsupported(node, `its file has the code page ${page}.`);
  return page.replace(...known) || undefined;
}

function delimitedOptions(node: Node, layout: Element, reads: boolean): Yaml {
  if (!/^(0|10|13|)$/.test(layout.get('ROWDELIMITER')))
    throw new Unsupported(node, `its rows end in the character ${layout.get('ROWDELIMITER')}.`);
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
  const { length } = recordLayout(node.definition);
  const countsBytes = reads && !isYes(layout.get('LINESEQUENTIAL')) && length > 0;
  return {
    record_length: only(countsBytes, length + Number(layout.get('PADBYTES'))),
    null_character: only(nullCharacter !== ' ', nullCharacter),
    repeat_null: only(nullCharacter !== ' ' && !isYes(layout.get('REPEATABLE')), false),
    trim: only(reads && !isYes(layout.get('STRIPTRAILINGBLANKS')), false),
  };
}

const dateFormat = (written: string): string => written.replace(/^[AF]\s+\d+\s+/, '').toUpperCase();

/** A date field's own format, which replaces the file's. */
export const fieldFormat = ({ type, element }: Port): string | undefined =>
  only(type.kind === 'datetime', dateFormat(element.get('PICTURETEXT')) || undefined);

export function formatOf(node: Node, layout: Element, reads: boolean, more: Yaml = {}): Yaml {
  const hasDates = node.ports.some(({ type }) => type.kind === 'datetime');
  const groups = node.setting('Thousand Separator').replace(/^None$/i, '');
  const options = {
    encoding: encodingOf(node, layout, reads),
    skip_rows: only(reads, Number(layout.get('SKIPROWS')) || undefined),
    decimal: only(node.setting('Decimal Separator') === ',', ','),
    thousands: groups || undefined,
    date_format: only(hasDates, dateFormat(node.setting('Datetime Format')) || 'MM/DD/YYYY HH24:MI:SS'),
    header_prefix: only(!reads && node.setting('Header Options') === 'Output Field Names', '#'),
    line_end: only(!reads && /windows|crlf/i.test(node.setting('Line Endings')), 'crlf'),
    ...(isFixed(layout) ? fixedOptions(node, layout, reads) : delimitedOptions(node, layout, reads)),
    ...more,
  };
  return {
    [isFixed(layout) ? 'fixed_width' : 'delimited']: Object.values(options).some((value) => value !== undefined)
      ? options
      : true,
  };
}

const USAGES: Record<string, string> = { COMP_3: 'packed', 'COMP-3': 'packed', COMP: 'binary', BINARY: 'binary' };

/** A field as a column that is read. `offset` replaces its own. */
export function readColumn(port: Port, layout: Element, offset?: number): unknown {
  const [{ element, type, node }, format] = [port, fieldFormat(port)];
  if (!isFixed(layout)) return format ? { format } : typeText(type);
  const place = {
    offset: offset ?? (element.get('PHYSICALOFFSET') === '' ? undefined : Number(element.get('PHYSICALOFFSET'))),
    width: bytesOf(element),
  };
  const usage = element.get('USAGE');
  if (node.definition.get('DATABASETYPE') !== 'VSAM' || type.kind === 'string')
    return { type: typeText(type), format, ...place };
  if (!/^(DISPLAY|)$/.test(usage) && !USAGES[usage])
    throw new Unsupported(element, `the field has the usage ${usage}.`);
  const flags = element.get('USAGE_FLAGS');
  const hasSignByte = /SEPARATE/.test(flags);
  if (/LEADING/.test(flags) && !hasSignByte)
    throw new Unsupported(element, "the field's sign is over its first digit.");
  const picture = element.get('PICTURETEXT');
  // A picture that shows its point or its sign is the number's text.
  if (/[.+-]/.test(picture)) return { type: typeText(type), ...place };
  return { picture, usage: USAGES[usage], offset: place.offset, width: only(hasSignByte, place.width) };
}
