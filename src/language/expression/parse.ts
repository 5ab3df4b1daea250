import { Failure } from '../../common/failure.ts';
import { CONSTANTS, STATUS_CODES, TASK_VARIABLES } from './constants.ts';
import { parse } from './grammar.generated.js';
import { DEEPEST_NESTING, LONGEST_EXPRESSION } from './limits.ts';
import { numberLiteral } from './numbers.ts';
import { syntaxError } from './slips.ts';
import {
  type Expression,
  ExpressionError,
  type LocatedReference,
  type Operator,
  type RoutineFamily,
  type Syntax,
} from './syntax.ts';

export interface ParseOptions {
  /** Whether `{pipeline:x}`, `{secret:X}` and `{env:X}` are read, bare and inside string literals. Default true. */
  placeholders?: boolean;
  /** Whether `SUCCEEDED`, `FAILED` and their kin are constants. Default true; in a mapping they may be ports. */
  statusWords?: boolean;
}

/** From the loosest to the tightest. */
const PRECEDENCE = [
  ['OR'],
  ['AND'],
  ['=', '<>', '!=', '^='],
  ['<', '<=', '>', '>='],
  ['||'],
  ['+', '-'],
  ['*', '/', '%'],
];

type Link = [Operator, Syntax];

function withPrecedence(first: Syntax, rest: Link[], level: number): Syntax {
  const operators = PRECEDENCE[level];
  if (rest.length === 0 || !operators) return first;
  if (rest.length === 1) return { kind: 'chain', first, rest, offset: first.offset };
  const head: Link[] = [];
  const groups: [Link, Link[]][] = [];
  for (const link of rest) {
    if (operators.includes(link[0].name)) groups.push([link, []]);
    else (groups.at(-1)?.[1] ?? head).push(link);
  }
  const left = withPrecedence(first, head, level + 1);
  if (groups.length === 0) return left;
  const links = groups.map(
    ([[operator, operand], tighter]): Link => [operator, withPrecedence(operand, tighter, level + 1)],
  );
  return { kind: 'chain', first: left, rest: links, offset: first.offset };
}

/** The grammar's actions. */
class TreeBuilder {
  readonly references: LocatedReference[] = [];
  private depth = 0;

  constructor(
    private readonly text: string,
    readonly placeholders: boolean,
    private readonly statusWords: boolean,
  ) {}

  sequence(first: Syntax, rest: Link[]): Syntax {
    return withPrecedence(first, rest, 0);
  }

  prefixed(prefixes: Operator[], operand: Syntax): Syntax {
    this.limitNesting(prefixes.length, operand.offset);
    return prefixes.reduceRight(
      (inner: Syntax, { name, offset }): Syntax => ({ kind: 'prefix', operator: name, operand: inner, offset }),
      operand,
    );
  }

  open(offset: number): void {
    this.depth++;
    this.limitNesting(0, offset);
  }

  close(): void {
    this.depth--;
  }

  number(digits: string, offset: number): Syntax {
    try {
      const [type, value] = numberLiteral(digits);
      return { kind: 'literal', type, value, offset };
    } catch (error) {
      throw error instanceof Failure ? new ExpressionError(offset, error.problem, error.fix) : error;
    }
  }

  string(pieces: (string | (Syntax & { kind: 'reference' }))[], closed: boolean, offset: number): Syntax {
    if (!closed) {
      throw new ExpressionError(
        offset,
        `The text that starts at character ${offset + 1} has no closing quote.`,
        "End it with ', and write a quote inside it twice: 'O''Hare'.",
      );
    }
    const parts = pieces.map((piece) => (typeof piece === 'string' ? piece : piece.reference));
    return parts.every((part) => typeof part === 'string')
      ? { kind: 'literal', type: 'string', value: parts.join(''), offset }
      : { kind: 'template', parts, offset };
  }

  reference(reference: LocatedReference): Syntax {
    this.references.push(reference);
    return { kind: 'reference', reference, offset: reference.offset };
  }

  placeholder(source: string, name: string, offset: number): Syntax {
    const kind = source.toLowerCase();
    return this.reference({ kind: kind === 'secret' || kind === 'env' ? kind : 'variable', name, offset });
  }

  dollar(path: string[], name: string, offset: number): Syntax {
    if (path.length > 0) return this.reference({ kind: 'task', task: path.join('.'), name, offset });
    const predefined = Object.keys(TASK_VARIABLES).some((known) => known.toLowerCase() === name.toLowerCase());
    return this.reference(
      predefined ? { kind: 'task', task: undefined, name, offset } : { kind: 'parameter', name, offset },
    );
  }

  word(name: string, args: (Syntax | '*')[] | null, offset: number): Syntax {
    const word = name.toUpperCase();
    if (args) return { kind: 'call', name, args: this.withoutStar(word, args, offset), offset };
    if (word === 'SYSDATE') return { kind: 'call', name, args: [], offset };
    const constants: Record<string, number | null> =
      this.statusWords && Object.hasOwn(STATUS_CODES, word) ? STATUS_CODES : CONSTANTS;
    if (!Object.hasOwn(constants, word)) return this.reference({ kind: 'name', name, offset });
    const value = constants[word] ?? null;
    return { kind: 'literal', type: value === null ? 'null' : 'integer', value, offset };
  }

  routine(family: string, name: string, args: (Syntax | '*')[], offset: number): Syntax {
    const given = this.withoutStar(family, args, offset).filter((argument) => !this.dropsResultMarker(argument));
    return { kind: 'routine', family: family.toUpperCase() as RoutineFamily, name, args: given, offset };
  }

  slip(offset: number): never {
    return this.unexpected(offset, 'an operator');
  }

  unexpected(offset: number, expected: string): never {
    throw syntaxError(this.text, offset, expected);
  }

  /** `PROC_RESULT` marks where a procedure's result comes out. It is neither a value nor a port. */
  private dropsResultMarker(argument: Syntax): boolean {
    if (argument.kind !== 'reference' || argument.reference.name.toUpperCase() !== 'PROC_RESULT') return false;
    this.references.splice(this.references.indexOf(argument.reference), 1);
    return true;
  }

  /** `COUNT(*)` counts every row, as `COUNT(1)` does. */
  private withoutStar(name: string, args: (Syntax | '*')[], offset: number): Syntax[] {
    return args.map((argument) => {
      if (argument !== '*') return argument;
      if (name === 'COUNT') return { kind: 'literal', type: 'integer', value: 1, offset };
      throw new ExpressionError(offset, 'Only COUNT takes * as its argument.', 'Name a value in its place.');
    });
  }

  private limitNesting(further: number, offset: number): void {
    if (this.depth + further <= DEEPEST_NESTING) return;
    throw new ExpressionError(
      offset,
      `The expression is nested more than ${DEEPEST_NESTING} deep.`,
      'Split it over several variables, or write nested IIFs as one DECODE(TRUE, …).',
    );
  }
}

export function parseExpression(
  text: string,
  { placeholders = true, statusWords = true }: ParseOptions = {},
): Expression {
  if (text.length > LONGEST_EXPRESSION) {
    throw new ExpressionError(
      0,
      'The expression is longer than 1,000,000 characters.',
      'Split it over several variables.',
    );
  }
  const builder = new TreeBuilder(text, placeholders, statusWords);
  try {
    return { text, root: parse(text, builder) as Syntax, references: builder.references };
  } catch (error) {
    if (!(error instanceof SyntaxError && 'location' in error)) throw error;
    return builder.slip((error.location as { start: { offset: number } }).start.offset);
  }
}
