// A recursive-descent parser. A generated one spent some 20 µs setting itself up for each text, which is most of the
// time that a workflow of 10,000 short expressions may take to start.
import { Failure } from '../../common/failure.ts';
import { CONSTANTS, STATUS_CODES, TASK_VARIABLES } from './constants.ts';
import { DEEPEST_NESTING, LONGEST_EXPRESSION, remembering } from './limits.ts';
import { numberLiteral } from './numbers.ts';
import { Scanner, TOKENS } from './scanner.ts';
import { nestingError } from './slips.ts';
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
  /** What a text of only blanks and comments means. By default it is an error. */
  whenEmpty?: 'NULL' | 'TRUE';
}

/** The higher binds the tighter. */
// biome-ignore format: one line for each level
const PRECEDENCE: Record<string, number> = {
  OR: 1,
  AND: 2,
  '=': 3, '<>': 3, '!=': 3, '^=': 3,
  '<': 4, '<=': 4, '>': 4, '>=': 4,
  '||': 5,
  '+': 6, '-': 6,
  '*': 7, '/': 7, '%': 7,
};

class Parser extends Scanner {
  readonly references: LocatedReference[] = [];
  private depth = 0;
  /** The operator after the last operand: already taken, and not yet in the tree. */
  private pending: Operator | undefined;

  constructor(
    text: string,
    private readonly options: ParseOptions,
  ) {
    super(text);
  }

  whole(): Syntax {
    if (this.next === undefined && this.options.whenEmpty) return this.word(this.options.whenEmpty, 0);
    const root = this.expression(0);
    return this.next === undefined ? root : this.fail('an operator');
  }

  /** Reads as far as the operators bind tighter than `floor`. */
  private expression(floor: number): Syntax {
    let left = this.operand();
    this.pending = this.operator(TOKENS.infix);
    for (let level = this.level(); level > floor; level = this.level()) {
      const rest: [Operator, Syntax][] = [];
      while (this.pending && this.level() === level) rest.push([this.pending, this.expression(level)]);
      left = { kind: 'chain', first: left, rest, offset: left.offset };
    }
    return left;
  }

  private level(): number {
    return this.pending ? (PRECEDENCE[this.pending.name] as number) : 0;
  }

  private operator(pattern: RegExp): Operator | undefined {
    const match = this.take(pattern);
    return match ? { name: match[0].toUpperCase(), offset: match.index } : undefined;
  }

  private operand(): Syntax {
    const { offset } = this;
    if (this.depth++ > DEEPEST_NESTING) throw nestingError(offset);
    const prefix = this.operator(TOKENS.prefix);
    const node: Syntax = prefix
      ? { kind: 'prefix', operator: prefix.name, operand: this.operand(), offset }
      : this.primary();
    this.depth--;
    return node;
  }

  private primary(): Syntax {
    const { offset, next } = this;
    if (next === '$') return this.reference(this.dollar());
    if (next === "'") return this.string();
    if (this.takeCharacter('(')) return this.closing(this.expression(0), 'an operator or ")"');
    const digits = this.take(TOKENS.number);
    if (digits) return this.number(digits[0], offset);
    const word = this.take(TOKENS.word);
    if (word) return this.word(word[0], offset);
    const [, family, routine] = this.take(TOKENS.routine) ?? [];
    if (family && routine) return this.routine(family.toUpperCase() as RoutineFamily, routine, offset);
    const name = this.take(TOKENS.bracketed)?.[1];
    if (name) return this.reference({ kind: 'name', name, offset });
    const placeholder = this.options.placeholders !== false && this.take(TOKENS.placeholder);
    return placeholder ? this.reference(placeholderReference(placeholder)) : this.fail('a value');
  }

  private closing<Inner>(inner: Inner, expected: string): Inner {
    return this.takeCharacter(')') ? inner : this.fail(expected);
  }

  private reference(reference: LocatedReference): Syntax {
    const index = this.references.push(reference) - 1;
    return { kind: 'reference', reference, index, offset: reference.offset };
  }

