// The SELECT of a REPLICATE. DuckDB computes it, so that it means the same on every source.
import { SQL_RULES, type SqlRules } from '../sql/dialect.ts';
import { tokenize } from '../sql/lexer.ts';
import { isSignificant, nameOf, spelling, standardText, type Token } from '../sql/token.ts';
import type { TableName } from './statement.ts';

/** DuckDB's rules, except that `[2024]` is a name, as it is to CData. */
export const REPLICATE_RULES: SqlRules = { ...SQL_RULES.duckdb, lists: 'unless-a-name' };

/** Bare words that are values or syntax where a column could stand. */
const NOT_A_NAME = /^(\d.*|NULL|TRUE|FALSE|DISTINCT|ALL|FROM|AS|CURRENT_\w+|LOCALTIME(STAMP)?|(SESSION_)?USER)$/;

export interface PlainSelect {
  readonly table: TableName;
  /** Absent for `*`. Names are as written, so they may differ from the table's in letter case. */
  readonly columns?: readonly { readonly name: string; readonly as?: string }[];
}

export function selectAsDuckDb(select: string): string {
  return tokenize(select, REPLICATE_RULES).map(standardText).join('');
}

class Cursor {
  private readonly tokens: Token[];
  private at = 0;

  constructor(sql: string) {
    this.tokens = tokenize(sql, REPLICATE_RULES).filter(isSignificant);
  }

  get atEnd(): boolean {
    return this.at >= this.tokens.length;
  }

  /** Whether the last two tokens were those of `IS DISTINCT FROM`. */
  get followsDistinct(): boolean {
    return !this.atEnd && spelling(this.tokens[this.at - 2]) === 'DISTINCT';
  }

  accept(wanted: string): boolean {
    const found = spelling(this.tokens[this.at]) === wanted;
    if (found) this.at++;
    return found;
  }

  /** Moves past the first `wanted` that is not in parentheses. */
  skipPast(wanted: string): void {
    for (let depth = 0; !this.atEnd && !(depth === 0 && this.accept(wanted)); ) {
      if (this.accept('(')) depth++;
      else if (this.accept(')')) depth--;
      else this.at++;
    }
  }

  rest(): string {
    return this.tokens.slice(this.at).map(standardText).join(' ');
  }

  name(): string | undefined {
    const token = this.tokens[this.at];
    const isName = token?.kind === 'word' ? !NOT_A_NAME.test(spelling(token)) : token?.kind === 'name';
    if (!token || !isName || token.unclosed) return undefined;
    this.at++;
    return nameOf(token);
  }

  table(): TableName | undefined {
    const first = this.name();
    if (first === undefined) return undefined;
    if (!this.accept('.')) return { name: first };
    const name = this.name();
    return name === undefined ? undefined : { schema: first, name };
  }
}

/** Recognises `SELECT * FROM t` and `SELECT a, b AS c FROM t`, which need no computing. */
export function plainSelect(select: string): PlainSelect | undefined {
  const cursor = new Cursor(select);
  if (!cursor.accept('SELECT')) return undefined;
  const columns: { name: string; as?: string }[] = [];
  if (!cursor.accept('*')) {
    do {
      const name = cursor.name();
      const as = cursor.accept('AS') ? cursor.name() : name;
      if (name === undefined || as === undefined) return undefined;
      columns.push(as === name ? { name } : { name, as });
    } while (cursor.accept(','));
  }
  const table = cursor.accept('FROM') ? cursor.table() : undefined;
  if (!table || !cursor.atEnd) return undefined;
  return columns.length > 0 ? { table, columns } : { table };
}

/** What follows the outermost FROM, and so decides which rows there are, with its spacing made regular. */
export function filterText(select: string): string {
  const cursor = new Cursor(select);
  cursor.skipPast('FROM');
  return cursor.rest();
}

/** The first table of the outermost FROM. */
export function mainTable(select: string): TableName | undefined {
  const cursor = new Cursor(select);
  if (!cursor.accept('SELECT')) return undefined;
  do cursor.skipPast('FROM');
  while (cursor.followsDistinct);
  const table = cursor.table();
  return cursor.accept('(') ? undefined : table;
}
