// Tests and choices.
import { Failure } from '../../../common/failure.ts';
import { type Evaluator, type FunctionDeclaration, NOTHING, onText, textTest } from '../declaration.ts';
import { numberOf, textOf, trim, truthOf, type Value } from '../values.ts';

const isEmpty = (value: Value): boolean => trim(textOf(value) ?? '') === '';

function test(
  signature: string,
  summary: string,
  compile: (subject: Evaluator, other: Evaluator) => Evaluator,
): FunctionDeclaration {
  return { signature, summary, isTest: true, compile: ({ subject, args }) => compile(subject, args[0] ?? NOTHING) };
}

function comparison(
  name: string,
  words: string,
  holds: (left: bigint | number, right: bigint | number) => boolean,
): FunctionDeclaration {
  return test(
    `${name}(number)`,
    `Whether it is ${words} the number. False if either is no number.`,
    (subject, other) => (attributes) => {
      const left = numberOf(subject(attributes));
      const right = left === null ? null : numberOf(other(attributes));
      return left !== null && right !== null && holds(left, right);
    },
  );
}

function fallback(signature: string, summary: string, isLacking: (value: Value) => boolean): FunctionDeclaration {
  return {
    signature,
    summary,
    compile:
      ({ subject, args: [other = NOTHING] }) =>
      (attributes) => {
        const value = subject(attributes);
        return isLacking(value) ? other(attributes) : value;
      },
  };
}

export const logicFunctions: FunctionDeclaration[] = [
  test('isNull()', 'Whether it is missing.', (subject) => (attributes) => subject(attributes) === null),
  test('notNull()', 'Whether it is present.', (subject) => (attributes) => subject(attributes) !== null),
  test(
    'isEmpty()',
    'Whether it is missing, empty or only white space.',
    (subject) => (attributes) => isEmpty(subject(attributes)),
  ),
  textTest('equals(value)', 'Whether the two are the same text.', (text, other) => text === other),
  textTest(
    'equalsIgnoreCase(value)',
    'Whether the two are the same text but for letter case.',
    (text, other) =>
      text.length === other.length && text.toUpperCase().toLowerCase() === other.toUpperCase().toLowerCase(),
  ),
  {
    signature: 'in(values…)',
    summary: 'Whether it is one of the values.',
    isTest: true,
    compile: (site) =>
      onText(site, (text, attributes) => site.args.some((other) => textOf(other(attributes)) === text), false),
  },
  comparison('gt', 'above', (left, right) => left > right),
  comparison('ge', 'at least', (left, right) => left >= right),
  comparison('lt', 'below', (left, right) => left < right),
  comparison('le', 'at most', (left, right) => left <= right),
  test(
    'and(condition)',
    'Whether both hold. As in NiFi, a missing subject does not count against it.',
    (subject, other) => (attributes) => truthOf(subject(attributes)) !== false && truthOf(other(attributes)) === true,
  ),
  test(
    'or(condition)',
    'Whether either holds.',
    (subject, other) => (attributes) => truthOf(subject(attributes)) === true || truthOf(other(attributes)) === true,
  ),
  test('not()', 'The opposite.', (subject) => (attributes) => {
    const truth = truthOf(subject(attributes));
    if (truth === null) throw new Failure('The subject of not() is missing.', "Put replaceNull('false') before it.");
    return !truth;
  }),
  {
    signature: 'ifElse(whenTrue, whenFalse)',
    summary: 'The first value if the subject is true, else the second.',
    compile:
      ({ subject, args: [yes = NOTHING, no = NOTHING] }) =>
      (attributes) =>
        textOf((truthOf(subject(attributes)) ? yes : no)(attributes)),
  },
  fallback('replaceNull(value)', 'The value if the subject is missing.', (value) => value === null),
  fallback('replaceEmpty(value)', 'The value if the subject is missing, empty or only white space.', isEmpty),
];
