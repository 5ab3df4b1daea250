// The tree of an expression as it was written, before its types are known.
import { Failure } from '../../common/failure.ts';
import type { Native, Type } from './types.ts';

export type Reference =
  /** `$$name` and `{pipeline:name}`. */
  | { kind: 'variable'; name: string }
  /** `$task.Name`. A bare `$Status` has no task. */
  | { kind: 'task'; task: string | undefined; name: string }
  /** `$PMRootDir`, `$InputFile1`; the name is without the `$`. */
  | { kind: 'parameter'; name: string }
  | { kind: 'secret' | 'env'; name: string }
  /** Any other bare word, or `[a name in brackets]`: a port, `WORKFLOWSTARTTIME`. */
  | { kind: 'name'; name: string };

export type LocatedReference = Reference & { offset: number };

export interface Operator {
  name: string;
  offset: number;
}

export type RoutineFamily = 'LKP' | 'SP' | 'UDF';

export type Syntax = { offset: number } & (
  | { kind: 'literal'; type: Type; value: Native }
  /** `index` is its place in the expression's `references`. */
  | { kind: 'reference'; reference: LocatedReference; index: number }
  /** A string literal with placeholders in it. */
  | { kind: 'template'; parts: (string | LocatedReference)[] }
  | { kind: 'prefix'; operator: string; operand: Syntax }
  /** Operators of one precedence, as a list, so that a long chain is not a deep tree. */
  | { kind: 'chain'; first: Syntax; rest: [Operator, Syntax][] }
  | { kind: 'call'; name: string; args: Syntax[] }
  | { kind: 'routine'; family: RoutineFamily; name: string; args: Syntax[] }
);

export interface Expression {
  text: string;
  root: Syntax;
  /** Every occurrence, from left to right. */
  references: LocatedReference[];
}

/** A fault in an expression's text. `offset` counts UTF-16 units from its start. */
export class ExpressionError extends Failure {
  constructor(
    readonly offset: number,
    problem: string,
    fix?: string,
  ) {
    super(problem, fix);
  }
}
