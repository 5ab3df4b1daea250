// Turns the syntax tree into the typed tree, and gathers every problem on the way.

import { Failure } from '../../common/failure.ts';
import type { ValueType } from '../value.ts';
import { type Need, type Operation, strict } from './declaration.ts';
import { carried, type Dialect, resolveIn } from './dialect.ts';
import { findFunction } from './functions/index.ts';
import { DEEPEST_NESTING } from './limits.ts';
import { INFIX_OPERATORS, join, LIST_OPERATORS, PREFIX_OPERATORS } from './operators.ts';
import { resolveCall } from './overloads.ts';
import { nestingError } from './slips.ts';
import { type Expression, ExpressionError, type LocatedReference, type RoutineFamily, type Syntax } from './syntax.ts';
import type { Typed } from './typed-tree.ts';
import { type Type, typeOfValue, valueTypeOf } from './types.ts';

interface RoutineSignature {
  takes: Type[];
  gives: Type;
}

/** What the expression's place offers. A workflow offers none of it. */
export interface Offers extends Partial<Record<Need, boolean>>, Dialect {
  /** Undefined when there is no such lookup, procedure or user-defined function. */
  routine?(family: RoutineFamily, name: string): RoutineSignature | undefined;
}

export interface CheckedExpression {
  type: ValueType;
  problems: ExpressionError[];
  /** Fit to compile only when there are no problems. */
  tree: Typed;
}

/** Stands in for a faulty part. It fits anywhere, so one fault is reported once. */
const UNKNOWN: Typed = { kind: 'literal', type: 'null', value: null };

/** A longer chain is cut into steps. */
const LINKS_PER_STEP = 8;
/** Operators add levels between the brackets that the parser counts, and all that walks the tree recurses. */
const TALLEST_TREE = 3 * DEEPEST_NESTING;

const REFUSALS: Record<Need, [problem: string, fix: string]> = {
  rows: ['works on the rows of a mapping, and there are none here.', 'Use it in a step of a mapping.'],
  groups: [
    'sums up a group of rows, and there is none here.',
    "Use it in a mapping's aggregate step, outside any other aggregate. To pick among values, use GREATEST or LEAST.",
  ],
};

function templatePart(part: string | LocatedReference): Typed {
  return typeof part === 'string'
    ? { kind: 'literal', type: 'string', value: part }
    : { kind: 'spelling', type: 'string', reference: part };
}

class Checker {
  readonly problems: ExpressionError[] = [];
  private insideAggregate = false;
  private depth = 0;

  constructor(
    private readonly types: ValueType[],
    private readonly offers: Offers,
  ) {}

  check(node: Syntax): Typed {
    const isStepped = node.kind === 'chain' && !LIST_OPERATORS.includes(node.rest[0]?.[0].name ?? '');
    const height = isStepped ? Math.min(node.rest.length, LINKS_PER_STEP) : 1;
    if (this.depth > TALLEST_TREE) {
      if (this.problems.length === 0) this.problems.push(nestingError(node.offset));
      return UNKNOWN;
    }
    this.depth += height;
    const typed = this.typed(node);
    this.depth -= height;
    return carried(typed, this.offers);
  }

  private typed(node: Syntax): Typed {
    switch (node.kind) {
      case 'literal':
        return node;
      case 'reference':
        return { kind: 'reference', type: typeOfValue(this.types[node.index] as ValueType), reference: node.reference };
      case 'template':
        return resolveCall(join, ['', ...node.parts].map(templatePart));
      case 'prefix':
        return this.apply(PREFIX_OPERATORS[node.operator] as Operation, [this.check(node.operand)], node.offset);
      case 'chain':
        return this.chain(node);
      case 'call':
        return this.call(node);
      case 'routine':
        return this.routine(node);
    }
  }

