// What a SELECT reads and passes on, found in the syntax tree that DuckDB's own parser gives.
import { Failure } from '../../common/failure.ts';
import type { TableName } from '../../connectors/database.ts';
import type { DuckdbSession } from '../../connectors/duckdb/session.ts';
import { quoteText } from '../../language/sql/literal.ts';

/** The fields that are looked at here. A node has those of its type. */
export interface SyntaxNode {
  type?: string;
  alias?: string;
  schema_name?: string;
  table_name?: string;
  column_name_alias?: string[];
  column_names?: string[];
  using_columns?: string[];
  ref_type?: string;
  function_name?: string;
  qualified_name?: { path: string[] };
  cte_map?: { map: { key: string }[] };
  from_table?: SyntaxNode;
  select_list?: SyntaxNode[];
  group_sets?: unknown[];
  replace_list?: { key: string }[];
  rename_list?: unknown[];
  expr?: unknown;
  where_clause?: SyntaxNode;
  having?: unknown;
  sample?: unknown;
  aggregate_handling?: string;
  children?: SyntaxNode[];
  child?: SyntaxNode;
  left?: SyntaxNode;
  right?: SyntaxNode;
  input?: SyntaxNode;
  lower?: SyntaxNode;
  upper?: SyntaxNode;
  literal?: { kind: string; text: string };
  type_expr?: { type_name?: string };
}

export async function parseSelect(session: DuckdbSession, sql: string): Promise<SyntaxNode> {
  const [row] = await session.select<{ json: string }>(`SELECT json_serialize_sql(${quoteText(sql)}) AS json`);
  // A missing location is a number too large for JavaScript to hand back.
  const parsed = JSON.parse(row?.json ?? '', (key, value) => (key.startsWith('query_location') ? undefined : value));
  if (!parsed.error && parsed.statements.length === 1) return parsed.statements[0].node;
  const cause = parsed.error_type === 'parser' ? parsed.error_message : 'it must be one SELECT statement';
  throw new Failure(`The SELECT cannot be read: ${cause}.`, "It is written in DuckDB's SQL, with names in [brackets].");
}

export async function printSelect(session: DuckdbSession, node: SyntaxNode): Promise<string> {
  const json = JSON.stringify({ error: false, statements: [{ node, named_param_map: [] }] });
  const [row] = await session.select<{ sql: string }>(`SELECT json_deserialize_sql(${quoteText(json)}) AS sql`);
  return row?.sql ?? '';
}

/** Every node, children before their parents. */
export function nodesOf(value: unknown): SyntaxNode[] {
  if (typeof value !== 'object' || value === null) return [];
  const children = Object.values(value).flatMap(nodesOf);
  return Array.isArray(value) ? children : [...children, value];
}

export function tablesRead(tree: SyntaxNode): (TableName & { mayBeLocal: boolean })[] {
  const nodes = nodesOf(tree);
  const local = new Set(nodes.flatMap((node) => node.cte_map?.map.map(({ key }) => key.toLowerCase()) ?? []));
  return nodes
    .filter((node) => node.type === 'BASE_TABLE')
    .map(({ schema_name: schema, table_name: name = '' }) => ({
      schema: schema || undefined,
      name,
      mayBeLocal: !schema && local.has(name.toLowerCase()),
    }));
}

/** The names of the result's columns that depend on no row, such as a constant or the time. */
export function constantColumns(tree: SyntaxNode): string[] {
  const readsRows = ({ type = '', column_names: path = [], function_name: name }: SyntaxNode) =>
    /^(STAR|SUBQUERY|WINDOW|POSITIONAL)/.test(type) ||
    /^count/.test(name ?? '') ||
    (type === 'COLUMN_REF' && !/^(current_|localtime)/i.test(path.join('.')));
  return (tree.select_list ?? []).flatMap((item) => (item.alias && !nodesOf(item).some(readsRows) ? item.alias : []));
}

/** In lower case, every name that may be a column's. Undefined if columns are also used without being named. */
export function namesUsed(tree: SyntaxNode): Set<string> | undefined {
  const nodes = nodesOf(tree);
  const lower = (name = '') => name.toLowerCase();
  const tables = new Set(
    nodes.flatMap((node) => (node.type === 'BASE_TABLE' ? lower(node.alias || node.table_name) : [])),
  );
  const usesAll = ({ type = '', ref_type, column_name_alias, column_names }: SyntaxNode) =>
    ['STAR', 'POSITIONAL_REFERENCE', 'PIVOT', 'SHOW_REF'].includes(type) ||
    ref_type === 'NATURAL' ||
    !!column_name_alias?.length ||
    (column_names?.length === 1 && tables.has(lower(column_names[0])));
  if (nodes.some(usesAll)) return undefined;
  return new Set(
    nodes.flatMap((node) => [...(node.column_names ?? []), ...(node.using_columns ?? [])]).map((name) => lower(name)),
  );
}

/**
 * For a SELECT that gives at most one row for each row of one table: that table, and which of its columns
 * a result column is, if it is one unchanged. Names are in lower case.
 */
export function lineage(
  tree: SyntaxNode,
): { table: TableName; originOf(name: string): string | undefined } | undefined {
  const { from_table: from, select_list: items = [] } = tree;
  const multiplies = (node: SyntaxNode) =>
    /^(unnest|unlist|generate_subscripts|regexp_split_to_table)$/.test(node.function_name ?? '');
  const isOneTable = from?.type === 'BASE_TABLE' && !from.column_name_alias?.length && !tree.cte_map?.map.length;
  if (!isOneTable || (tree.group_sets?.length ?? 0) > 1 || nodesOf(items).some(multiplies)) return undefined;

  const owner = (from.alias || from.table_name)?.toLowerCase();
  const origins = new Map<string, string | undefined>();
  let passesTheRest = false;
  for (const { type, alias, column_names: path = [], replace_list = [], rename_list = [], expr } of items) {
    const isColumn = type === 'COLUMN_REF' && (path.length === 1 || path.at(-2)?.toLowerCase() === owner);
    const name = alias || path.at(-1);
    if (name) origins.set(name.toLowerCase(), isColumn ? path.at(-1)?.toLowerCase() : undefined);
    for (const { key } of replace_list) origins.set(key.toLowerCase(), undefined);
    passesTheRest ||= type === 'STAR' && rename_list.length === 0 && !expr;
  }
  return {
    table: { schema: from.schema_name || undefined, name: from.table_name ?? '' },
    originOf: (name) => (origins.has(name) || !passesTheRest ? origins.get(name) : name),
  };
}
