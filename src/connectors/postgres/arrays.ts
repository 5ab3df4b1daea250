// Arrays on their way to and from JSON.
import { quoteName } from '../../language/sql/token.ts';
import type { PostgresColumn } from './catalog.ts';

/** In an array of JSON, an element that is an array could not be told from a dimension. */
export const isArray = ({ unlimitedType }: PostgresColumn): boolean => /(?<!^jsonb?)\[\]$/.test(unlimitedType);

/** JSON cannot say that an array starts elsewhere than at 1, so such a one stays text. */
export function readAsJson(column: PostgresColumn): PostgresColumn {
  if (!isArray(column)) return column;
  const name = quoteName(column.name);
  const expression = `CASE WHEN ${name}::text LIKE '[%' THEN to_json(${name}::text) ELSE to_json(${name}) END`;
  return { ...column, type: { kind: 'json' }, portableType: 'json', expression };
}

const TOKEN = /"(?:[^"\\]|\\.)*"|[[\]{]/g;

/** Numbers keep their digits, and `null` means the same. Undefined for what holds an object. */
export function arrayLiteral(json: string): string | undefined {
  if (json.startsWith('"')) return JSON.parse(json);
  let hasObject = false;
  const literal = json.replace(TOKEN, (token) => {
    hasObject ||= token === '{';
    if (token.length === 1) return token === '[' ? '{' : '}';
    return `"${(JSON.parse(token) as string).replace(/["\\]/g, '\\$&')}"`;
  });
  return hasObject ? undefined : literal;
}

/** An array that has been JSON may come back from a store that has only text. No array's own spelling is such JSON. */
export function arrayOfText(text: string): string | undefined {
  if (!/^["[]/.test(text)) return text;
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  return arrayLiteral(text);
}
