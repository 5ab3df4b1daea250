// What a statement in the log means for a table whose changes are otherwise logged as rows.
import { SQL_RULES } from '../../../language/sql/dialect.ts';
import { tokenize } from '../../../language/sql/lexer.ts';
import { isSignificant, nameOf, spelling, type Token } from '../../../language/sql/token.ts';
import type { TableName } from '../../database.ts';
import { inflate } from './rows.ts';

export const [QUERY, LOAD_QUERY, COMPRESSED_QUERY] = [2, 18, 165];
const QUERY_HEADER = 13;

export interface LoggedStatement {
  /** The database that its bare names are in. */
  schema: string;
  text: string;
}

export function readStatement(type: number, body: Buffer): LoggedStatement {
  const schemaAt = QUERY_HEADER * (type === LOAD_QUERY ? 2 : 1) + body.readUInt16LE(11);
  const schemaEnd = schemaAt + (body[8] as number);
  const text = body.subarray(schemaEnd + 1);
  return {
    schema: body.toString('utf8', schemaAt, schemaEnd),
    text: (type === COMPRESSED_QUERY ? inflate(text) : text).toString(),
  };
}

const MAKES_TABLE = /^CREATE (OR REPLACE )?TABLE (IF NOT EXISTS )?/;
const MAY_CHANGE =
  /^(INSERT|UPDATE|DELETE|REPLACE|LOAD|WITH|TRUNCATE|RENAME|REPAIR|(ALTER|DROP) (ONLINE |IGNORE )*TABLES?) /;

/** The code that a version's comment holds is part of the statement. */
function wordsOf(text: string): Token[] {
  return tokenize(text.replace(/\/\*M?!\d*/g, ' '), SQL_RULES['mysql+quotes']).filter(isSignificant);
}

/** Gives a test of what the statement may have done to a table. It errs towards `changed`. */
export function effectOf({
  schema,
  text,
}: LoggedStatement): (table: Required<TableName>) => 'truncated' | 'changed' | undefined {
  const tokens = wordsOf(text);
  const head = `${tokens.slice(0, 8).map(spelling).join(' ')} `;
  const made = MAKES_TABLE.exec(head)?.[0].trim().split(' ').length;
  if (made === undefined && !MAY_CHANGE.test(head)) return () => undefined;
  const candidates =
    made === undefined ? tokens : tokens.slice(made, made + (spelling(tokens[made + 1]) === '.' ? 3 : 1));
  const named = candidates.flatMap((token, index) => {
    const [before, owner] = [spelling(candidates[index - 1]), candidates[index - 2]];
    if ((token.kind !== 'word' && token.kind !== 'name') || before === 'REFERENCES') return [];
    return { schema: before === '.' && owner ? nameOf(owner) : schema, name: nameOf(token) };
  });
  const fold = (name: string) => name.toLowerCase();
  return (table) => {
    const alike = named.filter((one) => fold(one.name) === fold(table.name) && fold(one.schema) === fold(table.schema));
    if (alike.length === 0) return undefined;
    const last = named.at(-1);
    return head.startsWith('TRUNCATE') && last?.name === table.name && last.schema === table.schema
      ? 'truncated'
      : 'changed';
  };
}
