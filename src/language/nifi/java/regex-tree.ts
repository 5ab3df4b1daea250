// A parsed regular expression, and its sets of characters.
import { Failure } from '../../../common/failure.ts';

export type Members =
  | { kind: 'range'; from: number; to: number }
  | { kind: 'named'; name: string; negated: boolean }
  | { kind: 'union' | 'intersection' | 'not'; items: Members[] };

export interface CharacterSet {
  kind: 'set';
  members: Members;
  folds: boolean;
  unicode: boolean;
}

export interface Anchor {
  kind: 'anchor';
  at: 'start' | 'end' | 'lineStart' | 'lineEnd' | 'lastLineEnd' | 'boundary' | 'noBoundary' | 'lastMatch';
  unix: boolean;
}

export type RegexNode =
  | CharacterSet
  | Anchor
  | { kind: 'sequence'; items: RegexNode[] }
  | { kind: 'choice'; options: RegexNode[] }
  | { kind: 'repeat'; body: RegexNode; least: number; most: number; lazy: boolean }
  | { kind: 'group'; body: RegexNode; index: number }
  | { kind: 'atomic'; body: RegexNode }
  | { kind: 'look'; body: RegexNode; behind: boolean; negated: boolean }
  | { kind: 'backReference'; group: number; folds: boolean };

export interface RegexTree {
  root: RegexNode;
  groups: number;
  names: Map<string, number>;
}

/** In the syntax that JavaScript and RE2 share, but for `\u{…}`. */
const ASCII_CLASSES = new Map(
  Object.entries({
    all: '\\x00-\\u{10ffff}',
    dot: '\\x00-\\x09\\x0b\\x0c\\x0e-\\x84\\x86-\\u{2027}\\u{202a}-\\u{10ffff}',
    notNewline: '\\x00-\\x09\\x0b-\\u{10ffff}',
    d: '0-9',
    w: 'a-zA-Z0-9_',
    s: '\\x09-\\x0d\\x20',
    h: '\\x09\\x20\\xa0\\u{1680}\\u{180e}\\u{2000}-\\u{200a}\\u{202f}\\u{205f}\\u{3000}',
    v: '\\x0a-\\x0d\\x85\\u{2028}\\u{2029}',
    Lower: 'a-z',
    Upper: 'A-Z',
    ASCII: '\\x00-\\x7f',
    Alpha: 'a-zA-Z',
    Digit: '0-9',
    Alnum: 'a-zA-Z0-9',
    Punct: '\\x21-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7e',
    Graph: '\\x21-\\x7e',
    Print: '\\x20-\\x7e',
    Blank: '\\x09\\x20',
    Cntrl: '\\x00-\\x1f\\x7f',
    XDigit: '0-9a-fA-F',
    Space: '\\x09-\\x0d\\x20',
    InBasicLatin: '\\x00-\\x7f',
    InCombiningDiacriticalMarks: '\\u{300}-\\u{36f}',
  }),
);

const UNICODE_CLASSES = new Map(
  Object.entries({
    d: '\\p{Nd}',
    w: '\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}',
    s: '\\p{White_Space}',
    Lower: '\\p{Lowercase}',
    Upper: '\\p{Uppercase}',
    Alpha: '\\p{Alphabetic}',
    Digit: '\\p{Nd}',
    Alnum: '\\p{Alphabetic}\\p{Nd}',
    Punct: '\\p{P}',
    Space: '\\p{White_Space}',
  }),
);

function namedClass(name: string, unicode: boolean): string {
  const known = (unicode ? UNICODE_CLASSES.get(name) : undefined) ?? ASCII_CLASSES.get(name);
  if (known) return known;
  const bare = name
    .replace(/^(Is|java)/, '')
    .replace(/Case$/, 'case')
    .replace(/^Whitespace$/, 'White_Space')
    .replace(/^script=/, 'sc=');
  for (const property of [`\\p{${bare}}`, `\\p{sc=${bare}}`]) {
    try {
      return new RegExp(property, 'v').source;
    } catch {
      // Not a property of that sort.
    }
  }
  throw new Failure(
    `\\p{${name}} is not a known class of characters.`,
    'Name a category or script, such as \\p{L} or \\p{IsGreek}.',
  );
}

const point = (code: number): string => `\\u{${code.toString(16)}}`;

/** As a class of JavaScript's `v` syntax. */
export function classSource(members: Members, unicode: boolean): string {
  if (members.kind === 'range') return `[${point(members.from)}-${point(members.to)}]`;
  if (members.kind === 'named') return `[${members.negated ? '^' : ''}${namedClass(members.name, unicode)}]`;
  const items = members.items.map((item) => classSource(item, unicode));
  return `[${members.kind === 'not' ? '^' : ''}${items.join(members.kind === 'intersection' ? '&&' : '')}]`;
}
