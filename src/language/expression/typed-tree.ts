// An expression whose every value has one type and whose every conversion is explicit.
import type { Form, Operation } from './declaration.ts';
import type { LocatedReference, RoutineFamily } from './syntax.ts';
import type { Native, Type } from './types.ts';

export type Typed = { type: Type } & (
  | { kind: 'literal'; value: Native }
  | { kind: 'reference'; reference: LocatedReference }
  /** A reference's text as it was given, or as its port prints it: `19.90`, `007`. */
  | { kind: 'spelling'; reference: LocatedReference }
  | { kind: 'convert'; operand: Typed }
  /** A function or an operator. */
  | { kind: 'call'; operation: Operation; form: Form; args: Typed[] }
  | { kind: 'routine'; family: RoutineFamily; name: string; args: Typed[] }
  /** A long chain such as `a + b + …`, cut up to keep the tree shallow. Each step starts from the `previous` one. */
  | { kind: 'steps'; steps: Typed[] }
  | { kind: 'previous' }
);

/** Whether `from` can become `to` is the caller's to know. */
export function converted(node: Typed, to: Type): Typed {
  if (node.type === to) return node;
  if (node.kind === 'literal' && node.value === null) return { kind: 'literal', type: to, value: null };
  const isExact = node.type === 'integer' || node.type === 'bigint' || node.type === 'decimal';
  if (node.kind === 'reference' && (to === 'untyped' || (to === 'string' && isExact))) {
    return { kind: 'spelling', type: to, reference: node.reference };
  }
  return { kind: 'convert', type: to, operand: node };
}
