// The parts of a SELECT's WHERE that a source can apply first. DuckDB still applies all of it.
import type { Rows } from '../../connectors/database.ts';
import { MOST_DIGITS, nativeType } from '../../connectors/duckdb/types.ts';
import { converterFor } from '../../connectors/loading/conversion.ts';
import type { Condition } from '../../connectors/selection.ts';
import type { Column } from '../../connectors/types.ts';
import { isMoment } from '../rows/values.ts';
import { lineage, nodesOf, type SyntaxNode } from './syntax.ts';

export interface Pushdown {
  conditions(rows: Rows): Condition[];
  /** The table's column behind one of the result, if leaving out rows by it changes no other row. */
  originOf(name: string): string | undefined;
}

const COMPARISONS: Record<string, [Condition['operator'], mirrored: Condition['operator']]> = {
  COMPARE_EQUAL: ['in', 'in'],
  COMPARE_LESSTHAN: ['<', '>'],
  COMPARE_LESSTHANOREQUALTO: ['<=', '>='],
  COMPARE_GREATERTHAN: ['>', '<'],
  COMPARE_GREATERTHANOREQUALTO: ['>=', '<='],
};
const MOST_VALUES = 1000;

type Test = [column: SyntaxNode | undefined, Condition['operator'], values: (SyntaxNode | undefined)[]];

function testsOf(node: SyntaxNode | undefined): Test[] {
  const { type = '', children = [], left, right, input, lower, upper } = node ?? {};
  if (type === 'CONJUNCTION_AND') return children.flatMap(testsOf);
  if (type === 'COMPARE_IN') return [[children[0], 'in', children.slice(1)]];
  if (type === 'COMPARE_BETWEEN')
    return [
      [input, '>=', [lower]],
      [input, '<=', [upper]],
    ];
  const [operator, mirrored] = COMPARISONS[type] ?? [];
  return operator && mirrored
    ? [
        [left, operator, [right]],
        [right, mirrored, [left]],
      ]
    : [];
}

/** As wire text that fits the column, or undefined if it would have to be rounded. */
export function fitted(text: string, { type }: Column): string | undefined {
  const convert = converterFor({ kind: 'text' }, { type });
  return convert ? convert(text) : text;
}

/** A constant that means the same to the source as to DuckDB. */
function constantFor(
  node: SyntaxNode | undefined,
  column: Column,
  operator: Condition['operator'],
): string | undefined {
  const { type } = column;
  const cast = node?.type === 'OPERATOR_CAST' ? (node.type_expr?.type_name?.toUpperCase() ?? '?') : undefined;
  const { kind, text = '' } = (cast ? node?.child : node)?.literal ?? {};
  if (isMoment(type) && kind === 'STRING') {
    const isWhole = !cast || (cast === 'DATE' ? text.length === 10 : /^(TIMESTAMP|DATETIME)$/.test(cast));
    return isWhole && /^\d{4}-\d\d-\d\d([ T][\d:.]+)?$/.test(text) ? fitted(text, column) : undefined;
  }
  if (cast) return undefined;
  if (type.kind === 'text')
    return kind === 'STRING' && operator === 'in' && (nativeType(column) ?? 'VARCHAR') === 'VARCHAR'
      ? fitted(text, column)
      : undefined;
  const isExact = type.kind === 'integer' || (type.kind === 'decimal' && (type.precision ?? Infinity) <= MOST_DIGITS);
  return isExact && kind !== 'STRING' && /^-?\d{1,19}(\.\d{1,18})?$/.test(text) ? fitted(text, column) : undefined;
}

/** Whether each row of the result comes from one row of one table, whatever the other rows hold. */
export function isRowWise(tree: SyntaxNode): boolean {
  const looksFurther = (node: SyntaxNode) => /^(WINDOW|SUBQUERY|LIMIT|DISTINCT)/.test(node.type ?? '') || !!node.sample;
  return (
    lineage(tree) !== undefined &&
    !tree.group_sets?.length &&
    !tree.having &&
    !nodesOf(tree).some(looksFurther) &&
    tree.aggregate_handling === 'STANDARD_HANDLING'
  );
}

/** For the table in the outermost FROM, if that is its only use. */
export function pushdownOf(tree: SyntaxNode, table: string): Pushdown | undefined {
  const from = tree.from_table;
  const uses = nodesOf(tree).filter((node) => node.table_name?.toLowerCase() === table.toLowerCase());
  const isAlone = from?.type === 'BASE_TABLE' && uses.length === 1 && uses[0] === from;
  if (!isAlone || from.column_name_alias?.length || from.sample || tree.sample || tree.cte_map?.map.length)
    return undefined;
  const owner = (from.alias || table).toLowerCase();

  function condition(rows: Rows, [reference, operator, constants]: Test): Condition | [] {
    const path =
      reference?.type === 'COLUMN_REF' ? (reference.column_names ?? []).map((part) => part.toLowerCase()) : [];
    const [column, twin] = rows.columns.filter(({ name }) => name.toLowerCase() === path.at(-1));
    if (!column || twin || (path.length > 1 && path.at(-2) !== owner) || constants.length > MOST_VALUES) return [];
    const values = constants.flatMap((constant) => constantFor(constant, column, operator) ?? []);
    return values.length === constants.length ? { column: column.name, operator, values } : [];
  }
  return {
    conditions: (rows) => testsOf(tree.where_clause).flatMap((test) => condition(rows, test)),
    originOf: (name) => (isRowWise(tree) ? lineage(tree)?.originOf(name.toLowerCase()) : undefined),
  };
}

export function narrowed(rows: Rows, where: Condition[]): Rows {
  return (where.length > 0 && rows.select?.({ where })) || rows;
}
