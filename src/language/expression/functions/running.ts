// Functions that remember earlier rows of a mapping.
import { Failure } from '../../../common/failure.ts';
import { orderOf } from '../comparison.ts';
import { hooksOf } from '../compile.ts';
import { type Compiled, type Form, type FunctionDeclaration, lazy, type RowType } from '../declaration.ts';
import { checkedBigint, checkedInteger } from '../numbers.ts';
import type { Type } from '../types.ts';
import { average, type Fold, filtered, filterParameter, type Numbers, numbersFor, type Present, sum } from './folds.ts';

/** A row that is NULL or filtered out gives the result so far. */
function running(read: Compiled, fold: Fold): Compiled {
  return () => {
    const value = read();
    if (value !== null) fold.add(value);
    return fold.result();
  };
}

function cumulative([type, filter]: readonly Type[]): Form[] {
  const numbers = numbersFor(type);
  return [
    lazy<[Compiled, Compiled?]>([numbers.type, filterParameter(filter)], numbers.type, ([value, counts]) =>
      running(filtered(value, counts), sum(numbers)),
    ),
  ];
}

/** The window is summed afresh for each row: taking a double out of a total again would leave its rounding behind. */
function windowOf(size: Compiled<number | null>, start: () => Fold): Fold {
  const recent: Present[] = [];
  return {
    add: (value) => recent.push(value),
    result() {
      const rows = size();
      if (rows === null || rows < 1)
        throw new Failure(`A window cannot have ${rows ?? 'NULL'} rows.`, 'Give 1 or more.');
      if (recent.length < rows) return null;
      recent.splice(0, recent.length - rows);
      const fold = start();
      for (const value of recent) fold.add(value);
      return fold.result();
    },
  };
}

function moving(start: (numbers: Numbers) => Fold): FunctionDeclaration['forms'] {
  return ([type, , filter]) => {
    const numbers = numbersFor(type);
    return [
      lazy<[Compiled, Compiled<number | null>, Compiled?]>(
        [numbers.type, 'integer', filterParameter(filter)],
        numbers.type,
        ([value, size, counts]) =>
          running(
            filtered(value, counts),
            windowOf(size, () => start(numbers)),
          ),
      ),
    ];
  };
}

const REMEMBERS = { reason: 'It depends on the rows before.', keepsScale: true };

type Changing = Pick<FunctionDeclaration, 'needs' | 'setsVariable' | 'forms' | 'sql'>;

/** With a direction, only a greater or a lesser value replaces the variable's. NULL never does. */
function setting(direction: 1 | -1 | undefined): Changing {
  const form = (type: Type): Form =>
    lazy<[Compiled, Compiled]>([type, type], type, ([, read], context, [name]) => {
      const mapping = hooksOf(context);
      const variable = mapping.variable(name as string);
      const order = orderOf(type);
      return () => {
        const value = read();
        if (value === null) return variable.current;
        const rowType = mapping.rowType();
        const replaces = direction
          ? rowType === 'insert' && (variable.current === null || order(value, variable.current) * direction > 0)
          : rowType === 'insert' || rowType === 'update';
        if (replaces) variable.current = value;
        return direction ? variable.current : value;
      };
    });
  return { needs: 'rows', setsVariable: true, forms: ([type = 'null']) => [form(type)], sql: REMEMBERS };
}

const COUNT_STEPS: Record<RowType, bigint> = { insert: 1n, update: 0n, delete: -1n, reject: 0n };

function countingRows([type]: readonly Type[]): Form[] {
  if (type !== 'integer' && type !== 'bigint') {
    throw new Failure(
      'SETCOUNTVARIABLE needs a variable that holds whole numbers.',
      'Declare it as integer or bigint.',
    );
  }
  const checked = type === 'integer' ? checkedInteger : checkedBigint;
  return [
    lazy([type], type, (_, context, [name]) => {
      const mapping = hooksOf(context);
      const variable = mapping.variable(name as string);
      return () => {
        variable.current = checked(BigInt((variable.current ?? 0) as number | bigint) + COUNT_STEPS[mapping.rowType()]);
        return variable.current;
      };
    }),
  ];
}

export const runningFunctions: FunctionDeclaration[] = [
  {
    name: 'CUME',
    signature: 'CUME(value [, filter])',
    summary: 'The total of this row and all before it.',
    example: { expression: 'CUME(x)', result: '9' },
    needs: 'rows',
    forms: cumulative,
    sql: REMEMBERS,
  },
  {
    name: 'MOVINGSUM',
    signature: 'MOVINGSUM(value, rows [, filter])',
    summary: 'The total of the last so many values, or NULL until there are that many.',
    example: { expression: 'MOVINGSUM(x, 2)', result: '8' },
    needs: 'rows',
    forms: moving(sum),
    sql: REMEMBERS,
  },
  {
    name: 'MOVINGAVG',
    signature: 'MOVINGAVG(value, rows [, filter])',
    summary: 'The mean of the last so many values, or NULL until there are that many.',
    example: { expression: 'MOVINGAVG(x, 2)', result: '4' },
    needs: 'rows',
    forms: moving(average),
    sql: { reason: REMEMBERS.reason },
  },
  {
    name: 'SETVARIABLE',
    signature: 'SETVARIABLE($$variable, value)',
    summary: 'Sets the value that a good run saves, and gives it. The variable still reads as its start value.',
    example: { expression: 'SETVARIABLE($$v, x)', result: '6' },
    ...setting(undefined),
  },
  {
    name: 'SETMAXVARIABLE',
    signature: 'SETMAXVARIABLE($$variable, value)',
    summary: 'Keeps the greatest value so far in the variable, and gives it.',
    example: { expression: 'SETMAXVARIABLE($$v, x)', result: '6' },
    ...setting(1),
  },
  {
    name: 'SETMINVARIABLE',
    signature: 'SETMINVARIABLE($$variable, value)',
    summary: 'Keeps the least value so far in the variable, and gives it.',
    example: { expression: 'SETMINVARIABLE($$v, -x)', result: '-6' },
    ...setting(-1),
  },
  {
    name: 'SETCOUNTVARIABLE',
    signature: 'SETCOUNTVARIABLE($$variable)',
    summary: 'Adds 1 to the variable for a row to insert, takes 1 off for a row to delete, and gives the count.',
    example: { expression: 'SETCOUNTVARIABLE($$v)', result: '3' },
    needs: 'rows',
    setsVariable: true,
    forms: countingRows,
    sql: REMEMBERS,
  },
];
