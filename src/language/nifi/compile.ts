// Turns a property's text into closures. Names are looked up only in Maps, so no expression can reach JavaScript.
import { Failure } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { DEEPEST_NESTING, LONGEST_EXPRESSION, requireRoom } from '../expression/limits.ts';
import { type Attributes, constant, type Evaluator, type Host, NOTHING, type Site } from './declaration.ts';
import { parse } from './expression.generated.js';
import { functions } from './functions/list.ts';
import { overValues, selectors } from './functions/several.ts';
import { fillParameters } from './parameters.ts';
import { splitProperty } from './pieces.ts';
import { type Call, type Chain, checkArguments, PropertyError, parsed, type Syntax } from './syntax.ts';
import { textOf, type Value } from './values.ts';

type CompiledPiece = string | { source: string; evaluate: Evaluator };

const EXAMPLE = "An expression looks like ${filename:substringBefore('.')}. For a plain ${, write $${.";
const LONGEST_CHAIN = 1000;

export function compilePieces(text: string, host: Host, depth = 0): CompiledPiece[] {
  return splitProperty(text, 'expressions').flatMap(({ kind, text: source, offset }): CompiledPiece[] => {
    if (kind === 'text') return [source];
    if (source.length > LONGEST_EXPRESSION)
      throw new PropertyError(offset, 'The expression is longer than 1,000,000 characters.', 'Split it up.');
    const tree = parsed<Chain>(parse, source, 'The expression', EXAMPLE, offset);
    return [{ source, evaluate: new Compiler(host, offset, depth).value(tree) }];
  });
}

/** A lone expression keeps its type. */
export function joined(pieces: CompiledPiece[]): Evaluator {
  if (pieces.every((piece) => typeof piece === 'string')) return constant(pieces.join(''));
  const readers = pieces.map((piece) => (typeof piece === 'string' ? constant(piece) : piece.evaluate));
  if (readers.length === 1) return readers[0] as Evaluator;
  return (attributes) => {
    let text = '';
    for (const read of readers) text += textOf(read(attributes)) ?? '';
    requireRoom(text.length);
    return text;
  };
}

function at<Result>(offset: number, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof Failure ? new PropertyError(offset, error.problem, error.fix) : error;
  }
}

class Compiler {
  constructor(
    private readonly host: Host,
    private readonly start: number,
    private depth: number,
  ) {}

  value(node: Syntax): Evaluator {
    if (node.kind === 'literal') return constant(node.value);
    if (node.kind === 'call') return this.call(node, undefined);
    if (node.kind === 'chain') return this.chain(node);
    return this.at(node, () => joined(compilePieces(node.text, this.host, this.depth)));
  }

  private at<Result>({ offset }: Syntax, work: () => Result): Result {
    return at(this.start + offset, work);
  }

  private chain(chain: Chain): Evaluator {
    const { subject, calls, offset } = chain;
    if (++this.depth > DEEPEST_NESTING || calls.length > LONGEST_CHAIN) {
      const problem = 'The expression is nested more than 200 deep, or chains more than 1,000 functions.';
      throw new PropertyError(this.start + offset, problem, 'Split it over several attributes.');
    }
    const isSeveral = subject.kind === 'call' && selectors.has(subject.name);
    const result = isSeveral ? this.several(subject, calls) : this.calls(this.subject(subject), calls);
    this.depth--;
    return result;
  }

  private calls(subject: Evaluator, calls: Call[]): Evaluator {
    return calls.reduce((before, call) => this.call(call, before), subject);
  }

  private subject(node: Syntax): Evaluator {
    if (node.kind === 'call') return this.value(node);
    const { host } = this;
    const read = node.kind === 'name' ? constant(node.text) : this.value(node);
    const fixed = read.constant;
    if (typeof fixed === 'string') return (attributes) => attributes.get(fixed) ?? host.environment(fixed) ?? null;
    // A name that the data chose must not open the environment to it.
    return (attributes) => attributes.get(textOf(read(attributes)) ?? '') ?? null;
  }

  private site(call: Call, subject = NOTHING): Site {
    const { host } = this;
    const args = call.args.map((node) => this.value(node));
    const compile = (text: string) =>
      joined(
        compilePieces(
          fillParameters(text, () => ''),
          Object.create(host, { environment: { value: () => undefined } }),
        ),
      );
    return { name: call.name, subject, args, host, compile };
  }

  private call(call: Call, subject: Evaluator | undefined): Evaluator {
    const site = this.site(call, subject);
    return this.at(call, () => {
      const { name } = call;
      const declaration = functions.get(name);
      if (!declaration && !selectors.has(name))
        throw new Failure(`There is no function "${name}".`, suggest(name, [...functions.keys(), ...selectors.keys()]));
      if (!declaration || (subject && declaration.subject === 'none'))
        throw new Failure(`${name}() takes no subject.`, `Put it first: \${${name}(…)}.`);
      if (!subject && !declaration.subject)
        throw new Failure(`${name}() needs a subject.`, `Write \${attribute:${declaration.signature}}.`);
      checkArguments(declaration.signature, call);
      return declaration.compile(site);
    });
  }

  /** The chain runs once for each value, which it reads from `current`. */
  private several(first: Call, calls: Call[]): Evaluator {
    const selector = selectors.get(first.name) as NonNullable<ReturnType<typeof selectors.get>>;
    const site = this.site(first);
    const select = this.at(first, () => {
      checkArguments(selector.signature, first);
      return selector.compile(site);
    });
    const end = calls.findIndex(({ name }) => name === 'join' || name === 'count');
    const reducer = calls[end];
    let current: Value = null;
    const each = this.calls(() => current, reducer ? calls.slice(0, end) : calls);
    const evaluate = (value: Value, attributes: Attributes): Value => {
      current = value;
      return each(attributes);
    };
    const last = calls.at(-1);
    const endsWell = reducer ? reducer === last || reducer.name === 'join' : functions.get(last?.name ?? '')?.isTest;
    if (!endsWell) {
      const problem = `${first.name}() gives several values, so its chain must end in a test, join() or count().`;
      throw new PropertyError(
        this.start + (last ?? first).offset,
        problem,
        'To go on from a count, wrap it in literal(${…}).',
      );
    }
    if (!reducer) return overValues(select, evaluate, first.name.startsWith('any') ? 'any' : 'all', NOTHING);
    this.call(reducer, each);
    const reduced = overValues(
      select,
      evaluate,
      reducer.name as 'join' | 'count',
      this.site(reducer).args[0] ?? NOTHING,
    );
    return this.calls(reduced, calls.slice(end + 1));
  }
}