  private chain({ first, rest }: Syntax & { kind: 'chain' }): Typed {
    let left = this.check(first);
    const steps: Typed[] = [];
    for (const [index, [{ name, offset }, operand]] of rest.entries()) {
      const operator = INFIX_OPERATORS[name] as Operation;
      if (LIST_OPERATORS.includes(name)) {
        return this.apply(operator, [left, ...rest.map(([, each]) => this.check(each))], offset);
      }
      if (index > 0 && index % LINKS_PER_STEP === 0) {
        steps.push(left);
        left = { kind: 'previous', type: left.type };
      }
      left = this.apply(operator, [left, this.check(operand)], offset);
    }
    return steps.length === 0 ? left : { kind: 'steps', type: left.type, steps: [...steps, left] };
  }

  private call({ name, args, offset }: Syntax & { kind: 'call' }): Typed {
    const declaration = this.attempt(offset, () => findFunction(name));
    const wasInside = this.insideAggregate;
    const needs = declaration?.needs;
    const refused = needs && (!this.offers[needs] || (needs === 'groups' && wasInside));
    if (refused) this.report(offset, `${declaration?.name} ${REFUSALS[needs][0]}`, REFUSALS[needs][1]);
    this.insideAggregate ||= needs === 'groups';
    // The variable that is set keeps its own type, whatever the dialect.
    const given = args.map((argument, index) =>
      index === 0 && declaration?.setsVariable && argument.kind === 'reference'
        ? this.typed(argument)
        : this.check(argument),
    );
    this.insideAggregate = wasInside;
    if (!declaration || refused) return UNKNOWN;
    const [target] = given;
    if (declaration.setsVariable && !(target?.kind === 'reference' && target.reference.kind === 'variable')) {
      return this.report(offset, `${declaration.name} must first name a variable.`, `Write ${declaration.signature}.`);
    }
    return this.apply(declaration, given, offset);
  }

  private routine({ family, name, args, offset }: Syntax & { kind: 'routine' }): Typed {
    const given = args.map((argument) => this.check(argument));
    const title = `:${family}.${name}`;
    if (!this.offers.routine) return this.report(offset, `${title} ${REFUSALS.rows[0]}`, REFUSALS.rows[1]);
    const signature = this.offers.routine(family, name);
    if (!signature)
      return this.report(offset, `${title} is not defined in this mapping.`, 'Define it, or correct the name.');
    const operation = {
      name: title,
      signature: `${title}(${signature.takes.join(', ')})`,
      forms: () => [strict(signature.takes, signature.gives, () => null)],
      sql: { reason: 'The mapping supplies it.' },
    };
    // The result becomes a double only afterwards, or the call would be lost inside its conversion.
    const call =
      this.attempt(offset, () => resolveIn({ ...this.offers, lowPrecision: false }, operation, given)) ?? UNKNOWN;
    return call.kind === 'call'
      ? carried({ kind: 'routine', type: call.type, family, name, args: call.args }, this.offers)
      : call;
  }

  private apply(operation: Operation, args: Typed[], offset: number): Typed {
    return this.attempt(offset, () => resolveIn(this.offers, operation, args)) ?? UNKNOWN;
  }

  private attempt<Result>(offset: number, work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.report(offset, error.problem, error.fix);
      return undefined;
    }
  }

  private report(offset: number, problem: string, fix: string | undefined): Typed {
    this.problems.push(new ExpressionError(offset, problem, fix));
    return UNKNOWN;
  }
}

const NO_OFFERS: Offers = {};

/** A workflow checks an expression again each time that it evaluates it, nearly always with the same types. */
const lastChecks = new WeakMap<Expression, { types: ValueType[]; result: CheckedExpression }>();

/** Asks `typeOf` once for each of the expression's references, in order. */
export function checkExpression(
  expression: Expression,
  typeOf: (reference: LocatedReference) => ValueType,
  offers: Offers = NO_OFFERS,
): CheckedExpression {
  const { references, root } = expression;
  const types = references.map((reference) => typeOf(reference));
  const last = lastChecks.get(expression);
  if (offers === NO_OFFERS && last?.types.every((type, index) => type === types[index])) return last.result;

  const checker = new Checker(types, offers);
  const tree = checker.check(root);
  const result = { type: valueTypeOf(tree.type), problems: checker.problems.sort((a, b) => a.offset - b.offset), tree };
  if (offers === NO_OFFERS) lastChecks.set(expression, { types, result });
  return result;
}
