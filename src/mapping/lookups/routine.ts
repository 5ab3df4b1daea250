// An unconnected lookup, which expressions call as :LKP.name(…).
import { Failure } from '../../common/failure.ts';
import { type Order, orderOf } from '../../language/expression/comparison.ts';
import { Decimal } from '../../language/expression/decimal.ts';
import type { SqlColumn } from '../../language/expression/sql/index.ts';
import type { Native, Type } from '../../language/expression/types.ts';
import { countDistinct, oriented, relabelled } from '../pairing.ts';
import { type Field, isSameName, type Relation, valueSql } from '../relation.ts';
import { findField, type Step } from '../step.ts';
import { cacheKey, loadCache } from './cache.ts';
import { comparisonSql } from './choice.ts';
import { SEVERAL_FIX, SEVERAL_MATCH } from './connected.ts';
import type { LookupOptions } from './options.ts';
import { type RangeSearch, searchOf } from './ranges.ts';

export interface Routine {
  signature: { takes: Type[]; gives: Type };
  /** Absent if a call can fail, which SQL must not, or if SQL would be slow. */
  sql?(args: string[]): SqlColumn;
  load(): Promise<(args: Native[]) => Native>;
}

/** SQL tries each row that meets the equalities. Past this many, a search in memory is faster. */
const MOST_TRIED = 1000;
/** For a key with no more rows, keeping its search would cost much memory and save little. */
const FEW_ROWS = 4;

/** An argument with a fraction must not be rounded to match a whole number. */
function argumentType({ type: { type } }: Field): Type {
  return type === 'integer' || type === 'bigint' ? 'decimal' : type === 'null' ? 'untyped' : type;
}

/** As in SQL, a NaN from a source is greater than any number. */
function totalOrderOf(type: Type): Order {
  const order = orderOf(type);
  if (type !== 'double') return order;
  return (one, other) => order(one, other) || Number(Number.isNaN(one)) - Number(Number.isNaN(other));
}

export async function defineRoutine(
  { on, arguments: names = [], returns = [], multiple, case_sensitive = true }: LookupOptions,
  rows: Relation,
  step: Step,
): Promise<void> {
  const { pipeline } = step;
  if (returns.length !== 1 || multiple === 'all')
    step.problem(
      'arguments',
      'An unconnected lookup gives one value.',
      'Name one column under "returns", and one match.',
    );
  const table = relabelled(step, await step.store(rows, true), []).relation;
  const result = step.field(table, returns[0]?.from ?? '');
  const place = (name: string) => names.findIndex((each) => isSameName(each, name));
  const terms = on.map((written) => {
    const { left, operator, right } = oriented(
      written,
      (name) => (table.isOpen ? place(name) < 0 : findField(table, name)),
      (name) => place(name) >= 0,
    );
    if (place(right) < 0) step.problem(right, `"${right}" is not an argument.`, `Write one of: ${names.join(', ')}.`);
    return { column: step.field(table, left), operator, at: place(right) };
  });
  const takes = names.map(
    (_, at) => terms.filter((term) => term.at === at).map(({ column }) => argumentType(column))[0] ?? 'untyped',
  );
  const [equal, others] = [
    terms.filter(({ operator }) => operator === '='),
    terms.filter(({ operator }) => operator !== '='),
  ];
  const keys = equal.map(({ column }) => column);
  const rowsPerKey =
    multiple === 'error' || others.length > 0 ? table.rows / (await countDistinct(table, keys, step)) : 1;
  const canFail = multiple === 'error' && (!case_sensitive || rowsPerKey > 1);
  const hasLongRanges = others.length > 0 && rowsPerKey > MOST_TRIED;
  const foldedSql = (text: string, { type }: Field): string =>
    case_sensitive || type.type !== 'string' ? text : `upper(${text})`;
  const folded = (value: Native = null): Native =>
    case_sensitive || typeof value !== 'string' ? value : value.toUpperCase();

  function sql(args: string[]): SqlColumn {
    const condition = terms
      .map(
        ({ column, operator, at }) =>
          `${foldedSql(valueSql(column), column)} ${comparisonSql(operator)} ${foldedSql(args[at] ?? '', column)}`,
      )
      .join(' AND ');
    const chosen = `arg_${multiple === 'last' ? 'max' : 'min'}_null(${valueSql(result)}, ${table.order[0]?.id})`;
    return { sql: `(SELECT ${chosen} FROM ${table.from} WHERE ${condition})`, type: result.type };
  }

  async function load(): Promise<(args: Native[]) => Native> {
    const cache = await loadCache(table, keys, [result, ...others.map(({ column }) => column)], pipeline, folded);
    const inequalities = others.map(({ column, operator }) => ({
      operator,
      order: totalOrderOf(argumentType(column)),
    }));
    const boundsOf = (row: Native[]): Native[] =>
      others.map(({ column }, index) => {
        const own = folded(row[index + 1]);
        return own !== null && argumentType(column) !== column.type.type ? new Decimal(BigInt(own as bigint)) : own;
      });
    const searches = new Map<Native[][], RangeSearch>();
    function matching(rows: Native[][], args: Native[]): Native[][] {
      const search = searches.get(rows) ?? searchOf(rows.map(boundsOf), inequalities);
      if (rows.length > FEW_ROWS) searches.set(rows, search);
      const given = others.map(({ at }) => folded(args[at]));
      const wanted = multiple === 'error' ? 'only' : multiple === 'last' ? 'last' : 'first';
      return search(given, wanted).map((place) => rows[place] as Native[]);
    }
    return (args) => {
      const rows = cache.get(cacheKey(equal.map(({ at }) => folded(args[at])))) ?? [];
      const found = others.length > 0 ? matching(rows, args) : rows;
      if (found.length > 1 && multiple === 'error')
        throw new Failure(`${SEVERAL_MATCH} in "${step.name}".`, SEVERAL_FIX);
      return found.at(multiple === 'last' ? -1 : 0)?.[0] ?? null;
    };
  }
  let loaded: ReturnType<typeof load> | undefined;
  pipeline.routines.set(step.name.toLowerCase(), {
    signature: { takes, gives: result.type.type },
    sql: canFail || hasLongRanges ? undefined : sql,
    load() {
      loaded ??= load();
      return loaded;
    },
  });
}
