import {
  COLLECTION_STYLE,
  EVENT_ID,
  type Event,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  YAMLException,
} from 'js-yaml';
import type { Problems, SourceFile } from './problems.ts';
import { entriesOf, isEmpty, itemsOf, type MapNode, type ScalarNode, type YamlNode } from './yaml-node.ts';

const MOST_DEPTH = 100;
const MOST_ALIASED_VALUES = 1_000_000;
const PLACEHOLDER = /\{(?:pipeline|secret|env):[^\s{}]+\}/;

/** The file's one document, or undefined when it cannot be read. */
export function readYaml(file: SourceFile, problems: Problems): YamlNode | undefined {
  if (file.fault) {
    problems.error({ file, offset: 0 }, file.fault.problem, file.fault.fix ?? 'Mend or remove it.');
    return undefined;
  }
  try {
    return new TreeBuilder(file, parseEvents(file.text, { maxDepth: MOST_DEPTH }), problems).document();
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const offset = error.mark?.position ?? 0;
    const line = file.text.split(/\r\n?|\n/)[error.mark?.line ?? 0] ?? '';
    problems.error({ file, offset }, `This is not valid YAML: ${error.reason}.`, syntaxFix(line, error.reason));
    return undefined;
  }
}

function syntaxFix(line: string, reason: string): string {
  if (/alias|nest/i.test(reason)) return 'Simplify the file, or move shared parts into reusable tasks and worklets.';
  if (/^ *\t/.test(line)) return 'Indent with spaces, not tabs.';
  const placeholder = PLACEHOLDER.exec(line)?.[0];
  if (placeholder) return `Put quotes around the whole value that holds ${placeholder}, or write it as a "|" block.`;
  return 'Check the indentation and the brackets. Put quotes around text that holds ": " or starts with punctuation.';
}

export function plainValue(text: string): ScalarNode['value'] {
  if (text === '' || text === '~' || text === 'null') return null;
  if (text === 'true' || text === 'false') return text === 'true';
  const number = Number(text);
  return Number.isFinite(number) && String(number) === text ? number : text;
}

class TreeBuilder {
  private next = 0;
  private values = 0;
  private aliasedValues = 0;
  /** An empty value has no place of its own, so it takes that of what came before it. */
  private lastOffset = 0;
  private readonly anchors = new Map<string, { node: YamlNode; size: number }>();

  constructor(
    private readonly file: SourceFile,
    private readonly events: Event[],
    private readonly problems: Problems,
  ) {}

  document(): YamlNode | undefined {
    const documents: YamlNode[] = [];
    while (this.events[this.next++]) {
      documents.push(this.node());
      this.next++;
    }
    const [first, second] = documents.filter((node) => !isEmpty(node));
    if (second) this.problems.error(second, 'A file holds one definition.', 'Move this one to a file of its own.');
    return first ?? { kind: 'map', file: this.file, offset: 0, entries: new Map() };
  }

  private node(): YamlNode {
    const event = this.events[this.next++];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) throw new Error('No YAML node.');
    const anchor = event.anchorStart < 0 ? undefined : this.file.text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.alias(anchor ?? '', event.anchorStart);

    const valuesBefore = this.values++;
    const tag = event.tagStart < 0 ? undefined : this.file.text.slice(event.tagStart, event.tagEnd);
    if (tag !== undefined && tag !== '!!str') {
      const at = { file: this.file, offset: event.tagStart };
      this.problems.error(at, `YAML reads "${tag}" as a tag, and drops it.`, 'Put quotes around the whole value.');
    }
    let node: YamlNode;
    if (event.type === EVENT_ID.SCALAR) node = this.scalar(event, tag !== undefined);
    else if (event.type === EVENT_ID.MAPPING) node = this.map(event.start, event.style === COLLECTION_STYLE.FLOW);
    else {
      const items: YamlNode[] = [];
      while (!this.closes()) items.push(this.node());
      // A list that was pushed to keeps room for 16 more.
      node = { kind: 'list', file: this.file, offset: event.start, items: items.slice() };
    }
    if (anchor !== undefined) this.anchors.set(anchor, { node, size: this.values - valuesBefore });
    return node;
  }

  private closes(): boolean {
    const closes = this.events[this.next]?.type === EVENT_ID.POP;
    if (closes) this.next++;
    return closes;
  }

  private alias(name: string, offset: number): YamlNode {
    const anchored = this.anchors.get(name);
    if (!anchored) return YAMLException.throwAt(this.file.text, offset - 1, `no anchor above is named "${name}"`);
    this.values += anchored.size;
    this.aliasedValues += anchored.size;
    if (this.aliasedValues > MOST_ALIASED_VALUES) {
      YAMLException.throwAt(this.file.text, offset, 'its aliases expand to more than a million values');
    }
    return anchored.node;
  }

  private scalar(event: ScalarEvent, tagged: boolean): ScalarNode {
    const text = getScalarValue(this.file.text, event);
    const quoted = tagged || event.style !== SCALAR_STYLE.PLAIN;
    if (event.valueStart >= 0) this.lastOffset = event.valueStart;
    const value = quoted ? text : plainValue(text);
    return { kind: 'scalar', file: this.file, offset: this.lastOffset, end: event.valueEnd, value, quoted };
  }

  private map(offset: number, inBraces: boolean): YamlNode {
    const entries: MapNode['entries'] = new Map();
    const merged: YamlNode[] = [];
    while (!this.closes()) {
      const key = this.node();
      const node = this.node();
      const name = key.kind === 'scalar' ? String(key.value) : undefined;
      if (name === undefined) this.problems.error(key, 'A key must be plain text.', 'Put quotes around it.');
      else if (name === '<<') merged.push(...itemsOf(node));
      else if (entries.has(name)) this.problems.error(key, `"${name}" appears twice.`, 'Rename or remove one.');
      else entries.set(name, { key, node });
    }
    for (const base of merged) {
      for (const [name, entry] of entriesOf(base)) if (!entries.has(name)) entries.set(name, entry);
    }
    const map: MapNode = { kind: 'map', file: this.file, offset, entries };
    return inBraces && entries.size === 1 ? this.unquotedPlaceholder(map) : map;
  }

  /** Reports `{pipeline:x}` without quotes, then reads it as the text that was meant. */
  private unquotedPlaceholder(map: MapNode): YamlNode {
    for (const [name, { node }] of map.entries) {
      const meant = `{${name}}`;
      if (!isEmpty(node) || !PLACEHOLDER.test(meant)) continue;
      this.problems.error(map, `YAML reads an unquoted ${meant} as a map.`, `Put quotes around it: "${meant}".`);
      return { kind: 'scalar', file: this.file, offset: map.offset, end: map.offset, value: meant, quoted: true };
    }
    return map;
  }
}
