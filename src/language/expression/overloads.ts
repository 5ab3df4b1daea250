// Picks the form of a function that fits its arguments, or says why none does.
import { Failure } from '../../common/failure.ts';
import { conversion, conversionCost } from './conversion.ts';
import type { Context, Form, FunctionDeclaration, Operation, Parameter } from './declaration.ts';
import { remembering } from './limits.ts';
import { converted, type Typed } from './typed-tree.ts';
import { describeType, type Type } from './types.ts';

const isOptional = (parameter: Parameter | undefined): boolean => parameter === undefined || parameter.endsWith('?');

function parameterType({ takes }: Form, index: number): Type {
  const parameter = takes[index] as Parameter;
  return (isOptional(parameter) ? parameter.slice(0, -1) : parameter) as Type;
}

function costOf(form: Form, types: readonly Type[]): number {
  return types.reduce((total, type, index) => total + conversionCost(type, parameterType(form, index)), 0);
}

function refuse(operation: Operation | FunctionDeclaration, closest: Form | undefined, types: readonly Type[]): never {
  const { name } = operation;
  const usage = 'signature' in operation ? `Write ${operation.signature}.` : 'Convert it first.';
  if (!closest)
    throw new Failure(`${name} cannot take ${types.length} argument${types.length === 1 ? '' : 's'}.`, usage);
  const index = types.findIndex((type, at) => !conversion(type, parameterType(closest, at)));
  const [needed, given] = [parameterType(closest, index), types[index] ?? 'null'].map(describeType);
  const place = 'signature' in operation ? `Argument ${index + 1} of ${name}` : `An operand of ${name}`;
  throw new Failure(`${place} must be ${needed}, but it is ${given}.`, usage);
}

/** Enough to try out a literal. Neither the zone nor the clock decides whether one is valid. */
const TRIAL: Context = { now: 0, timeZone: 'UTC', random: () => 0 };

/** Converts an argument, and refuses now a text literal that could never be the number that it must be. */
export function argumentAs(argument: Typed, type: Type): Typed {
  if (argument.kind === 'literal' && typeof argument.value === 'string' && type !== 'datetime') {
    conversion(argument.type, type)?.(argument.value, TRIAL);
  }
  return converted(argument, type);
}

function chooseForm(operation: Operation, types: readonly Type[]): Form {
  let best: Form | undefined;
  let bestCost = Number.POSITIVE_INFINITY;
  for (const form of operation.forms(types)) {
    if (form.takes.length < types.length || !isOptional(form.takes[types.length])) continue;
    const cost = costOf(form, types);
    if (!best || cost < bestCost) [best, bestCost] = [form, cost];
  }
  return best && Number.isFinite(bestCost) ? best : refuse(operation, best, types);
}

/** A large project makes the same few choices thousands of times. */
const choosers = new WeakMap<Operation, (types: string) => Form>();

function formFor(operation: Operation, args: Typed[]): Form {
  let choose = choosers.get(operation);
  if (!choose) {
    choose = remembering((types) => chooseForm(operation, types.split(' ').slice(1) as Type[]));
    choosers.set(operation, choose);
  }
  return choose(args.reduce((types, { type }) => `${types} ${type}`, ''));
}

export function resolveCall(operation: Operation, given: Typed[], convert = argumentAs): Typed {
  const form = formFor(operation, given);
  const args = given.map((argument, index) => {
    if (argument.kind === 'literal' && typeof argument.value === 'string') form.literals?.[index]?.(argument.value);
    return convert(argument, parameterType(form, index));
  });
  return { kind: 'call', type: form.gives, operation, form, args };
}
