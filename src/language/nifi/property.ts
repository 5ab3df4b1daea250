import type { Template } from '../template.ts';
import { compilePieces, joined } from './compile.ts';
import type { Attributes, Host } from './declaration.ts';
import { textOf } from './values.ts';

export interface Property {
  /** The value, if the text holds no expression. */
  readonly constant: string | undefined;
  evaluate(attributes: Attributes): string;
  /** The author's text and the evaluated values apart, so that each value can be escaped for its place. */
  parts(attributes: Attributes): Template['parts'];
}

/** Throws a PropertyError. */
export function compileProperty(text: string, host: Host): Property {
  const pieces = compilePieces(text, host);
  const whole = joined(pieces);
  return {
    constant: pieces.every((piece) => typeof piece === 'string') ? pieces.join('') : undefined,
    evaluate: (attributes) => textOf(whole(attributes)) ?? '',
    parts: (attributes) =>
      pieces.map((piece) =>
        typeof piece === 'string'
          ? piece
          : { source: piece.source, value: { type: 'string', text: textOf(piece.evaluate(attributes)) ?? '' } },
      ),
  };
}
