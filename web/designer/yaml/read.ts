// Reads a text as the engine does, and notes where each part of it stands.
import { type CST, isAlias, isMap, isScalar, isSeq, type ParsedNode, parseDocument } from 'yaml';
import { plainValue } from '../../../src/definition/read-yaml.ts';
import { type Data, entriesOf, itemsOf, type Path } from './data.ts';

export const MERGE = '<<';
const MOST_VALUES = 1_000_000;

/** A value as it is written. */
export interface Written {
  data: Data;
  start: number;
  /** Before any comment or line break that follows it. */
  end: number;
  anchor?: string;
  /** A map's entries or a list's items. An alias has none of its own. */
  members?: Member[];
  inBrackets?: boolean;
}

export interface Member {
  key: string | number;
  /** Of its key, or its dash. */
  start: number;
  keyEnd: number;
  /** After its colon or its dash. */
  mark: number;
  /** In brackets, the comma before it. */
  comma?: number;
  value: Written;
}

export interface Reading {
  root: Written;
  /** It has an alias whose anchor is gone. */
  hasLooseAlias: boolean;
}

const offsetOf = (tokens: CST.SourceToken[] | undefined, type: string): number | undefined =>
  tokens?.find((token) => token.type === type)?.offset;

class Reader {
  hasLooseAlias = false;
  repeatsKey = false;
  values = 0;
  private readonly anchors = new Map<string, { data: Data; size: number }>();

  constructor(private readonly text: string) {}

  /** `mark` is where a value that is left out would stand. */
  value(node: ParsedNode | null, mark: number): Written {
    const before = this.values++;
    if (!node) return { data: null, start: mark, end: mark };
    const [start, rangeEnd] = node.range;
    const end = start + this.text.slice(start, rangeEnd).replace(/(?<![ \t\n])[ \t\n]+$/, '').length;
    if (isAlias(node)) {
      const anchored = this.anchors.get(node.source);
      this.hasLooseAlias ||= !anchored;
      this.values += anchored?.size ?? 0;
      return { data: anchored ? anchored.data : `\0${node.source}`, start, end };
    }
    let written: Written;
    if (isScalar(node)) {
      const data = node.type === 'PLAIN' && !node.tag ? plainValue(node.source) : node.source;
      written = start === end && !node.anchor ? { data, start: mark, end: mark } : { data, start, end };
    } else {
      const members = this.members(node);
      const data = isSeq(node) ? members.map(({ value }) => value.data) : merged(members);
      this.repeatsKey ||= new Set(members.map(({ key }) => key)).size < members.length;
      const inBrackets = node.flow === true;
      written = { data, start, end: inBrackets ? end : (members.at(-1)?.value.end ?? end), members, inBrackets };
    }
    if (node.anchor) this.anchors.set(node.anchor, { data: written.data, size: this.values - before });
    return { ...written, anchor: node.anchor };
  }

  private members(node: ParsedNode): Member[] {
    if (isMap(node)) {
      return node.items.map(({ key, value, srcToken }) => {
        const { data, start, end: keyEnd } = this.value(key, key.range[0]);
        const colon = offsetOf(srcToken?.sep, 'map-value-ind');
        const mark = colon === undefined ? keyEnd : colon + 1;
        const comma = offsetOf(srcToken?.start, 'comma');
        return { key: String(data), start, keyEnd, mark, comma, value: this.value(value, mark) };
      });
    }
    const tokens = (node.srcToken as CST.BlockSequence | undefined)?.items ?? [];
    return (isSeq(node) ? node.items : []).map((item, key) => {
      const before = tokens[key]?.start;
      const dash = offsetOf(before, 'seq-item-ind');
      const start = dash ?? offsetOf(before, 'anchor') ?? item.range[0];
      const mark = dash === undefined ? start : dash + 1;
      return { key, start, keyEnd: start, mark, comma: offsetOf(before, 'comma'), value: this.value(item, mark) };
    });
  }
}

function merged(members: Member[]): Data {
  const entries = new Map(members.map(({ key, value }) => [String(key), value.data]));
  const bases = itemsOf(entries.get(MERGE));
  entries.delete(MERGE);
  for (const [key, value] of bases.flatMap((base) => [...entriesOf(base)])) {
    if (!entries.has(key)) entries.set(key, value);
  }
  return entries;
}

let recent: { text: string; reading: Reading | undefined }[] = [];

/** Undefined if it is not YAML. Its lines must end in "\n" alone. */
export function read(text: string): Reading | undefined {
  // A keystroke would otherwise read the same text three times.
  const found = recent.find((each) => each.text === text) ?? { text, reading: parse(text) };
  recent = [found, ...recent.filter((each) => each !== found)].slice(0, 4);
  return found.reading;
}

function parse(text: string): Reading | undefined {
  // Its own search for repeated keys takes quadratic time.
  const { contents, errors } = parseDocument(text, { schema: 'failsafe', keepSourceTokens: true, uniqueKeys: false });
  if (errors.length > 0) return undefined;
  const reader = new Reader(text);
  const root = reader.value(contents, text.length);
  return reader.repeatsKey || reader.values > MOST_VALUES ? undefined : { root, hasLooseAlias: reader.hasLooseAlias };
}

/** The path of the innermost entry or item that holds this place in the text. */
export function pathAt({ members }: Written, offset: number): Path {
  const member = members?.find(({ start, value }) => start <= offset && offset <= value.end);
  return member ? [member.key, ...pathAt(member.value, offset)] : [];
}

export function memberAt({ members }: Written, [step, ...rest]: Path): Member | undefined {
  const member = members?.find(({ key }) => key === step);
  return member && rest.length > 0 ? memberAt(member.value, rest) : member;
}
