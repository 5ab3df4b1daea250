// Functions that test values and choose among them.

import { Failure } from '../../../common/failure.ts';
import { choiceType, comparisonType, equalityOf, type Order, orderOf } from '../comparison.ts';
import { conditionType, holds } from '../conversion.ts';
import { Decimal } from '../decimal.ts';
import {
  type Compiled,
  type Form,
  type FunctionDeclaration,
  lazy,
  nullable,
  repeated,
  strict,
  truth,
} from '../declaration.ts';
import { ABORT_MARK, type SqlForm } from '../sql/call.ts';
import { chooseSql, decodeSql, extremeSql, iifSql, indexOfSql, inSql } from '../sql/choice.ts';
import { literal, textLiteral, truthOf } from '../sql/value.ts';
import { isNumber, isText, type Native, type Type } from '../types.ts';
import { lowerCase } from './characters.ts';

/** `ERROR()` was called: the row is rejected, and the session may go on. */
export class RowError extends Failure {}

/** `ABORT()` was called: the session or task fails, however many row errors it allows. */
export class Abort extends Failure {}

export function emptyValue(type: Type): Native {
  if (isText(type)) return '';
  if (!isNumber(type)) return null;
  return type === 'decimal' ? new Decimal(0n) : type === 'bigint' ? 0n : 0;
}

function iif([condition = 'null', ...branches]: readonly Type[]): Form {
  const type = choiceType(branches);
  const empty = emptyValue(type);
  return lazy<[Compiled, Compiled, Compiled?]>(
    [conditionType(condition), type, `${type}?`],
    type,
    ([test, whenTrue, otherwise = () => empty]) =>
      () =>
        holds(test()) ? whenTrue() : otherwise(),
  );
}

function decode(types: readonly Type[]): Form {
  const count = Math.max(types.length, 3);
  const isCompared = (index: number): boolean => index === 0 || (index % 2 === 1 && index < count - 1);
  const compared = comparisonType(types.filter((_, index) => isCompared(index)));
  const type = choiceType(types.filter((_, index) => !isCompared(index)));
  const equal = equalityOf(compared);
  const takes = Array.from({ length: count }, (_, index) => (isCompared(index) ? compared : type));
  return lazy<[Compiled, ...Compiled[]]>(takes, type, ([subject, ...cases]) => () => {
    const value = subject();
    let index = 0;
    for (; index + 1 < cases.length; index += 2) {
      const search = (cases[index] as Compiled)();
      const matches = value === null || search === null ? value === search : equal(value, search);
      if (matches) return (cases[index + 1] as Compiled)();
    }
    return cases[index]?.() ?? null;
  });
}

type ListMeaning = (first: NonNullable<Native>, others: Compiled[], order: Order) => Native;

/** A function over values that are compared. After text, a last integer is the flag that says whether case counts. */
function overList(types: readonly Type[], least: number, gives: Type | undefined, run: ListMeaning): Form {
  const hasFlag =
    types.length > 2 && types.at(-1) === 'integer' && types.includes('string') && !types.slice(0, -1).some(isNumber);
  const values = hasFlag ? types.slice(0, -1) : types;
  const type = comparisonType(values);
  const exactly = orderOf(type);
  const ignoringCase: Order = (left, right) => exactly(lowerCase(left as string), lowerCase(right as string));
  const takes = [...repeated(type, values.length, least), ...repeated('integer', truth(hasFlag), 0)];
  return lazy<[Compiled, ...Compiled[]]>(takes, gives ?? type, ([subject, ...others]) => {
    const caseCounts = hasFlag ? others.pop() : undefined;
    return () => {
      const first = subject();
      if (first === null) return null;
      return run(first, others, caseCounts && type === 'string' && !holds(caseCounts()) ? ignoringCase : exactly);
    };
  });
}

function position(value: NonNullable<Native>, candidates: Compiled[], order: Order): number {
  const matches = (candidate: Compiled): boolean => {
    const other = candidate();
    return other !== null && order(value, other) === 0;
  };
  return candidates.findIndex(matches) + 1;
}

function extreme(direction: 1 | -1): ListMeaning {
  return (first, others, order) => {
    let best = first;
    for (const other of others) {
      const value = other();
      if (value === null) return null;
      if (order(value, best) * direction > 0) best = value;
    }
    return best;
  };
}

function raising(Kind: typeof RowError, fallback: string): Pick<FunctionDeclaration, 'forms' | 'sql'> {
  const form = nullable(['string'], 'null', (message) => {
    throw new Kind(message ?? fallback);
  });
  const sql: SqlForm = (call, message) => {
    const text = `COALESCE(${message}, ${textLiteral(fallback)})`;
    // A message from the data must not pass for an abort.
    call.fail(
      Kind === Abort ? `(${textLiteral(ABORT_MARK)} || ${text})` : `ltrim(${text}, ${textLiteral(ABORT_MARK)})`,
    );
    return literal(null, 'null');
  };
  return { forms: () => [form], sql };
}

