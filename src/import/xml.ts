// XML as a tree. The parser knows no entities but XML's own, and fetches nothing.
import { SaxesParser } from 'saxes';
import { BadCall, messageOf } from '../common/failure.ts';
import type { Export } from './draft.ts';
import { textOf } from './text.ts';

const MOST_DEPTH = 200;

const NONE: readonly Element[] = [];

export class Element {
  children: readonly Element[] = NONE;
  text = '';

  constructor(
    readonly tag: string,
    private readonly attributes: Record<string, string>,
    readonly parent: Element | undefined,
    private readonly file: string,
    private readonly line: number,
  ) {}

  /** Where it stands, for a report. */
  get place(): string {
    return `${this.file}:${this.line}`;
  }

  /** An attribute, or the empty text. */
  get(name: string): string {
    return this.attributes[name] ?? '';
  }

  add(child: Element): void {
    if (this.children === NONE) this.children = [child];
    else (this.children as Element[]).push(child);
  }

  all(tag: string): Element[] {
    return this.children.filter((child) => child.tag === tag);
  }

  first(tag: string): Element | undefined {
    return this.children.find((child) => child.tag === tag);
  }
}

export function readXml({ path, bytes }: Export): Element {
  const file = path.split(/[\\/]/).at(-1) ?? path;
  const document = new Element('', {}, undefined, file, 1);
  const parser = new SaxesParser();
  const open = [document];
  // Most attributes are empty, and the parser's own map of them takes several times the memory of this one.
  // Their values repeat, and each is kept once.
  const values = new Map<string, string>();
  let attributes: Record<string, string> = {};
  parser.on('attribute', ({ name, value }) => {
    if (value === '') return;
    const known = values.get(value);
    if (known === undefined) values.set(value, value);
    attributes[name] = known ?? value;
  });
  parser.on('opentag', ({ name }) => {
    const element = new Element(name, attributes, open.at(-1), file, parser.line);
    attributes = {};
    element.parent?.add(element);
    if (open.push(element) > MOST_DEPTH) throw new Error(`it nests more than ${MOST_DEPTH} deep`);
  });
  parser.on('closetag', () => open.pop());
  for (const event of ['text', 'cdata'] as const) {
    parser.on(event, (text: string) => {
      const element = open.at(-1);
      if (element?.children.length === 0) element.text += text;
    });
  }
  const declared = /^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)/.exec(bytes.toString('latin1', 0, 200))?.[1];
  let text: string;
  try {
    text = textOf(bytes, declared);
  } catch {
    throw new BadCall(
      `${path} is not ${declared ?? 'UTF-8'} text.`,
      'Export it again, or correct the encoding in its first line.',
    );
  }
  try {
    parser.write(text.trimStart()).close();
  } catch (error) {
    throw new BadCall(`${path} is not whole XML: ${messageOf(error).replace(/\.$/, '')}.`, 'Export it again.');
  }
  return document.children[0] ?? document;
}
