import { expect, test } from 'vitest';
import { Failure } from '../../src/common/failure.ts';
import { compileExpression } from '../../src/language/expression/compile.ts';
import { checkExpression, evaluate, parseExpression } from '../../src/language/expression/index.ts';
import { nativeOf, storedValue } from '../../src/language/expression/values.ts';

const NOW = Date.UTC(2024, 2, 15, 10, 30, 45, 123);
const context = { now: NOW, timeZone: 'UTC', random: () => 0.75 };

/** Evaluates as a workflow does. A plain string among the variables is untyped. */
export function evaluated(text, variables = {}, timeZone = 'UTC') {
  function read({ name }) {
    if (!Object.hasOwn(variables, name)) throw new Failure(`Nothing is called ${name}.`);
    return typeof variables[name] === 'string' ? { type: 'untyped', text: variables[name] } : variables[name];
  }
  return evaluate(parseExpression(text), { ...context, timeZone, read });
}

export function expectFailure(work, message) {
  expect(work).toThrow(Failure);
  expect(work).toThrow(message);
}

/** A test for each row: an expression with its text, null, or a pattern for the Failure that it must throw. */
export function table(rows, variables = {}, timeZone = 'UTC') {
  test.each(rows)('%s → %s', (text, expected) => {
    const result = () => evaluated(text, variables, timeZone).text;
    if (expected instanceof RegExp) expectFailure(result, expected);
    else expect(result()).toBe(expected);
  });
}

/** Compiles once and runs as a mapping does, with each value in turn as the port `x`. Gives the result after each row. */
export function overRows(text, values, { type = 'integer', rowTypes = [], dateFormat = undefined } = {}) {
  const routine = (_, name) => (name === 'twice' ? { takes: ['bigint'], gives: 'bigint' } : undefined);
  const typeOf = ({ kind }) => (kind === 'variable' ? 'integer' : type);
  const { tree, problems } = checkExpression(parseExpression(text), typeOf, { rows: true, groups: true, routine });
  if (problems[0]) throw problems[0];

  let row = 0;
  const accumulators = [];
  const variable = { current: 0 };
  const mapping = {
    aggregate(start) {
      accumulators.push(start());
      return accumulators.at(-1).result;
    },
    variable: () => variable,
    rowType: () => rowTypes[row] ?? 'insert',
    routine: () => (args) => args[0] * 2n,
  };
  const spelling =
    ({ kind }) =>
    () =>
      kind === 'variable' ? '0' : (values[row]?.toString() ?? null);
  const value = (reference) => () => nativeOf({ type: typeOf(reference), text: spelling(reference)() }, 'UTC');
  const run = compileExpression(tree, { value, spelling }, { ...context, dateFormat, mapping });
  return values.map((_, index) => {
    row = index;
    for (const accumulator of accumulators) accumulator.add();
    return storedValue(run(), tree.type, 'UTC').text;
  });
}
