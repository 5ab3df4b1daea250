// An unconnected lookup, which expressions call as :LKP.name(…).
import { Failure } from '../../common/failure.ts';
import { orderOf } from '../../language/expression/comparison.ts';
import { Decimal } from '../../language/expression/decimal.ts';
import type { SqlColumn } from '../../language/expression/sql/index.ts';
import type { Native, Type } from '../../language/expression/types.ts';
import type { Comparison } from '../definition/fields.ts';
import { hasDuplicates, oriented, relabelled } from '../pairing.ts';
import { type Field, isSameName, type Relation, valueSql } from '../relation.ts';
import { findField, type Step } from '../step.ts';
import { cacheKey, loadCache } from './cache.ts';
import { comparisonSql, SEVERAL_FIX, SEVERAL_MATCH } from './connected.ts';
import type { LookupOptions } from './options.ts';

export interface Routine {
  signature: { takes: Type[]; gives: Type };
  /** Absent if a call can fail, which SQL must not. */
  sql?(args: string[]): SqlColumn;
  load(): Promise<(args: Native[]) => Native>;
}

const HOLDS: Record<Comparison, (order: number) => boolean> = {
  '=': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

/** An argument with a fraction must not be rounded to match a whole number. */
function argumentType({ type: { type } }: Field): Type {
  return type === 'integer' || type === 'bigint' ? 'decimal' : type === 'null' ? 'untyped' : type;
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
  const canFail =
    multiple === 'error' &&
    (!case_sensitive ||
      (await hasDuplicates(
        table,
        equal.map(({ column }) => column),
        step,
      )));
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
    const cache = await loadCache(
      table,
      equal.map(({ column }) => column),
      [result, ...others.map(({ column }) => column)],
      pipeline,
      folded,
    );
    const tests = others.map(({ column, operator, at }, index) => {
      const order = orderOf(argumentType(column));
      const isWhole = argumentType(column) !== column.type.type;
      return (row: Native[], args: Native[]) => {
        const [own, given] = [folded(row[index + 1]), folded(args[at])];
        return (
          own !== null &&
          given !== null &&
          HOLDS[operator](order(isWhole ? new Decimal(BigInt(own as bigint)) : own, given))
        );
      };
    });
    return (args) => {
      const found =
        cache
          .get(cacheKey(equal.map(({ at }) => folded(args[at]))))
          ?.filter((row) => tests.every((holds) => holds(row, args))) ?? [];
      if (found.length > 1 && multiple === 'error')
        throw new Failure(`${SEVERAL_MATCH} in "${step.name}".`, SEVERAL_FIX);
      return found.at(multiple === 'last' ? -1 : 0)?.[0] ?? null;
    };
  }
  let loaded: ReturnType<typeof load> | undefined;
  pipeline.routines.set(step.name.toLowerCase(), {
    signature: { takes, gives: result.type.type },
    sql: canFail ? undefined : sql,
    load() {
      loaded ??= load();
      return loaded;
    },
  });
}
