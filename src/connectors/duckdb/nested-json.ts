// Lists, structs and maps to and from JSON.
import { quoteName } from '../../language/sql/token.ts';
import type { Column } from '../types.ts';
import type { Relation } from './export.ts';
import { nativeType, SYSTEM } from './types.ts';

const NESTED = /^(STRUCT|MAP)\(|\]$/;
/** DuckDB would round the numbers in these, or spell them in a way that no reader expects. */
const UNFIT = /\b(JSON|BLOB|BIT|BIGNUM|UNION|VARIANT)\b/;
const FLOAT = /\bFLOAT(?=$|[[,)])/g;

/** By way of its text, the float 0.1 does not become 0.10000000149. */
function jsonOf(value: string, type: string): string {
  const casts = type.match(FLOAT) ? ['VARCHAR', 'DOUBLE'].map((name) => `::${type.replace(FLOAT, name)}`) : [];
  return `to_json(${value}${casts.join('')})`;
}

export const hasJsonForm = (type: string): boolean => NESTED.test(type) && !UNFIT.test(type);

/** The value that `field` spells exactly, as DuckDB's own text or as JSON. NULL if it does neither. */
export function nestedValue(field: string, type: string): string {
  const [own, fromJson] = [`TRY_CAST(${field} AS ${type})`, `TRY_CAST(${field}::JSON AS ${type})`];
  // DuckDB would tidy a decimal by way of a double, and so hide its lost digits.
  const tidied = type.includes('DECIMAL')
    ? String.raw`regexp_replace(${field}, '("(?:[^"\\]|\\.)*")|\s+', '\1', 'g')`
    : `json(${field})::VARCHAR`;
  return `CASE WHEN ${own}::VARCHAR = ${field} THEN ${own} WHEN NOT json_valid(${field}) THEN NULL
    WHEN ${jsonOf(fromJson, type)}::VARCHAR = ${tidied} THEN ${fromJson} END`;
}

/** A column that JSON cannot hold exactly, as it cannot a NaN, stays DuckDB's text. */
export async function withNestedAsJson(relation: Relation): Promise<Relation> {
  const replaced = new Map<Column, string>();
  for (const column of relation.columns) {
    const type = nativeType(column) ?? '';
    if (!hasJsonForm(type)) continue;
    const json = jsonOf(quoteName(column.name), type);
    const notFinite = `SELECT 1 FROM ${relation.from} WHERE regexp_matches(${json}, '[:,[]-?(NaN|Infinity)') LIMIT 1`;
    if (/FLOAT|DOUBLE/.test(type) && (await relation.withSession((session) => session.select(notFinite))).length > 0)
      continue;
    replaced.set(column, `${json} AS ${quoteName(column.name)}`);
  }
  if (replaced.size === 0) return relation;
  return {
    ...relation,
    from: `(SELECT * REPLACE (${[...replaced.values()].join(', ')}) FROM ${relation.from})`,
    columns: relation.columns.map((column) =>
      replaced.has(column) ? { ...column, type: { kind: 'json' }, native: { system: SYSTEM, type: 'JSON' } } : column,
    ),
  };
}
