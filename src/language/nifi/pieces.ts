// Splits a property's text into plain text, expressions and parameter references.

export interface Piece {
  kind: 'text' | 'expression' | 'parameter';
  text: string;
  offset: number;
}

/** The index past the brace that closes the one at `open`, or -1. Braces in quotes do not count. */
function endOfBraces(text: string, open: number): number {
  let depth = 0;
  let quote: string | undefined;
  for (let at = open; at < text.length; at++) {
    const character = text[at];
    if (character === '\\') at++;
    else if (quote) quote = character === quote ? undefined : quote;
    else if (character === "'" || character === '"') quote = character;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return at + 1;
  }
  return -1;
}

const PARAMETER_BODY = /\{(?:[\p{L}\p{N}_. -]+|\s*'[^'{}]+'\s*|\s*"[^"{}]+"\s*)\}/uy;

function endOfParameter(text: string, open: number): number {
  PARAMETER_BODY.lastIndex = open;
  return PARAMETER_BODY.test(text) ? PARAMETER_BODY.lastIndex : -1;
}

/** In a run of `$` or `#` before a closed brace, each pair is one plain sign, and an odd one opens something. */
export function splitProperty(text: string, seek: 'expressions' | 'parameters' | 'both'): Piece[] {
  const pieces: Piece[] = [];
  const signs = /\$+|#+/g;
  let copied = 0;
  let unclosed = false;
  for (let run = signs.exec(text); run; run = signs.exec(text)) {
    const open = signs.lastIndex;
    const isExpression = run[0][0] === '$';
    if (text[open] !== '{' || !(isExpression ? seek !== 'parameters' && !unclosed : seek !== 'expressions')) continue;
    const end = isExpression ? endOfBraces(text, open) : endOfParameter(text, open);
    unclosed ||= isExpression && end < 0;
    if (end < 0) continue;
    // While parameters are filled in, the dollar signs stay as they are, to be read later.
    const kept = isExpression && seek === 'both' ? run[0].length & ~1 : run[0].length >> 1;
    pieces.push({ kind: 'text', text: text.slice(copied, run.index + kept), offset: copied });
    copied = open;
    if (run[0].length % 2 === 0) continue;
    pieces.push(
      isExpression
        ? { kind: 'expression', text: text.slice(open - 1, end), offset: open - 1 }
        : { kind: 'parameter', text: text.slice(open + 1, end - 1), offset: open - 1 },
    );
    copied = signs.lastIndex = end;
  }
  pieces.push({ kind: 'text', text: text.slice(copied), offset: copied });
  return pieces.filter((piece) => piece.text !== '');
}
