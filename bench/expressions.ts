// Expressions alone, with no reading or writing: their SQL beside hand-written SQL, and their closures for each row.
import { DuckDBInstance } from '@duckdb/node-api';
import { checkExpression, parseExpression } from '../src/language/expression/index.ts';
import { type ColumnType, compileExpression, SqlSelect, sqlType } from '../src/language/expression/sql/index.ts';
import { nativeOf } from '../src/language/expression/values.ts';
import { medians, report } from './measure.ts';

const ROWS = Number(process.env.ROWS ?? 5_000_000);

const COLUMNS: Record<string, [ColumnType, string]> = {
  quantity: [{ type: 'bigint' }, 'i % 20 + 1'],
  price: [{ type: 'decimal', precision: 12, scale: 2 }, 'i % 99991 / 100'],
  ratio: [{ type: 'double' }, 'i % 977 / 7'],
  name: [{ type: 'string' }, "' customer ' || i % 5000"],
  digits: [{ type: 'string' }, 'i % 99991 / 100'],
  written: [{ type: 'string' }, "DATE '2015-01-01' + CAST(i % 3000 AS INTEGER)"],
  placed: [{ type: 'datetime' }, "TIMESTAMP '2015-01-01' + to_minutes(i)"],
};

/** The hand-written SQL checks nothing, and divides as doubles. */
const CASES = [
  ['ROUND(price * quantity * 1.2, 2)', 'round(price * quantity * 1.2, 2)'],
  ['price / quantity', 'price / quantity'],
  ['quantity * 3 + 1', 'quantity * 3 + 1'],
  ['ROUND(ratio * 1.2, 2)', 'round(ratio * 1.2, 2)'],
  [
    "IIF(price > 500 AND quantity < 9, 'big', 'small')",
    "CASE WHEN price > 500 AND quantity < 9 THEN 'big' ELSE 'small' END",
  ],
  ['UPPER(LTRIM(RTRIM(name)))', 'upper(trim(name))'],
  ["SUBSTR(name, 2, 4) || '-' || quantity", "substr(name, 2, 4) || '-' || quantity"],
  ['TO_DECIMAL(digits, 2)', 'CAST(digits AS DECIMAL(18,2))'],
  ["TO_DATE(written, 'YYYY-MM-DD')", "strptime(written, '%Y-%m-%d')"],
  ["TO_CHAR(placed, 'YYYYMM')", "strftime(placed, '%Y%m')"],
  ["ADD_TO_DATE(TRUNC(placed), 'MM', 1)", "date_trunc('day', placed) + INTERVAL 1 MONTH"],
];

const context = { now: Date.now(), timeZone: 'UTC', random: Math.random };

async function seconds(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

export default async function expressions(): Promise<void> {
  const database = await (await DuckDBInstance.create()).connect();
  const columns = Object.entries(COLUMNS).map(([name, [type, sql]]) => `CAST(${sql} AS ${sqlType(type)}) AS ${name}`);
  await database.run(`CREATE TABLE orders AS SELECT ${columns} FROM range(${ROWS}) rows(i)`);
  const sample = (
    await database.runAndReadAll('SELECT CAST(COLUMNS(*) AS VARCHAR) FROM orders LIMIT 1000')
  ).getColumnsObjectJS();

  for (const [text, byHand] of CASES) {
    const { tree } = checkExpression(parseExpression(text), ({ name }) => COLUMNS[name][0].type as never, {
      rows: true,
    });
    const select = new SqlSelect({ context, bind: ({ name }) => ({ sql: name, type: COLUMNS[name][0] }) });
    const result = select.add(tree);
    if ('reason' in result) throw new Error(result.reason);

    let row = 0;
    const reader = (values: unknown[]) => () => values[row] as never;
    const natives = (name: string) =>
      sample[name].map((text) => nativeOf({ type: COLUMNS[name][0].type, text } as never, 'UTC'));
    const run = compileExpression(
      tree,
      { value: ({ name }) => reader(natives(name)), spelling: ({ name }) => reader(sample[name]) },
      context,
    );

    const [ours, theirs, closures] = await medians(3, [
      () =>
        seconds(() =>
          database.run(`SELECT max(${result.value}), max(${result.error ?? 'NULL'}) FROM ${select.rows('orders')}`),
        ),
      () => seconds(() => database.run(`SELECT max(${byHand}) FROM orders`)),
      () =>
        seconds(() => {
          for (let pass = 0; pass < 200; pass++) for (row = 0; row < 1000; row++) run();
        }),
    ]);
    const work = `${text.replaceAll('|', '\\|')}, ${ROWS} rows (in TypeScript, ${Math.round(closures * 5000)} ns a row)`;
    report({ work, ours, beside: 'hand-written SQL', theirs });
  }
}
