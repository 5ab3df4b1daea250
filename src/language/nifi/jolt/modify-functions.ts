// The functions of Jolt's modify operations. One that gives undefined leaves the value as it was.
import { javaPattern } from '../java/pattern.ts';
import { pad } from '../java/strings.ts';
import {
  add,
  asNumber,
  compareJson,
  compareNumbers,
  divide,
  subtract,
  truncate,
  wholeNumber,
} from '../json/numbers.ts';
import { sizeOf } from '../json/path-operations.ts';
import { type Json, JsonNumber, textOfJson, writeJson } from '../json/value.ts';
import { trim } from '../values.ts';

type ModifyFunction = (args: Json[]) => Json | undefined;

/** One array as the only argument stands for its elements. */
const spread = (args: Json[]): Json[] => (args.length === 1 && Array.isArray(args[0]) ? args[0] : args);
const integer = (value: Json | undefined): number => Number(asNumber(value)?.text);
const decimal = (value: JsonNumber | undefined): Json | undefined =>
  value && /^-?\d+$/.test(value.text) ? new JsonNumber(`${value.text}.0`) : value;

function onEach(work: (value: Json) => Json | undefined): ModifyFunction {
  return (args) => {
    const [only] = args;
    if (args.length > 1 || Array.isArray(only)) return spread(args).map((value) => work(value) ?? value);
    return only === undefined ? undefined : work(only);
  };
}

const onEachText = (work: (text: string) => Json): ModifyFunction =>
  onEach((value) => (typeof value === 'string' ? work(value) : undefined));

function onEachNumber(work: (value: JsonNumber) => Json | undefined): ModifyFunction {
  return onEach((value) => {
    const number = asNumber(value);
    return number && work(number);
  });
}

function onNumbers(work: (numbers: JsonNumber[]) => Json | undefined): ModifyFunction {
  return (args) => {
    const numbers = spread(args).flatMap((value) => asNumber(value) ?? []);
    return numbers.length > 0 ? work(numbers) : undefined;
  };
}

function onPair(work: (left: JsonNumber, right: JsonNumber) => Json | undefined): ModifyFunction {
  return (args) => {
    const [left, right, more] = spread(args).map(asNumber);
    return left && right && !more ? work(left, right) : undefined;
  };
}

function padding(side: 'padStart' | 'padEnd'): ModifyFunction {
  return ([text, width, filler]) =>
    typeof text === 'string' && typeof filler === 'string' && integer(width) > 0
      ? pad(text, side, integer(width), filler)
      : undefined;
}

function squash(value: Json, isDeep: boolean): Json {
  const inner = (item: Json): Json => (isDeep ? squash(item, true) : item);
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(inner);
  return value instanceof Map
    ? new Map([...value].filter(([, item]) => item !== null).map(([key, item]) => [key, inner(item)]))
    : value;
}

function split([separator, text]: Json[]): Json | undefined {
  if (typeof separator !== 'string' || typeof text !== 'string') return undefined;
  const next = javaPattern(separator).searcher(text);
  const pieces: string[] = [];
  let from = 0;
  for (let match = next(); match; match = next()) {
    if (match.end > 0) pieces.push(text.slice(from, match.start));
    from = match.end;
  }
  pieces.push(text.slice(from));
  return pieces.length === 1 ? pieces : pieces.slice(0, pieces.findLastIndex(Boolean) + 1);
}

const wholeSum = (args: Json[]): JsonNumber =>
  spread(args)
    .flatMap((value) => asNumber(value) ?? [])
    .map(truncate)
    .reduce(add, wholeNumber(0));
const wholeDifference = onPair((left, right) => subtract(truncate(left), truncate(right)));

export const MODIFY_FUNCTIONS = new Map(
  Object.entries<ModifyFunction>({
    toLower: onEachText((text) => text.toLowerCase()),
    toUpper: onEachText((text) => text.toUpperCase()),
    trim: onEachText(trim),
    concat: (args) => spread(args).map(textOfJson).join(''),
    join: ([between, ...args]) =>
      typeof between === 'string' ? spread(args).map(textOfJson).filter(Boolean).join(between) : undefined,
    split,
    substring: ([text, start, end]) =>
      typeof text === 'string' && integer(start) >= 0 && integer(start) < integer(end) && integer(end) <= text.length
        ? text.slice(integer(start), integer(end))
        : undefined,
    leftPad: padding('padStart'),
    rightPad: padding('padEnd'),
    min: onNumbers((numbers) => numbers.sort(compareNumbers)[0]),
    max: onNumbers((numbers) => numbers.sort(compareNumbers).at(-1)),
    abs: onEachNumber(({ text }) => new JsonNumber(text.replace(/^-/, ''))),
    avg: onNumbers((numbers) => decimal(divide(numbers.reduce(add), wholeNumber(numbers.length)))),
    intSum: wholeSum,
    longSum: wholeSum,
    doubleSum: (args) =>
      decimal(
        spread(args)
          .flatMap((value) => asNumber(value) ?? [])
          .reduce(add, wholeNumber(0)),
      ),
    intSubtract: wholeDifference,
    longSubtract: wholeDifference,
    doubleSubtract: onPair((left, right) => decimal(subtract(left, right))),
    divide: onPair((left, right) => decimal(divide(left, right))),
    divideAndRound: ([places, ...args]) =>
      Number.isInteger(integer(places))
        ? onPair((left, right) => decimal(divide(left, right, integer(places))))(args)
        : undefined,
    toInteger: onEachNumber(truncate),
    toLong: onEachNumber(truncate),
    toDouble: onEachNumber(decimal),
    toBoolean: onEach((value) =>
      /^(true|false)$/i.test(textOfJson(value) ?? '') ? /^t/i.test(String(value)) : undefined,
    ),
    toString: onEach((value) => textOfJson(value) ?? 'null'),
    size(args) {
      const size = sizeOf(args.length > 1 ? args : args[0]);
      return size === undefined ? undefined : wholeNumber(size);
    },
    squashNulls: ([value]) => value && squash(value, false),
    recursivelySquashNulls: ([value]) => value && squash(value, true),
    squashDuplicates: ([value]) =>
      Array.isArray(value) ? [...new Map(value.map((item) => [writeJson(item), item])).values()] : value,
    noop: () => undefined,
    isPresent: ([value]) => value,
    notNull: ([value]) => value ?? undefined,
    isNull: ([value]) => (value === null ? null : undefined),
    firstElement: (args) => spread(args)[0],
    lastElement: (args) => spread(args).at(-1),
    elementAt: ([index, ...args]) => spread(args)[integer(index)],
    toList: (args) => (args.length > 0 ? spread(args) : undefined),
    sort: (args) => (args.length > 1 || Array.isArray(args[0]) ? spread(args).toSorted(compareJson) : undefined),
  }),
);
