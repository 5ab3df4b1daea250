// Functions over the rows of a group. They skip NULLs, and give NULL when no value is left.

import { GAP, orderOf } from '../comparison.ts';
import { hooksOf } from '../compile.ts';
import { Decimal } from '../decimal.ts';
import { type Compiled, type Form, type FunctionDeclaration, lazy } from '../declaration.ts';
import {
  type AggregateForm,
  averageSql,
  countSql,
  medianSql,
  percentileSql,
  pickingSql,
  spreadSql,
  sumSql,
} from '../sql/aggregates.ts';
import type { Type } from '../types.ts';
import {
  average,
  counting,
  type Fold,
  filtered,
  filterParameter,
  type Numbers,
  numbersFor,
  percentile,
  reducing,
  sum,
  variance,
} from './folds.ts';

/** `takes` leaves out the filter. `start` gets the arguments after the value. */
function aggregate(types: readonly Type[], takes: Type[], gives: Type, start: (others: Compiled[]) => Fold): Form[] {
  const parameters = [...takes, filterParameter(types[takes.length])];
  return [
    lazy<[Compiled, ...Compiled[]]>(parameters, gives, ([value, ...others], context) => {
      const read = filtered(value, others[takes.length - 1]);
      return hooksOf(context).aggregate(() => {
        const fold = start(others);
        return {
          add() {
            const item = read();
            if (item !== null) fold.add(item);
          },
          result: fold.result,
        };
      });
    }),
  ];
}

type Forms = FunctionDeclaration['forms'];

function ofNumbers(start: (numbers: Numbers, others: Compiled[]) => Fold, ...more: Type[]): Forms {
  return (types) => {
    const numbers = numbersFor(types[0]);
    return aggregate(types, [numbers.type, ...more], numbers.type, (others) => start(numbers, others));
  };
}

function ofAnyType(start: (type: Type) => Fold, gives?: Type): Forms {
  return (types) => {
    const [type = 'null'] = types;
    return aggregate(types, [type], gives ?? type, () => start(type));
  };
}

const ONLY_GAP = new RegExp(`^(${GAP})$`, 'i');

/** Among values with no type, one such as N/A is the result only if there is no other kind. */
const extreme = (direction: 1 | -1): Forms =>
  ofAnyType((type) =>
    reducing((kept, next) => {
      const gaps =
        type === 'untyped' ? Number(ONLY_GAP.test(kept as string)) - Number(ONLY_GAP.test(next as string)) : 0;
      return (gaps || orderOf(type)(next, kept) * direction) > 0 ? next : kept;
    }),
  );

const spread =
  (finish: (variance: number) => number): Forms =>
  (types) =>
    aggregate(types, ['double'], 'double', () => variance(finish));

function declare(name: string, summary: string, result: string, forms: Forms, sql: AggregateForm): FunctionDeclaration {
  return {
    name,
    signature: `${name}(value [, filter])`,
    summary,
    example: { expression: `${name}(x)`, result },
    needs: 'groups',
    forms,
    sql,
  };
}

export const aggregateFunctions: FunctionDeclaration[] = [
  declare('SUM', 'The total of the values.', '9', ofNumbers(sum), sumSql),
  declare('AVG', 'The mean of the values.', '3', ofNumbers(average), averageSql),
  declare('MIN', 'The least value.', '1', extreme(-1), pickingSql('min')),
  declare('MAX', 'The greatest value.', '6', extreme(1), pickingSql('max')),
  declare(
    'COUNT',
    'The number of values that are not NULL. COUNT(*) counts rows.',
    '3',
    ofAnyType(counting, 'bigint'),
    countSql,
  ),
  declare(
    'FIRST',
    'The first value that is not NULL.',
    '1',
    ofAnyType(() => reducing((kept) => kept)),
    pickingSql('arg_min'),
  ),
  declare(
    'LAST',
    'The last value that is not NULL.',
    '6',
    ofAnyType(() => reducing((_, next) => next)),
    pickingSql('arg_max'),
  ),
  declare(
    'MEDIAN',
    'The middle value, or the mean of the middle two.',
    '2',
    ofNumbers((numbers) => percentile(numbers, () => new Decimal(50n))),
    medianSql,
  ),
  declare('VARIANCE', 'The variance of a sample; 0 for one value.', '7', spread(Number), spreadSql(String)),
  declare(
    'STDDEV',
    'The standard deviation of a sample; 0 for one value.',
    '2.6457513110645907',
    spread(Math.sqrt),
    spreadSql((variance) => `sqrt(${variance})`),
  ),
  {
    name: 'PERCENTILE',
    signature: 'PERCENTILE(value, percent [, filter])',
    summary: 'The value at place (n + 1) × percent / 100 in sorted order, interpolated between its neighbours.',
    example: { expression: 'PERCENTILE(x, 62.5)', result: '4' },
    needs: 'groups',
    forms: ofNumbers((numbers, [percent]) => percentile(numbers, percent as Compiled<Decimal | null>), 'decimal'),
    sql: percentileSql,
  },
];
