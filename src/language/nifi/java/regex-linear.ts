// Rewrites a pattern for RE2's engine, which takes time in step with the text.
import { type Anchor, type CharacterSet, classSource, type Members, type RegexNode } from './regex-tree.ts';

export interface LinearForm {
  source: string;
  /** RE2 knows only "\n" as a line's end and only ASCII words, so on some texts its anchors would differ from Java's. */
  suits(text: string): boolean;
}

export class Inexpressible extends Error {}

const ANCHORS: Partial<Record<Anchor['at'], string>> = {
  start: '\\A',
  end: '\\z',
  lastLineEnd: '\\z',
  lineStart: '(?m:^)',
  lineEnd: '(?m:$)',
  boundary: '\\b',
  noBoundary: '\\B',
};

export const isLineEnd = (code: number): boolean =>
  code === 10 || code === 13 || code === 0x85 || (code | 1) === 0x2029;

export function refuse(): never {
  throw new Inexpressible();
}

/** RE2 has no nested classes, so each becomes an alternative of its own. */
export function setSource(members: Members, unicode: boolean): string {
  if (members.kind === 'intersection') refuse();
  if (members.kind === 'range' || members.kind === 'named')
    return classSource(members, unicode).replaceAll('\\u{', '\\x{');
  const items = members.items.map((item) => setSource(item, unicode));
  if (items.every((item) => /^\[[^^]/.test(item)))
    return `[${members.kind === 'not' ? '^' : ''}${items.map((item) => item.slice(1, -1)).join('')}]`;
  return members.kind === 'not' ? refuse() : `(?:${items.join('|')})`;
}

export function mayBeEmpty(node: RegexNode): boolean {
  if (node.kind === 'sequence') return node.items.every(mayBeEmpty);
  if (node.kind === 'choice') return node.options.some(mayBeEmpty);
  if (node.kind === 'repeat') return node.least === 0 || mayBeEmpty(node.body);
  return node.kind === 'group' ? mayBeEmpty(node.body) : node.kind !== 'set';
}

/** What differs between the engines that a pattern can be rewritten for. */
export interface Dialect {
  set(node: CharacterSet): string;
  anchor(node: Anchor): string;
  /** Whether it repeats this as Java does. */
  repeats(body: RegexNode, most: number): boolean;
}

export function sourceOf(node: RegexNode, dialect: Dialect): string {
  const write = (inner: RegexNode): string => sourceOf(inner, dialect);
  switch (node.kind) {
    case 'set':
      return dialect.set(node);
    case 'anchor':
      return dialect.anchor(node);
    case 'sequence':
      return node.items.map(write).join('');
    case 'choice':
      return `(?:${node.options.map(write).join('|')})`;
    case 'group':
      return `(${write(node.body)})`;
    case 'repeat':
      if (!dialect.repeats(node.body, node.most)) refuse();
      return `(?:${write(node.body)}){${node.least},${node.most === Infinity ? '' : node.most}}${node.lazy ? '?' : ''}`;
    default:
      return refuse();
  }
}

/** Undefined if the pattern needs backtracking. */
export function linearForm(root: RegexNode): LinearForm | undefined {
  const anchors = new Set<Anchor['at']>();
  const dialect: Dialect = {
    set: ({ folds, members, unicode }) => `(?${folds ? 'i' : ''}:${setSource(members, unicode)})`,
    anchor({ at }) {
      anchors.add(at);
      return ANCHORS[at] ?? refuse();
    },
    // The two engines part ways on a round that takes nothing.
    repeats: (body, most) => most <= 1 || !mayBeEmpty(body),
  };
  try {
    const source = sourceOf(root, dialect);
    const mindsLast = anchors.has('lastLineEnd') || anchors.has('lineStart');
    const mindsLines = anchors.has('lineStart') || anchors.has('lineEnd');
    const mindsWords = anchors.has('boundary') || anchors.has('noBoundary');
    const suits = (text: string): boolean =>
      !(mindsLast && (text === '' || isLineEnd(text.charCodeAt(text.length - 1)))) &&
      !(mindsLines && /[\r\x85\u2028\u2029]/.test(text)) &&
      !(mindsWords && /\P{ASCII}/u.test(text));
    return { source, suits };
  } catch (error) {
    if (error instanceof Inexpressible) return undefined;
    throw error;
  }
}
