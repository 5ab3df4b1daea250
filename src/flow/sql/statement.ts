// From SQL with expressions and `?` marks to one text, in which every value is escaped for its place.
import { Failure } from '../../common/failure.ts';
import { isPlainNumber } from '../../connectors/loading/numbers.ts';
import type { LogicalType } from '../../connectors/types.ts';
import { SQL_RULES, type SqlDialect } from '../../language/sql/dialect.ts';
import { tokenize } from '../../language/sql/lexer.ts';
import { renderSql } from '../../language/sql/render.ts';
import { HOLE, isSignificant, spelling } from '../../language/sql/token.ts';
import type { Insert, Template } from '../../language/template.ts';
import type { Value } from '../../language/value.ts';
import type { Expression } from '../expressions.ts';
import type { Item } from '../item.ts';
import { isoOf, parsePattern } from '../records/dates.ts';

type Kind = LogicalType['kind'];

/** The numbers of java.sql.Types. The first of each kind is the one that is written. */
export const JDBC_TYPES: Partial<Record<Kind, number[]>> = {
  text: [12],
  boolean: [16, -7],
  integer: [-5, 4, 5, -6],
  decimal: [3, 2],
  float: [8, 6, 7],
  date: [91],
  time: [92],
  timestamp: [93],
  timestamptz: [2014],
  binary: [-3, -2, -4, 2004],
};
const BEFORE_TABLE = /^(FROM|JOIN|INTO|UPDATE|TABLE|TRUNCATE|EXISTS)$/;

/** A value of a result or a record, to stand in a statement. */
export function sqlValue(text: string | null, kind: Kind): Value {
  const isNumber = kind === 'integer' || kind === 'decimal' || kind === 'float';
  return { type: isNumber ? (kind === 'float' ? 'double' : 'decimal') : 'string', text };
}

function bytesLiteral(text: string, format: string | undefined, dialect: SqlDialect, source: string): string {
  const encoding = format === 'hex' || format === 'base64' ? format : 'utf8';
  const bytes = Buffer.from(text, encoding);
  const plain = (spelt: string) => (encoding === 'hex' ? spelt.toLowerCase() : spelt.replace(/=+$/, ''));
  if (plain(bytes.toString(encoding)) !== plain(text)) throw new Failure(`${source} is not valid ${encoding}.`);
  const hex = bytes.toString('hex');
  const literals: Partial<Record<SqlDialect, string>> = {
    postgres: `'\\x${hex}'::bytea`,
    duckdb: `unhex('${hex}')`,
    mssql: `0x${hex}`,
    oracle: `HEXTORAW('${hex}')`,
  };
  return literals[dialect] ?? `x'${hex}'`;
}

function argument(item: Item | undefined, number: number, dialect: SqlDialect): Insert {
  const name = `sql.args.${number}`;
  const source = `${name}.value`;
  const [type, text, format] = ['type', 'value', 'format'].map((part) => item?.get(`${name}.${part}`));
  if (type === undefined || !/^-?\d+$/.test(type.trim()))
    throw new Failure(`The statement's "?" number ${number} has no type.`, `Set ${name}.type, such as 12 for text.`);
  const as = (value: Value): Insert => ({ source, value });
  if (text === undefined) return as({ type: 'string', text: null });
  const [kind = 'text'] = (Object.entries(JDBC_TYPES).find(([, codes]) => codes.includes(Number(type))) ??
    []) as Kind[];
  const refuse = (what: string): never => {
    throw new Failure(`${source} is not ${what}.`, `Correct it, or ${name}.type.`);
  };
  if (kind === 'text') return as(sqlValue(text, kind));
  if (kind === 'binary') return as({ type: 'sql', text: bytesLiteral(text, format, dialect, source) });
  if (kind === 'boolean') {
    if (!/^(true|false|t|f|0|1)$/i.test(text)) refuse('true or false');
    return as({ type: 'sql', text: /^[t1]/i.test(text) ? ' TRUE ' : ' FALSE ' });
  }
  if (kind === 'integer' && !/^[-+]?\d+$/.test(text)) refuse('a whole number');
  if (kind !== 'date' && !kind.startsWith('time')) return as(sqlValue(text, kind));
  if (format ? format.startsWith('ISO_') : !/^-?\d+$/.test(text)) return as(sqlValue(text, kind));
  const nanos = format ? parsePattern(text, format) : BigInt(text) * 1_000_000n;
  // An instant keeps its Z, so that the server's zone cannot move it.
  const iso = nanos === undefined ? undefined : isoOf(nanos, kind === 'timestamp' && !format ? 'timestamptz' : kind);
  return as(sqlValue(iso ?? refuse(`a ${kind}${format ? ` of the form ${format}` : ''}`), kind));
}

/** An expression's value is a number or a string, except that where a table belongs it must be a plain name. */
export function bindSql(parts: Template['parts'], item: Item | undefined, dialect: SqlDialect): string {
  const inserts = parts.filter((part) => typeof part !== 'string');
  if (parts.some((part) => typeof part === 'string' && part.includes(HOLE)))
    throw new Failure('The SQL holds a NUL character.', 'Remove it.');
  const sql = parts.map((part) => (typeof part === 'string' ? part : HOLE)).join('');
  const hasArguments = item?.get('sql.args.1.type') !== undefined;
  if (inserts.length === 0 && !hasArguments) return sql;

  const bound: Template['parts'] = [];
  let [marks, previous, beforeThat] = [0, '', ''];
  for (const token of tokenize(sql, SQL_RULES[dialect])) {
    const isTable = token.text === HOLE && BEFORE_TABLE.test(previous) && beforeThat !== 'DISTINCT';
    if (hasArguments && token.text === '?') bound.push(argument(item, ++marks, dialect));
    else
      for (const [index, piece] of token.text.split(HOLE).entries()) {
        const insert = index > 0 && inserts.shift();
        if (insert) {
          const { text } = insert.value;
          bound.push({
            ...insert,
            value: { type: isTable && !isPlainNumber(text ?? '') ? 'identifier' : 'untyped', text },
          });
        }
        bound.push(piece);
      }
    if (isSignificant(token)) [previous, beforeThat] = [spelling(token), previous];
  }
  return renderSql({ $syntax: 'sql', parts: bound }, dialect);
}

/** With no `sql` the statement is the item's content. One that is a single expression is the statement itself. */
export function statementFor(sql: Expression | undefined, item: Item | undefined, dialect: SqlDialect): string {
  if (!sql && !item)
    throw new Failure('There is no statement to run.', 'Give the SQL as an option, or route items here.');
  const parts = sql?.parts(item) ?? [contentText(item as Item)];
  const [only, other] = parts.filter((part) => typeof part !== 'string' || part.trim() !== '');
  return bindSql(typeof only === 'object' && !other ? [only.value.text ?? ''] : parts, item, dialect);
}

function contentText({ content }: Item): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(content.bytes());
  } catch (error) {
    throw error instanceof Failure ? error : new Failure('The content is not SQL in UTF-8.');
  }
}
