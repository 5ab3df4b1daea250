// Rewrites a simple pattern for JavaScript's own engine, which is far the fastest, and finds how long a text it is safe on.
import { type Dialect, Inexpressible, mayBeEmpty, refuse, setSource, sourceOf } from './regex-linear.ts';
import type { Anchor, RegexNode } from './regex-tree.ts';

/** The most ways that backtracking may have to try from one place in a text. */
const MOST_WAYS = 50_000;
const LONGEST_TEXT = 1000;

const ANCHORS: Partial<Record<Anchor['at'], string>> = {
  start: '^',
  end: '$',
  lastLineEnd: String.raw`(?=(?:\r\n|(?<!\r)\n|[\r\x85\u2028\u2029])?$)`,
};

export interface NativeForm {
  anywhere: RegExp;
  whole: RegExp;
  longest: number;
}

const JAVASCRIPT: Dialect = {
  set({ folds, members, unicode }) {
    const source = folds ? refuse() : setSource(members, unicode);
    return source.startsWith('[') ? source.replaceAll('\\x{', '\\u{') : refuse();
  },
  anchor: ({ at, unix }) => (unix ? refuse() : (ANCHORS[at] ?? refuse())),
  // It forgets a group at each round, and refuses a round that takes nothing.
  repeats: (body, most) => (most <= 1 || body.kind === 'set') && !mayBeEmpty(body),
};

function waysOf(node: RegexNode, length: number): number {
  if (node.kind === 'sequence') return node.items.reduce((ways, item) => ways * waysOf(item, length), 1);
  if (node.kind === 'choice') return node.options.reduce((ways, option) => ways + waysOf(option, length), 0);
  if (node.kind === 'group') return waysOf(node.body, length);
  if (node.kind !== 'repeat') return 1;
  return (Math.min(node.most - node.least, length) + 1) * waysOf(node.body, length);
}

export function nativeForm(root: RegexNode): NativeForm | undefined {
  try {
    const source = sourceOf(root, JAVASCRIPT);
    let longest = LONGEST_TEXT;
    while (longest > 0 && waysOf(root, longest) > MOST_WAYS) longest = Math.floor(longest * 0.8);
    if (longest === 0) return undefined;
    return { anywhere: new RegExp(source, 'gu'), whole: new RegExp(`(?:${source})$`, 'yu'), longest };
  } catch (error) {
    if (error instanceof Inexpressible || error instanceof SyntaxError) return undefined;
    throw error;
  }
}
