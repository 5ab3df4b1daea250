import { Failure } from '../../common/failure.ts';
import { comparisonType, equalityOf, orderOf } from './comparison.ts';
import { conditionType, holds } from './conversion.ts';
import { type Decimal, divisionByZero } from './decimal.ts';
import { type Compiled, type Form, lazy, type Operation, repeated, strict, truth } from './declaration.ts';
import { requireRoom } from './limits.ts';
import { checkedBigint, checkedDouble } from './numbers.ts';
import { adding, dividing, multiplying, remaining, signed } from './sql/arithmetic.ts';
import type { SqlForm } from './sql/call.ts';
import { comparing, joinSql, logicSql } from './sql/choice.ts';
import { truthOf } from './sql/value.ts';
import type { Type } from './types.ts';

interface Arithmetic {
  /** Absent where whole numbers do not give a whole result. */
  whole?(left: bigint, right: bigint): bigint;
  exact(left: Decimal, right: Decimal): Decimal;
  double(left: number, right: number): number;
  sql: SqlForm;
}

function arithmetic(name: string, { whole, exact, double, sql }: Arithmetic): Operation {
  return {
    name,
    sql,
    forms(types) {
      if (types.includes('datetime')) {
        throw new Failure(
          `Dates have no ${name} operator.`,
          "Use ADD_TO_DATE(date, 'DD', days) or DATE_DIFF(a, b, 'DD').",
        );
      }
      return [
        ...(whole ? [strict(['bigint', 'bigint'], 'bigint', (left, right) => checkedBigint(whole(left, right)))] : []),
        strict(['decimal', 'decimal'], 'decimal', exact),
        strict(['double', 'double'], 'double', (left, right) => checkedDouble(double(left, right))),
      ];
    },
  };
}

function comparison(name: string, accepts: (order: number) => boolean): Operation {
  return {
    name,
    sql: comparing(name),
    forms(types) {
      const type = comparisonType(types);
      const order = orderOf(type);
      return [strict([type, type], 'integer', (left, right) => truth(accepts(order(left, right))))];
    },
  };
}

function equality(name: '=' | '<>'): Operation {
  return {
    name,
    sql: comparing(name),
    forms(types) {
      const type = comparisonType(types);
      const [equal, wanted] = [equalityOf(type), name === '='];
      return [strict([type, type], 'integer', (left, right) => truth(equal(left, right) === wanted))];
    },
  };
}

/** Three-valued logic. It stops at the first operand that is `decisive`. */
function logic(name: 'AND' | 'OR', decisive: boolean): Operation {
  const compile = (operands: Compiled[]) => (): number | null => {
    let unknown = false;
    for (const operand of operands) {
      const value = operand();
      if (value === null) unknown = true;
      else if (holds(value) === decisive) return truth(decisive);
    }
    return unknown ? null : truth(!decisive);
  };
  return { name, forms: (types) => [lazy(types.map(conditionType), 'integer', compile)], sql: logicSql(name) };
}

export function concatenation(count: number): Form {
  return lazy<Compiled<string | null>[]>(repeated('string', count, 2), 'string', (operands) => () => {
    let joined: string | null = null;
    for (const operand of operands) {
      const text = operand();
      if (text === null) continue;
      joined = joined === null ? text : joined + text;
      requireRoom(joined.length);
    }
    return joined;
  });
}

export const remainder: Operation = arithmetic('%', {
  whole: (left, right) => left % (right || divisionByZero()),
  exact: (left, right) => left.remainder(right),
  double: (left, right) => left % (right || divisionByZero()),
  sql: remaining,
});

export const join: Operation = { name: '||', forms: (types) => [concatenation(types.length)], sql: joinSql };

const unequal = equality('<>');

export const INFIX_OPERATORS: Record<string, Operation> = {
  '+': arithmetic('+', {
    whole: (left, right) => left + right,
    exact: (left, right) => left.plus(right),
    double: (left, right) => left + right,
    sql: adding('+'),
  }),
  '-': arithmetic('-', {
    whole: (left, right) => left - right,
    exact: (left, right) => left.plus(right.negated()),
    double: (left, right) => left - right,
    sql: adding('-'),
  }),
  '*': arithmetic('*', {
    whole: (left, right) => left * right,
    exact: (left, right) => left.times(right),
    double: (left, right) => left * right,
    sql: multiplying,
  }),
  '/': arithmetic('/', {
    exact: (left, right) => left.dividedBy(right),
    double: (left, right) => left / (right || divisionByZero()),
    sql: dividing,
  }),
  '%': remainder,
  '||': join,
  '<': comparison('<', (order) => order < 0),
  '<=': comparison('<=', (order) => order <= 0),
  '>': comparison('>', (order) => order > 0),
  '>=': comparison('>=', (order) => order >= 0),
  '=': equality('='),
  '<>': unequal,
  '!=': unequal,
  '^=': unequal,
  AND: logic('AND', false),
  OR: logic('OR', true),
};

/** These take a whole chain of operands in one call. */
export const LIST_OPERATORS: readonly string[] = ['||', 'AND', 'OR'];

export function unchanged(type: Type): Form {
  return strict([type], type, (value) => value);
}

export const PREFIX_OPERATORS: Record<string, Operation> = {
  '+': {
    name: '+',
    forms: () => [unchanged('bigint'), unchanged('decimal'), unchanged('double')],
    sql: (_, value) => value,
  },
  '-': {
    name: '-',
    forms: () => [
      strict(['bigint'], 'bigint', (value) => checkedBigint(-value)),
      strict(['decimal'], 'decimal', (value) => value.negated()),
      strict(['double'], 'double', (value) => 0 - value),
    ],
    sql: signed((value) => (value.type === 'double' ? `(0 - ${value})` : `(- ${value})`)),
  },
  NOT: {
    name: 'NOT',
    forms: ([type = 'null']) => [strict([conditionType(type)], 'integer', (value) => truth(!holds(value)))],
    sql: (_, { test }) => truthOf(`NOT ${test}`),
  },
};
