// Runs a user's SQL: several statements as one transaction.

import { Failure } from '../common/failure.ts';
import type { SqlDialect } from '../language/sql/dialect.ts';
import { quoteBrackets } from '../language/sql/quote-brackets.ts';
import { type Statement, splitStatements } from '../language/sql/split.ts';
import type { ResultReceiver, SqlAccess, SqlSession } from './database.ts';
import { confinedTo } from './local/project-path.ts';

const BEGINS = /^(BEGIN|START)$/;
const ENDS = /^(COMMIT|END|ABORT|ROLLBACK(?!(\s+\w+)?\s+TO\b))\b(?!(\s+\w+)?\s+AND\s+CHAIN)/i;

/** Statements that a transaction refuses, or that may commit by themselves. */
const OUTSIDE_TRANSACTIONS =
  /^(VACUUM|CALL|DO|PRAGMA|(FORCE\s+)?CHECKPOINT|ATTACH|DETACH|REINDEX|CLUSTER|DISCARD|BACKUP|RESTORE|RECONFIGURE|DBCC|KILL|ALTER\s+SYSTEM|(CREATE|ALTER|DROP)\s+(DATABASE|FULLTEXT|TABLESPACE|SUBSCRIPTION)|(CREATE|DROP)\s+(UNIQUE\s+)?INDEX\s+CONCURRENTLY)\b/i;

/** SQLite ignores these inside a transaction. */
const CONNECTION_SETTING = /^PRAGMA\s+(\w+\.)?(foreign_keys|journal_mode|synchronous)\b/i;

/** SQLite opens another file, and not by a plain path that leads down from the current folder. */
const OPENS_FAR_FILE =
  /^(ATTACH(\s+DATABASE)?|VACUUM\b.*\bINTO)\b(?!\s*(DATABASE\s*)?'(:memory:|(\w[\w. -]*\/)*[\w. -]*)'\s*(AS\b|$))/is;

