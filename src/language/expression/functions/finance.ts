// Annuities. Each function solves for one unknown in: present × growth + payment × annuity + future = 0.
import { Failure } from '../../../common/failure.ts';
import { type Form, type FunctionDeclaration, strict } from '../declaration.ts';
import { checkedDouble } from '../numbers.ts';

/** `atStart` is 1 when payments fall at the start of each period, and 0 at its end. */
type Solver = (first: number, second: number, third: number, fourth: number, atStart: number) => number;

const growth = (rate: number, terms: number): number => (1 + rate) ** terms;

/** What a payment of 1 in each period has grown to at the end. */
function annuity(rate: number, terms: number, atStart: number): number {
  return rate === 0 ? terms : ((1 + rate * atStart) * Math.expm1(terms * Math.log1p(rate))) / rate;
}

const futureValue: Solver = (rate, terms, payment, present, atStart) =>
  -(present * growth(rate, terms) + payment * annuity(rate, terms, atStart));

const presentValue: Solver = (rate, terms, payment, future, atStart) =>
  -(future + payment * annuity(rate, terms, atStart)) / growth(rate, terms);

const periodicPayment: Solver = (rate, terms, present, future, atStart) =>
  -(future + present * growth(rate, terms)) / annuity(rate, terms, atStart);

const periods: Solver = (rate, present, payment, future, atStart) => {
  if (rate === 0) return -(present + future) / payment;
  const perpetuity = (payment * (1 + rate * atStart)) / rate;
  return Math.log((perpetuity - future) / (perpetuity + present)) / Math.log1p(rate);
};

/** Beyond these a rate has no meaning. The usual ones come first, as an equation can have two roots. */
const RATE_BRACKETS = [
  [0, 0.1],
  [-0.1, 0],
  [0.1, 1],
  [-0.5, -0.1],
  [1, 100],
  [-0.999999, -0.5],
] as const;

/** By bisection, which cannot wander off as Newton's method does on long loans. */
const interestRate: Solver = (terms, payment, present, future, atStart) => {
  const side = (rate: number): number => Math.sign(futureValue(rate, terms, payment, present, atStart) - future);
  if (side(0) === 0) return 0;
  const bracket = RATE_BRACKETS.find(([from, to]) => side(from) * side(to) <= 0);
  if (!bracket)
    throw new Failure('No interest rate fits these amounts.', 'Give money paid out and money received opposite signs.');
  let [low, high]: readonly [number, number] = bracket;
  for (let step = 0; step < 100; step++) {
    const middle = (low + high) / 2;
    if (side(middle) === side(low)) low = middle;
    else high = middle;
  }
  return high;
};

function solving(solve: Solver): () => Form[] {
  return () => [
    strict(
      ['double', 'double', 'double', 'double?', 'integer?'],
      'double',
      (first, second, third, fourth = 0, type = 0) =>
        checkedDouble(solve(first, second, third, fourth, type === 0 ? 0 : 1)),
    ),
  ];
}

const WITHOUT_SQL = { reason: 'DuckDB lacks expm1 and log1p, without which small rates lose their digits.' };

export const financeFunctions: FunctionDeclaration[] = [
  {
    name: 'PV',
    signature: 'PV(rate, terms, payment [, future_value [, at_start]])',
    summary: 'The present value of a series of payments. Money paid out is negative.',
    example: { expression: 'ROUND(PV(0.05, 10, -100), 2)', result: '772.17' },
    forms: solving(presentValue),
    sql: WITHOUT_SQL,
  },
  {
    name: 'FV',
    signature: 'FV(rate, terms, payment [, present_value [, at_start]])',
    summary: 'The future value of a series of payments.',
    example: { expression: 'ROUND(FV(0.05, 10, -100), 2)', result: '1257.79' },
    forms: solving(futureValue),
    sql: WITHOUT_SQL,
  },
  {
    name: 'PMT',
    signature: 'PMT(rate, terms, present_value [, future_value [, at_start]])',
    summary: 'The payment in each period of a loan.',
    example: { expression: 'ROUND(PMT(0.01, 12, 1000), 2)', result: '-88.85' },
    forms: solving(periodicPayment),
    sql: WITHOUT_SQL,
  },
  {
    name: 'NPER',
    signature: 'NPER(rate, present_value, payment [, future_value [, at_start]])',
    summary: 'The number of periods that a loan runs for.',
    example: { expression: 'ROUND(NPER(0.01, 1000, -88.85), 2)', result: '12' },
    forms: solving(periods),
    sql: WITHOUT_SQL,
  },
  {
    name: 'RATE',
    signature: 'RATE(terms, payment, present_value [, future_value [, at_start]])',
    summary: 'The interest rate for each period of a loan.',
    example: { expression: 'ROUND(RATE(12, -88.85, 1000), 4)', result: '0.01' },
    forms: solving(interestRate),
    sql: WITHOUT_SQL,
  },
];
