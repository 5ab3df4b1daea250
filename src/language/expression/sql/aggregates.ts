// Aggregates in SQL. Each has a part that works on rows, and one that finishes the group's result.
import { Decimal, PRECISION } from '../decimal.ts';
import { adding, decimalType, finite, fitted, multiplying, quotient } from './arithmetic.ts';
import { constant, type Outcome, type SqlCall } from './call.ts';
import { cast, NoSqlForm, Sql } from './value.ts';

type Finish = (sql: SqlCall) => Sql | string;

export interface AggregateForm {
  /** `aggregate` takes a call of a DuckDB aggregate, and gives the name of its result. */
  ofRows(sql: SqlCall, args: Outcome[], order: string, aggregate: (text: string) => string): Finish;
}

export function isAggregateForm(form: object): form is AggregateForm {
  return 'ofRows' in form;
}

interface Rows {
  /** NULL in the rows that do not count. */
  value: Sql;
  /** The arguments between the value and the filter. */
  options: Sql[];
  order: string;
  aggregate(text: string): string;
}

/** No table has 10^12 rows, so a total has room for so many more digits than its terms. */
const DIGITS_OF_ROW_COUNT = 12;

/** DuckDB throws when a total overflows, and nothing can catch that, so a term that might cause it is refused. */
function summable(sql: SqlCall, term: Sql): Sql {
  const room = PRECISION - DIGITS_OF_ROW_COUNT - (isSplit(term) ? 0 : term.scale);
  return term.type === 'decimal' && term.wholeDigits > room ? fitted(sql, term, decimalType(room, term.scale)) : term;
}

/** So many places would leave too few digits for ordinary amounts, so whole parts and fractions are summed apart. */
const isSplit = ({ scale, precision }: Sql): boolean => scale > 10 && precision > PRECISION - DIGITS_OF_ROW_COUNT;

function aggregating(form: (rows: Rows) => Finish, { sums = false, options = 0 } = {}): AggregateForm {
  return {
    ofRows(sql, args, order, aggregate) {
      const [first, ...others] = args as [Outcome, ...Outcome[]];
      const { value: given, error } = sql.continuing(first, (term) => (sums ? summable(sql, term) : term));
      const filter = others[options];
      const counts = filter && (error ? sql.name(filter.value.test) : filter.value.test);
      sql.fail(filter?.error);
      if (error) sql.fail(counts ? `CASE WHEN ${counts} THEN ${error} END` : error);
      const value = counts ? new Sql(`CASE WHEN ${counts} THEN ${given} END`, given) : given;
      return form({
        value: sql.share(value),
        options: others.slice(0, options).map((each) => each.value),
        order,
        aggregate,
      });
    },
  };
}

function total({ value, aggregate }: Rows): (sql: SqlCall) => Sql {
  const sumOf = (term: Sql | string, wholeDigits: number, scale: number): Sql =>
    cast(aggregate(`sum(${term})`), decimalType(wholeDigits + DIGITS_OF_ROW_COUNT, scale));
  if (value.type === 'double') {
    const sum = aggregate(`sum(${value})`);
    return (sql) => finite(sql, sum);
  }
  if (!isSplit(value)) {
    const sum = sumOf(value, value.wholeDigits, value.scale);
    return () => sum;
  }
  const wholes = sumOf(`trunc(${value})`, value.wholeDigits, 0);
  const fractions = sumOf(`${value} - ${cast(`trunc(${value})`, value)}`, 0, value.scale);
  return (sql) => adding('+')(sql, fitted(sql, wholes, decimalType(PRECISION, value.scale)), fractions) as Sql;
}

export const sumSql = aggregating(total, { sums: true });

export const averageSql = aggregating(
  (rows) => {
    const sum = total(rows);
    const count = `NULLIF(${rows.aggregate(`count(${rows.value})`)}, 0)`;
    return (sql) =>
      sql.gives === 'double' ? `(${sum(sql)} / ${count})` : quotient(sql, sum(sql), cast(count, decimalType(19, 0)));
  },
  { sums: true },
);

export const countSql = aggregating(({ value, aggregate }) => {
  const count = aggregate(`count(${(value.facts.constant ?? null) === null ? value : '*'})`);
  return () => count;
});

/** One of the values: DuckDB's `arg_min` and `arg_max` skip NULLs too. */
export function pickingSql(name: 'min' | 'max' | 'arg_min' | 'arg_max'): AggregateForm {
  return aggregating(({ value, order, aggregate }) => {
    if (value.type === 'untyped') throw new NoSqlForm('Values with no type compare as their content says.');
    const picked = aggregate(`${name}(${value}${name.startsWith('arg') ? `, ${order}` : ''})`);
    return () => (value.type === 'null' ? value : new Sql(picked, value));
  });
}

export function spreadSql(finish: (variance: string) => string): AggregateForm {
  return aggregating(({ value, aggregate }) => {
    // DuckDB throws when a variance overflows, so values whose squares might are left out, and give an error.
    const variance = aggregate(`var_samp(CASE WHEN abs(${value}) < 1e140 THEN ${value} END)`);
    const [least, most] = [aggregate(`min(${value})`), aggregate(`max(${value})`)];
    const isSmall = `greatest(-${least}, ${most}) < 1e140`;
    const text = `CASE WHEN ${least} = ${most} THEN 0 WHEN ${isSmall} THEN ${variance} WHEN ${most} IS NOT NULL THEN CAST('inf' AS DOUBLE) END`;
    return (sql) => finite(sql, finish(text));
  });
}

function interpolating({ value, aggregate }: Rows, percent: Decimal): Finish {
  if (percent === null || percent.units < 0n || percent.compare(new Decimal(100n)) > 0) {
    throw new NoSqlForm('Its percent is not from 0 to 100.');
  }
  const list = aggregate(`list(${value}) FILTER (${value} IS NOT NULL)`);
  const share = new Decimal(percent.units, percent.scale + 2).trimmed();
  return (sql) => {
    const sorted = sql.name(`list_sort(${list})`);
    const place = sql.name(`(len(${sorted}) + 1) * ${cast(`'${share}'`, decimalType(19, share.scale))}`);
    const at = (step: number): Sql =>
      sql.share(
        new Sql(`${sorted}[least(greatest(CAST(floor(${place}) AS BIGINT) + ${step}, 1), len(${sorted}))]`, value),
      );
    const fraction = cast(`${place} - floor(${place})`, decimalType(0, share.scale));
    const weight = value.type === 'double' ? cast(fraction, value) : fraction;
    const gap = adding('-')(sql, at(1), at(0)) as Sql;
    return adding('+')(sql, at(0), multiplying(sql, gap, weight) as Sql);
  };
}

export const medianSql = aggregating((rows) => interpolating(rows, new Decimal(50n)));

export const percentileSql = aggregating(
  (rows) => interpolating(rows, constant(rows.options[0] as Sql, 'decimal', 'percent')),
  { options: 1 },
);