export const choiceFunctions: FunctionDeclaration[] = [
  {
    name: 'IIF',
    signature: 'IIF(condition, a [, b])',
    summary:
      "`a` if the condition is true, else `b`. Left out, `b` is 0, '' or NULL, as `a` is a number, text or a date.",
    example: { expression: "IIF(2 > 1, 'yes', 'no')", result: 'yes' },
    forms: (types) => [iif(types)],
    sql: (sql, ...args) => iifSql(sql, args, literal(emptyValue(sql.gives), sql.gives)),
  },
  {
    name: 'DECODE',
    signature: 'DECODE(value, search, result [, search, result]… [, default])',
    summary: 'The result for the first search that equals the value, else the default, else NULL. NULL matches NULL.',
    example: { expression: "DECODE(2, 1, 'one', 2, 'two', 'many')", result: 'two' },
    forms: (types) => [decode(types)],
    sql: decodeSql,
  },
  {
    name: 'CHOOSE',
    signature: 'CHOOSE(index, a [, b]…)',
    summary: 'The value at that place in the list, or NULL if there is none.',
    example: { expression: "CHOOSE(2, 'a', 'b', 'c')", result: 'b' },
    forms([, ...choices]) {
      const type = choiceType(choices);
      return [
        lazy<[Compiled<number | null>, ...Compiled[]]>(
          ['integer', ...repeated(type, choices.length, 1)],
          type,
          ([index, ...values]) =>
            () =>
              values[(index() ?? 0) - 1]?.() ?? null,
        ),
      ];
    },
    sql: chooseSql,
  },
  {
    name: 'IN',
    signature: 'IN(value, a [, b]… [, case_flag])',
    summary: '1 if the value is in the list, else 0. After text, a last 0 ignores case.',
    example: { expression: "IN('eu', 'US', 'EU', 0)", result: '1' },
    forms: (types) => [overList(types, 2, 'integer', (value, list, order) => truth(position(value, list, order) > 0))],
    sql: inSql,
  },
  {
    name: 'INDEXOF',
    signature: 'INDEXOF(value, a [, b]… [, case_flag])',
    summary: "The value's place in the list, or 0. After text, a last 0 ignores case.",
    example: { expression: "INDEXOF('b', 'a', 'b')", result: '2' },
    forms: (types) => [overList(types, 2, 'integer', position)],
    sql: indexOfSql,
  },
  {
    name: 'GREATEST',
    signature: 'GREATEST(a [, b]… [, case_flag])',
    summary: 'The greatest of the values, or NULL if any is NULL.',
    example: { expression: 'GREATEST(3, 7.5, 5)', result: '7.5' },
    forms: (types) => [overList(types, 1, undefined, extreme(1))],
    sql: extremeSql('greatest'),
  },
  {
    name: 'LEAST',
    signature: 'LEAST(a [, b]… [, case_flag])',
    summary: 'The least of the values, or NULL if any is NULL.',
    example: { expression: "LEAST('pear', 'apple')", result: 'apple' },
    forms: (types) => [overList(types, 1, undefined, extreme(-1))],
    sql: extremeSql('least'),
  },
  {
    name: 'ISNULL',
    signature: 'ISNULL(value)',
    summary: "1 if the value is NULL, else 0. '' is not NULL.",
    example: { expression: "ISNULL('')", result: '0' },
    forms: ([type = 'null']) => [
      lazy<[Compiled]>(
        [type],
        'integer',
        ([value]) =>
          () =>
            truth(value() === null),
      ),
    ],
    sql: (_, value) => truthOf(`${value} IS NULL`),
  },
  {
    name: 'IS_SPACES',
    signature: 'IS_SPACES(text)',
    summary: "1 if the text is only spaces, tabs and line or page breaks. '' gives 0.",
    example: { expression: "IS_SPACES('  ')", result: '1' },
    forms: () => [strict(['string'], 'integer', (text) => truth(/^[ \t\r\n\f\v]+$/.test(text)))],
    sql: (_, text) => truthOf(`regexp_full_match(${text}, '[ \\t-\\r]+')`),
  },
  {
    name: 'ABORT',
    signature: 'ABORT(message)',
    summary: 'Fails the task or session with the message.',
    example: { expression: "IIF(5 < 0, ABORT('The total is negative.'), 5)", result: '5' },
    ...raising(Abort, 'The expression called ABORT.'),
  },
  {
    name: 'ERROR',
    signature: 'ERROR(message)',
    summary: 'Rejects the current row with the message.',
    example: { expression: "IIF(x < 0, ERROR('The amount is negative.'), x)", result: '6' },
    needs: 'rows',
    ...raising(RowError, 'The expression called ERROR.'),
  },
];
