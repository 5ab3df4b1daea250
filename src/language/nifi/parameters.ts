// Fills in `#{name}`. Inside an expression the value becomes a literal, so that it cannot change the expression.
import { splitProperty } from './pieces.ts';
import { PropertyError } from './syntax.ts';

type Lookup = (name: string) => string | undefined;

const escaped = (text: string): string => text.replace(/['"\\]/g, '\\$&');
const IN_EXPRESSION = /'(?:[^'\\]|\\[\s\S])*'|"(?:[^"\\]|\\[\s\S])*"|(\$\{\s*)?#\{([^{}]*)\}/g;

function parameterValue(written: string, offset: number, lookup: Lookup): string {
  const name = written.trim().replace(/^(['"])(.*)\1$/, '$2');
  const value = lookup(name);
  if (value !== undefined) return value;
  throw new PropertyError(
    offset,
    `There is no parameter "${name}".`,
    'Declare it under "parameters", or write ##{ for a plain #{.',
  );
}

function fillExpression(text: string, start: number, lookup: Lookup): string {
  return text.replace(IN_EXPRESSION, (token, opening: string | undefined, name: string | undefined, index: number) => {
    const value = (written: string) => escaped(parameterValue(written, start + index, lookup));
    if (name !== undefined) return opening ? `${opening}literal('${value(name)}')` : `'${value(name)}'`;
    return splitProperty(token, 'parameters')
      .map((piece) => (piece.kind === 'text' ? piece.text : value(piece.text)))
      .join('');
  });
}

/** As in NiFi, a parameter's value may hold expressions. Throws a PropertyError for a name that `lookup` lacks. */
export function fillParameters(text: string, lookup: Lookup): string {
  if (!text.includes('#{')) return text;
  return splitProperty(text, 'both')
    .map(({ kind, text: piece, offset }) =>
      kind === 'text'
        ? piece
        : kind === 'parameter'
          ? parameterValue(piece, offset, lookup)
          : fillExpression(piece, offset, lookup),
    )
    .join('');
}