const READS = /^(SELECT|VALUES|TABLE|FROM|SHOW|DESCRIBE|SUMMARIZE|EXPLAIN|WITH)$/;
const CHANGES = /\b(INSERT|UPDATE|DELETE|MERGE|INTO|nextval)\b/i;
const PLAIN_CHANGE = /^\s*(INSERT|UPDATE|DELETE|CREATE|ALTER|DROP)\b/i;
const BATCH_STATEMENTS = 1000;
const LONGEST_QUOTE = 80;
const WITH_WHOLE_QUOTES = /^(?:[^'"]|'(?:[^']|'')*'(?!')|"(?:[^"]|"")*"(?!"))*/;

/** Whether a script may change anything, as far as its words tell. */
export function mayWrite(sql: string): boolean {
  if (PLAIN_CHANGE.test(sql)) return true;
  return splitStatements(sql, 'duckdb').some(({ keyword, text }) => !READS.test(keyword) || CHANGES.test(text));
}

/** The script as the database takes it, if it is one query that changes nothing and may stand in parentheses. */
export function loneQuery(sql: string, dialect: SqlDialect): string | undefined {
  const [first, second] = splitStatements(quoteBrackets(sql, dialect), dialect);
  const isQuery = first && !second && /^(SELECT|WITH|VALUES|TABLE|FROM)$/.test(first.keyword);
  // Text in quotes changes nothing.
  return isQuery && !CHANGES.test(first.text.replace(/'[^']*'/g, '')) ? first.text : undefined;
}

const ends = ({ text, isBlock }: Statement): boolean => !isBlock && ENDS.test(text);

/** A SELECT that only a COMMIT follows is still the final one. */
const isFinal = (statements: Statement[], index: number): boolean => statements.slice(index + 1, index + 3).every(ends);

function naming(statement: Statement, number: number, error: unknown): unknown {
  if (!(error instanceof Failure)) return error;
  // Text in quotes is shown as it stands or not at all, because a part of a secret could not be masked.
  const text = statement.text.replace(/('[^']*'|"[^"]*")|\s+/g, (_, quoted = ' ') => quoted);
  const words = text.slice(0, LONGEST_QUOTE).replace(/\S*$/, '');
  const start = text.length > LONGEST_QUOTE ? `${WITH_WHOLE_QUOTES.exec(words)?.[0]}…` : text;
  return new Failure(`Statement ${number}, at line ${statement.line} (${start}) failed. ${error.problem}`, error.fix);
}

/** The changes that follow each other from here, short of the statement that gives the result. */
function batchAt(statements: Statement[], start: number): string[] {
  const batch: string[] = [];
  for (let at = start; at < statements.length && batch.length < BATCH_STATEMENTS; at++) {
    const { text } = statements[at] as Statement;
    if (!PLAIN_CHANGE.test(text) || isFinal(statements, at)) break;
    batch.push(text);
  }
  return batch;
}

async function runStatements(session: SqlSession, statements: Statement[], receive: ResultReceiver): Promise<number> {
  let changed = 0;
  let inTransaction = false;
  for (let index = 0; index < statements.length; index++) {
    const batch = inTransaction && session.executeAll ? batchAt(statements, index) : [];
    if (session.executeAll && batch.length > 1) {
      let failed = index;
      const noteFault = (place: number): void => {
        failed += place;
      };
      changed += await session.executeAll(batch, noteFault).catch((error: unknown) => {
        throw naming(statements[failed] as Statement, failed + 1, error);
      });
      index += batch.length - 1;
      continue;
    }
    const statement = statements[index] as Statement;
    const { text, keyword, isBlock } = statement;
    const standsAlone = statements.length === 1 ? OUTSIDE_TRANSACTIONS.test(text) : CONNECTION_SETTING.test(text);
    // The script's own BEGIN adds nothing, unless it comes first and says what kind of transaction it wants.
    const isPlainBegin = /^BEGIN(\s+(DEFERRED|TRANSACTION|TRAN|WORK))*$/i.test(text);
    const opens = !isBlock && BEGINS.test(keyword);
    try {
      if (!inTransaction && !standsAlone && (!opens || isPlainBegin)) {
        await session.begin();
        inTransaction = true;
      }
      if (!(opens && inTransaction))
        changed += await session.execute(text, isFinal(statements, index) ? receive : undefined);
      inTransaction = opens || (inTransaction && !ends(statement));
    } catch (error) {
      throw naming(statement, index + 1, error);
    }
  }
  if (inTransaction) await session.commit();
  return changed;
}

/** SQL that joins a larger transaction, which only its owner may end. */
export function joinedSql(dialect: SqlDialect, execute: SqlSession['execute']): SqlAccess {
  const session: SqlSession = {
    begin: async () => {},
    commit: async () => {},
    async execute(statement, receive) {
      if (/^(BEGIN|START|COMMIT|END)\b/i.test(statement) && !splitStatements(statement, dialect)[0]?.isBlock) return 0;
      if (!/^(ABORT|ROLLBACK(?!(\s+\w+)?\s+TO\b))\b/i.test(statement)) return execute(statement, receive);
      throw new Failure('It would roll back the loads that share its transaction.', 'Remove it, or use a SAVEPOINT.');
    },
  };
  return { dialect, withSession: (work) => work(session) };
}

/** Gives the number of rows changed. `receive` is given the result of the final statement. */
export function runScript(access: SqlAccess, sql: string, receive: ResultReceiver): Promise<number> {
  const statements = splitStatements(quoteBrackets(sql, access.dialect), access.dialect);
  if (confinedTo() && access.dialect === 'sqlite' && statements.some(({ text }) => OPENS_FAR_FILE.test(text))) {
    throw new Failure("In a test, SQLite opens only files of the test's folder.", 'Write a relative path in quotes.');
  }
  return access.withSession((session) => runStatements(session, statements, receive));
}
