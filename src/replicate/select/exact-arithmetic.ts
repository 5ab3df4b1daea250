// DuckDB divides and averages decimals as floats. Here both stay decimal.
import type { DuckdbSession } from '../../connectors/duckdb/session.ts';
import { nodesOf, parseSelect, printSelect, type SyntaxNode } from './syntax.ts';

const QUOTIENT_SCALE = 16;

const MACROS = `
  CREATE OR REPLACE MACRO millrace_pair(x, y) AS {a: x, b: y};
  CREATE OR REPLACE MACRO millrace_unscaled(x) AS replace(x::VARCHAR, '.', '')::HUGEINT;
  CREATE OR REPLACE MACRO millrace_scale(x) AS length(split_part(x::VARCHAR, '.', 2));
  CREATE OR REPLACE MACRO millrace_shifted(x, places) AS x * ('1' || repeat('0', greatest(places, 0)))::HUGEINT;
  CREATE OR REPLACE MACRO millrace_rounded(n, d) AS n // d + sign(n) * sign(d) * (abs(n % d) * 2 >= abs(d))::INTEGER;
  CREATE OR REPLACE MACRO millrace_exact(a, b) AS millrace_rounded(
      millrace_shifted(millrace_unscaled(a), ${QUOTIENT_SCALE} + millrace_scale(b) - millrace_scale(a)),
      millrace_shifted(millrace_unscaled(b), millrace_scale(a) - millrace_scale(b) - ${QUOTIENT_SCALE})
    )::DECIMAL(38,0) * '0.${'1'.padStart(QUOTIENT_SCALE, '0')}'::DECIMAL(${QUOTIENT_SCALE + 1},${QUOTIENT_SCALE});
  CREATE OR REPLACE MACRO millrace_is_exact(a, b) AS
    regexp_full_match(typeof(a) || ' ' || typeof(b), 'DECIMAL\\S+ (DECIMAL\\S+|\\w*INT(EGER)?)|\\w*INT(EGER)? DECIMAL\\S+')`;

// A CASE would give both outcomes one type. A struct's field, chosen by the operands' types, keeps its own, but a
// macro cannot choose it. The lambda names each operand once, so that nested quotients do not multiply in size.
const QUOTIENT = `
  SELECT list_extract(list_transform(list_value(millrace_pair()), lambda millrace_p: struct_extract(
    {decimals: CASE WHEN millrace_is_exact(millrace_p.a, millrace_p.b) THEN millrace_exact(millrace_p.a, millrace_p.b) END,
     others: millrace_p.a / millrace_p.b},
    CASE WHEN millrace_is_exact(millrace_p.a, millrace_p.b) THEN 'decimals' ELSE 'others' END)), 1)`;

type Call = SyntaxNode & { arguments?: { name: string; expression: SyntaxNode }[] };

function renamed(call: Call, name: string): Call {
  return { ...call, alias: '', function_name: name, qualified_name: { path: [name] } };
}

/** The dividend and the divisor, if the node divides or averages. */
function operandsOf(node: Call): SyntaxNode[] | undefined {
  if (node.function_name === '/') return node.arguments?.map(({ expression }) => expression);
  return /^(avg|mean)$/.test(node.function_name ?? '') ? [renamed(node, 'sum'), renamed(node, 'count')] : undefined;
}

/** The SELECT's text, with every quotient that involves a decimal rounded half up at a fixed scale. */
export async function withExactArithmetic(session: DuckdbSession, sql: string, tree: SyntaxNode): Promise<string> {
  if (!nodesOf(tree).some(operandsOf)) return sql;
  await session.run(MACROS);
  const [template] = (await parseSelect(session, QUOTIENT)).select_list ?? [];
  const rewritten = structuredClone(tree);
  for (const node of nodesOf(rewritten)) {
    const operands = operandsOf(node);
    if (!operands) continue;
    const { alias } = node;
    const quotient = structuredClone(template) as SyntaxNode;
    const pair = nodesOf(quotient).find((part) => part.function_name === 'millrace_pair') as Call;
    pair.arguments = operands.map((expression) => ({ name: '', expression }));
    for (const key of Object.keys(node)) delete node[key as keyof SyntaxNode];
    Object.assign(node, quotient, { alias });
  }
  return printSelect(session, rewritten);
}
