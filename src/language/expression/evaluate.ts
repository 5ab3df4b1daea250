// One evaluation over stored values, as a workflow needs it.
import type { Value } from '../value.ts';
import { checkExpression } from './check.ts';
import { compileExpression } from './compile.ts';
import type { Expression, LocatedReference } from './syntax.ts';
import { typeOfValue } from './types.ts';
import { nativeOf, storedValue } from './values.ts';

export interface Scope {
  /** Gives the value with its secrets revealed. What it throws surfaces only if evaluation reaches the reference. */
  read(reference: LocatedReference): Value;
  /** Milliseconds since 1970. */
  now: number;
  timeZone: string;
  random(): number;
}

export function evaluate(expression: Expression, scope: Scope): Value {
  const { root } = expression;
  const { timeZone } = scope;
  if (root.kind === 'reference') {
    const value = scope.read(root.reference);
    return { ...value, type: typeOfValue(value.type) };
  }

  // The values decide the types, so all are read first.
  const values = new Map<LocatedReference, Value>();
  const { tree, problems } = checkExpression(expression, (reference) => {
    try {
      const value = scope.read(reference);
      values.set(reference, value);
      return value.type;
    } catch {
      return 'untyped';
    }
  });
  if (problems[0]) throw problems[0];

  const reach = (reference: LocatedReference): Value => values.get(reference) ?? scope.read(reference);
  const run = compileExpression(
    tree,
    {
      value: (reference) => () => nativeOf(reach(reference), timeZone),
      spelling: (reference) => () => reach(reference).text,
    },
    { now: Math.floor(scope.now), timeZone, random: () => scope.random() },
  );
  return storedValue(run(), tree.type, timeZone);
}
