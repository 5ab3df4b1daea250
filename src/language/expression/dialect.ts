// PowerCenter's looser ways with numbers, which an imported mapping keeps. Each is a rewriting of the typed tree.
import { Decimal } from './decimal.ts';
import type { Operation } from './declaration.ts';
import { findFunction } from './functions/index.ts';
import { decimalToDouble } from './numbers.ts';
import { argumentAs, resolveCall } from './overloads.ts';
import { converted, type Typed } from './typed-tree.ts';
import { isNumber, isText, type Type } from './types.ts';

export interface Dialect {
  /** Decimals travel as doubles, as with PowerCenter's "Enable high precision" off. */
  lowPrecision?: boolean;
  /** Text that must be a number is read as TO_DECIMAL reads it, so `'A12'` is 0 and no error. */
  lenientNumbers?: boolean;
}

export const callOf = (name: string, ...args: Typed[]): Typed => resolveCall(findFunction(name), args);

export function carried(node: Typed, { lowPrecision }: Dialect): Typed {
  if (!lowPrecision || node.type !== 'decimal') return node;
  if (node.kind !== 'literal' || !(node.value instanceof Decimal)) return converted(node, 'double');
  return { kind: 'literal', type: 'double', value: decimalToDouble(node.value) };
}

const LENIENT_READERS: Partial<Record<Type, string>> = {
  integer: 'TO_INTEGER',
  bigint: 'TO_BIGINT',
  decimal: 'TO_DECIMAL',
  double: 'TO_FLOAT',
};

export function convertIn({ lenientNumbers }: Dialect, node: Typed, type: Type): Typed {
  const reader = lenientNumbers && node.type === 'string' && LENIENT_READERS[type];
  return reader ? callOf(reader, node) : argumentAs(node, type);
}

export function resolveIn(dialect: Dialect, operation: Operation, args: Typed[]): Typed {
  if (!dialect.lowPrecision && !dialect.lenientNumbers) return resolveCall(operation, args);
  const convert = (node: Typed, type: Type): Typed => convertIn(dialect, node, type);
  const call = resolveCall(operation, args, convert);
  if (!dialect.lowPrecision || call.kind !== 'call' || call.type !== 'decimal') return call;
  if (operation.setsVariable) return call;
  const [value, scale] = args;
  if (operation.name === 'TO_DECIMAL' && value) {
    const double = callOf('TO_FLOAT', value);
    return scale ? callOf('ROUND', double, scale) : double;
  }
  const doubles = args.map((argument, index) => {
    const isOperand = call.args[index]?.type === 'decimal' && (isNumber(argument.type) || isText(argument.type));
    return isOperand ? convert(argument, 'double') : argument;
  });
  return carried(resolveCall(operation, doubles, convert), dialect);
}
