// A field that mixes strings with other values is a column of JSON, whose strings are in quotes. It stays so in a
// query's result, but loses them wherever the query takes it for text.
import type { DuckdbSession } from '../../connectors/duckdb/session.ts';
import type { Column } from '../../connectors/types.ts';
import { nodesOf, parseSelect, printSelect, type SyntaxNode } from '../../replicate/select/syntax.ts';

const TAKES_TEXT = new RegExp(
  String.raw`^(!?~~[*~]?|\|\||\^@|\w*like_escape|regexp_\w+|[ul]case|upper|lower|[lr]?trim|[lr]pad|left|right|` +
    'substr(ing)?|concat(_ws)?|(char_|character_)?length|len|strlen|contains|(starts|ends)_with|prefix|suffix|' +
    'position|strpos|instr|replace|translate|reverse|split_part|string_(split|agg)|(try_)?strptime|md5|sha\\d+)$',
);

type Call = SyntaxNode & { arguments?: { expression: SyntaxNode }[] };

function textOperands(node: Call): (SyntaxNode | undefined)[] {
  const { type = '', function_name: name = '', type_expr: target, children = [] } = node;
  if (TAKES_TEXT.test(name)) return node.arguments?.map(({ expression }) => expression) ?? [];
  if (type === 'OPERATOR_CAST') return /^(VARCHAR|TEXT|STRING)$/i.test(target?.type_name ?? '') ? [node.child] : [];
  const compared = type.startsWith('COMPARE') ? [node.left, node.right, node.input, node.lower, ...children] : [];
  return compared.some((operand) => operand?.literal?.kind === 'STRING') ? compared : [];
}

/** The SELECT as text and as a tree. */
export async function withMixedFieldsAsText(
  session: DuckdbSession,
  sql: string,
  tree: SyntaxNode,
  columns: Column[],
): Promise<[string, SyntaxNode]> {
  const mixed = new Set(columns.flatMap(({ name, type }) => (type.kind === 'json' ? name.toLowerCase() : [])));
  if (mixed.size === 0) return [sql, tree];
  const rewritten = structuredClone(tree);
  const nodes = nodesOf(rewritten);
  // An inner SELECT may give the name to something else.
  for (const node of nodes)
    if (node.alias && !rewritten.select_list?.includes(node)) mixed.delete(node.alias.toLowerCase());
  const fields = nodes
    .flatMap(textOperands)
    .filter((node) => mixed.has(node?.column_names?.at(-1)?.toLowerCase() ?? ''));
  if (fields.length === 0) return [sql, tree];
  const [template] = (await parseSelect(session, "SELECT to_json(field) ->> '$'")).select_list ?? [];
  for (const field of fields as SyntaxNode[]) {
    const text = structuredClone(template);
    for (const part of nodesOf(text)) part.column_names &&= field.column_names;
    delete field.column_names;
    Object.assign(field, text);
  }
  return [await printSelect(session, rewritten), rewritten];
}
