// The operators of a JSONPath filter, and the functions that may end a path.
import { add, COMPARISONS, compareJson, compareNumbers, divide, equalJson, wholeNumber } from './numbers.ts';
import { isContainer, type Json, JsonNumber, textOfJson } from './value.ts';

type Relation = (left: Json | undefined, right: Json | undefined) => boolean;

export function sizeOf(value: Json | undefined): number | undefined {
  return typeof value === 'string' || Array.isArray(value)
    ? value.length
    : value instanceof Map
      ? value.size
      : undefined;
}

const holds = (list: Json | undefined, value: Json | undefined): boolean =>
  Array.isArray(list) && list.some((item) => compareJson(item, value) === 0);

export const RELATIONS: Record<string, Relation> = {
  ...Object.fromEntries(
    Object.entries(COMPARISONS).map(([sign, test]): [string, Relation] => [
      sign === '=' ? '==' : sign,
      (left, right) => test(compareJson(left, right)),
    ]),
  ),
  '===': equalJson,
  '!==': (left, right) => !equalJson(left, right),
  in: (left, right) => holds(right, left),
  nin: (left, right) => !holds(right, left),
  subsetof: (left, right) => Array.isArray(left) && left.every((item) => holds(right, item)),
  anyof: (left, right) => Array.isArray(left) && left.some((item) => holds(right, item)),
  noneof: (left, right) => Array.isArray(left) && !left.some((item) => holds(right, item)),
  contains: (left, right) =>
    typeof left === 'string' ? typeof right === 'string' && left.includes(right) : holds(left, right),
  size: (left, right) => right instanceof JsonNumber && sizeOf(left) === Number(right.text),
  empty: (left, right) => sizeOf(left) !== undefined && (sizeOf(left) === 0) === right,
};

type PathFunction = (value: Json, args: Json[]) => Json | undefined;

function overNumbers(work: (numbers: JsonNumber[]) => Json | undefined): PathFunction {
  return (value, args) => {
    const numbers = [...(Array.isArray(value) ? value : []), ...args.flat()].filter(
      (item) => item instanceof JsonNumber,
    );
    return numbers.length > 0 ? work(numbers) : undefined;
  };
}

function deviation(numbers: JsonNumber[]): Json {
  const values = numbers.map(({ text }) => Number(text));
  const mean = (list: number[]): number => list.reduce((sum, value) => sum + value) / list.length;
  const middle = mean(values);
  const result = Math.sqrt(mean(values.map((value) => (value - middle) ** 2)));
  return Number.isFinite(result) ? new JsonNumber(String(result)) : null;
}

const length: PathFunction = (value) => (isContainer(value) ? wholeNumber(sizeOf(value) ?? 0) : null);
const element = (value: Json, index: number): Json | undefined => (Array.isArray(value) ? value.at(index) : undefined);

export const PATH_FUNCTIONS = new Map<string, PathFunction>([
  ['length', length],
  ['size', length],
  ['keys', (value) => (value instanceof Map ? [...value.keys()] : null)],
  ['first', (value) => element(value, 0)],
  ['last', (value) => element(value, -1)],
  ['index', (value, [index = null]) => element(value, Number(textOfJson(index)))],
  ['append', (value, args) => (Array.isArray(value) ? [...value, ...args] : value)],
  ['concat', (value, args) => [...(Array.isArray(value) ? value : []), ...args.flat()].map(textOfJson).join('')],
  ['min', overNumbers((numbers) => numbers.reduce((least, next) => (compareNumbers(next, least) < 0 ? next : least)))],
  ['max', overNumbers((numbers) => numbers.reduce((most, next) => (compareNumbers(next, most) > 0 ? next : most)))],
  ['sum', overNumbers((numbers) => numbers.reduce(add))],
  ['avg', overNumbers((numbers) => divide(numbers.reduce(add), wholeNumber(numbers.length)))],
  ['stddev', overNumbers(deviation)],
]);
