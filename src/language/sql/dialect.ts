export type SqlDialect = 'postgres' | 'sqlite' | 'duckdb';

/** What the lexer and the escaper need to know of a database. */
export interface SqlRules {
  /** `E'…'`, in which a backslash escapes. */
  escapeStrings: boolean;
  dollarQuotes: boolean;
  /** Whether a string can be the body of a routine, as after `DO`. */
  codeInStrings: boolean;
  /** Whether it turns no-break spaces into spaces before it parses, knowing only plain quotes to keep out of. */
  flattensSpaces: boolean;
  backtickNames: boolean;
  nestedComments: boolean;
  /** Whether a carriage return ends a `--` comment. */
  returnEndsComment: boolean;
  /** `a[1]`, `text[]` and `ARRAY[…]`. */
  arrays: boolean;
  /** Whether `[1, 2]` is a list, and if so, whether `[2024]` is one too. */
  lists: 'none' | 'all' | 'unless-a-name';
  /** Whether a trigger's body is statements between `BEGIN` and `END`. */
  triggerBodies: boolean;
  /** The most digits that a number can be written with before the database rounds it. */
  exactDigits: number;
}

const postgres: SqlRules = {
  escapeStrings: true,
  dollarQuotes: true,
  codeInStrings: true,
  flattensSpaces: false,
  backtickNames: false,
  nestedComments: true,
  returnEndsComment: true,
  arrays: true,
  lists: 'none',
  triggerBodies: false,
  exactDigits: Number.POSITIVE_INFINITY,
};

export const SQL_RULES: Record<SqlDialect, SqlRules> = {
  postgres,
  duckdb: {
    ...postgres,
    codeInStrings: false,
    flattensSpaces: true,
    backtickNames: true,
    lists: 'all',
    exactDigits: 38,
  },
  sqlite: {
    escapeStrings: false,
    dollarQuotes: false,
    codeInStrings: false,
    flattensSpaces: false,
    backtickNames: true,
    nestedComments: false,
    returnEndsComment: false,
    arrays: false,
    lists: 'none',
    triggerBodies: true,
    exactDigits: 15,
  },
};
