/** MySQL's varies with the server's `sql_mode`: `+quotes` is ANSI_QUOTES, and `+plain` is NO_BACKSLASH_ESCAPES. */
export type SqlDialect =
  'postgres' | 'sqlite' | 'duckdb' | `mysql${'' | '+quotes'}${'' | '+plain'}` | 'mssql' | 'oracle';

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
  /** Whether a backslash escapes in every string. */
  backslashStrings?: boolean;
  /** Whether `"…"` is a string, so that names take backticks. */
  doubleQuotedStrings?: boolean;
  /** `#` starts a comment, `--` does so only before a space, and what a comment that starts with `!` holds is run. */
  mysqlComments?: boolean;
  /** Text that is not ASCII needs `N'…'`, and a backslash before a line break removes both. */
  nationalStrings?: boolean;
  /** `q'[…]'`. */
  alternativeQuotes?: boolean;
  /** Whether a date is only text, with a space or a T before its time. */
  textDates?: boolean;
  /** Whose rules divide a script into statements, if semicolons alone do not. */
  scripts?: 'mysql' | 'mssql' | 'oracle';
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

const sqlite: SqlRules = {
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
};

const server: SqlRules = { ...sqlite, backtickNames: false, triggerBodies: false, exactDigits: 38 };
const mysql: SqlRules = { ...server, backtickNames: true, mysqlComments: true, exactDigits: 65, scripts: 'mysql' };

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
  sqlite: { ...sqlite, textDates: true },
  mysql: { ...mysql, backslashStrings: true, doubleQuotedStrings: true },
  'mysql+quotes': { ...mysql, backslashStrings: true },
  'mysql+plain': { ...mysql, doubleQuotedStrings: true },
  'mysql+quotes+plain': mysql,
  mssql: { ...server, nestedComments: true, returnEndsComment: true, nationalStrings: true, scripts: 'mssql' },
  oracle: { ...server, alternativeQuotes: true, scripts: 'oracle' },
};