  private dollar(): LocatedReference {
    const { offset } = this;
    const variable = this.take(TOKENS.variable)?.[1];
    if (variable) return { kind: 'variable', name: variable, offset };
    const match = this.take(TOKENS.dollar) ?? this.fail('a value');
    const name = match[2] as string;
    const task = match[1]?.slice(0, -1);
    const ofTask =
      task !== undefined || Object.keys(TASK_VARIABLES).some((known) => known.toLowerCase() === name.toLowerCase());
    return ofTask ? { kind: 'task', task, name, offset } : { kind: 'parameter', name, offset };
  }

  private number(digits: string, offset: number): Syntax {
    try {
      return { kind: 'literal', offset, ...numberLiteral(digits) };
    } catch (error) {
      throw error instanceof Failure ? new ExpressionError(offset, error.problem, error.fix) : error;
    }
  }

  private string(): Syntax {
    const offset = this.offset++;
    const parts: (string | LocatedReference)[] = [];
    for (let part = this.stringPart(); part !== undefined; part = this.stringPart()) parts.push(part);
    if (!this.takeCharacter("'")) {
      throw new ExpressionError(
        offset,
        `The text that starts at character ${offset + 1} has no closing quote.`,
        "End it with ', and write a quote inside it twice: 'O''Hare'.",
      );
    }
    return parts.every((part) => typeof part === 'string')
      ? { kind: 'literal', type: 'string', value: parts.join(''), offset }
      : { kind: 'template', parts, offset };
  }

  private stringPart(): string | LocatedReference | undefined {
    const placeholder = this.options.placeholders !== false && this.takeExactly(TOKENS.placeholder);
    if (!placeholder) return this.takeExactly(TOKENS.stringPart)?.[0].replace("''", "'");
    this.references.push(placeholderReference(placeholder));
    return this.references.at(-1);
  }

  private word(name: string, offset: number): Syntax {
    const word = name.toUpperCase();
    if (this.next === '(') return { kind: 'call', name, args: this.arguments(word), offset };
    if (word === 'SYSDATE') return { kind: 'call', name, args: [], offset };
    const constants: Record<string, number | null> =
      this.options.statusWords !== false && Object.hasOwn(STATUS_CODES, word) ? STATUS_CODES : CONSTANTS;
    if (!Object.hasOwn(constants, word)) return this.reference({ kind: 'name', name, offset });
    const value = constants[word] ?? null;
    return { kind: 'literal', type: value === null ? 'null' : 'integer', value, offset };
  }

  private routine(family: RoutineFamily, name: string, offset: number): Syntax {
    return { kind: 'routine', family, name, args: this.arguments(family), offset };
  }

  private arguments(callee: string): Syntax[] {
    if (!this.takeCharacter('(')) this.fail('"("');
    const args: Syntax[] = [];
    if (this.takeCharacter(')')) return args;
    do {
      const { offset } = this;
      // COUNT(*) counts every row, as COUNT(1) does. PROC_RESULT only marks where a procedure's result comes out.
      if (callee === 'COUNT' && this.takeCharacter('*'))
        args.push({ kind: 'literal', type: 'integer', value: 1, offset });
      else if (callee !== 'SP' || !this.take(/PROC_RESULT\b/iy)) args.push(this.expression(0));
    } while (this.takeCharacter(','));
    return this.closing(args, 'an operator, a comma or ")"');
  }
}

function placeholderReference({ 1: source = '', 2: name = '', index: offset }: RegExpExecArray): LocatedReference {
  const kind = source.toLowerCase();
  return { kind: kind === 'secret' || kind === 'env' ? kind : 'variable', name, offset };
}

function parse(text: string, options: ParseOptions): Expression {
  if (text.length > LONGEST_EXPRESSION) {
    throw new ExpressionError(
      0,
      'The expression is longer than 1,000,000 characters.',
      'Split it over several variables.',
    );
  }
  const parser = new Parser(text, options);
  return { text, root: parser.whole(), references: parser.references };
}

const parseWithDefaults = remembering((text) => parse(text, {}));

/** Throws an ExpressionError. Equal texts may share one result, so it must not be changed. */
export function parseExpression(text: string, options?: ParseOptions): Expression {
  return options ? parse(text, options) : parseWithDefaults(text);
}
