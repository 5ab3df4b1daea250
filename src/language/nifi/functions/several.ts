// Subjects that give several values, and the ways to bring those back to one.
import { requireRoom } from '../../expression/limits.ts';
import {
  type Attributes,
  argument,
  type Evaluator,
  type FunctionDeclaration,
  type Site,
  textArgument,
} from '../declaration.ts';
import { javaPattern } from '../java/pattern.ts';
import { textOf, type Value } from '../values.ts';

type Select = (attributes: Attributes) => Value[];

interface Selector {
  signature: string;
  compile(site: Site): Select;
}

function named({ args }: Site): Select {
  return (attributes) => args.map((name) => attributes.get(textOf(name(attributes)) ?? '') ?? null);
}

function matching(site: Site): Select {
  const readers = site.args.map((_, index) => textArgument(site, index, (text) => javaPattern(text)));
  return (attributes) => {
    const patterns = readers.map((read) => read(attributes));
    const names = [...attributes.keys()].filter((name) => patterns.some((pattern) => pattern.matches(name)));
    return names.map((name) => attributes.get(name) ?? null);
  };
}

function delineated(site: Site): Select {
  const whole = argument(site, 0, textOf);
  const delimiter = textArgument(site, 1);
  return (attributes) => {
    const values = whole(attributes)?.split(delimiter(attributes)) ?? [];
    return values.length === 1 ? values : values.slice(0, values.findLastIndex(Boolean) + 1);
  };
}

export const selectors = new Map<string, Selector>([
  ['anyAttribute', { signature: 'anyAttribute(names…)', compile: named }],
  ['allAttributes', { signature: 'allAttributes(names…)', compile: named }],
  ['anyMatchingAttribute', { signature: 'anyMatchingAttribute(patterns…)', compile: matching }],
  ['allMatchingAttributes', { signature: 'allMatchingAttributes(patterns…)', compile: matching }],
  ['anyDelineatedValue', { signature: 'anyDelineatedValue(text, delimiter)', compile: delineated }],
  ['allDelineatedValues', { signature: 'allDelineatedValues(text, delimiter)', compile: delineated }],
]);

const counts = (value: Value): boolean => value !== null && value !== false;

export function overValues(
  select: Select,
  evaluate: (value: Value, attributes: Attributes) => Value,
  ending: 'any' | 'all' | 'join' | 'count',
  delimiter: Evaluator,
): Evaluator {
  return (attributes) => {
    const found = select(attributes);
    // With nothing selected, NiFi runs the chain once on null.
    const values = found.length > 0 ? found : [null];
    if (ending === 'any') return values.some((value) => evaluate(value, attributes) === true);
    if (ending === 'all') return values.every((value) => evaluate(value, attributes) === true);
    if (ending === 'count') return BigInt(values.filter((value) => counts(evaluate(value, attributes))).length);
    const between = textOf(delimiter(attributes)) ?? '';
    return values.reduce<string>((text, value, index) => {
      requireRoom(text.length);
      return text + (index > 0 ? between : '') + (textOf(evaluate(value, attributes)) ?? '');
    }, '');
  };
}

/** What the reducers mean on a single value. */
export const reducers: FunctionDeclaration[] = [
  {
    signature: 'join(delimiter)',
    summary: 'The values, with the delimiter between them.',
    compile:
      ({ subject }) =>
      (attributes) =>
        textOf(subject(attributes)) ?? '',
  },
  {
    signature: 'count()',
    summary: 'How many of the values are neither null nor false.',
    compile:
      ({ subject }) =>
      (attributes) =>
        BigInt(counts(subject(attributes))),
  },
];
