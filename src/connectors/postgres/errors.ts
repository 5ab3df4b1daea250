import { DatabaseError } from 'pg';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { RowFailure } from '../loading/fit.ts';

const FIXES: [code: RegExp, fix: string][] = [
  [/^23505/, 'Remove the duplicate from the source, or name a key: then the last row read wins.'],
  [/^23503/, 'Load the table that it refers to first, or remove the rows that refer to it.'],
  [/^2[23]/, "Change the value in the source, or the destination's column or constraint."],
  [/^42501/, 'Grant the privilege to the user of this connection.'],
  [/^25001/, 'Give this statement a task of its own.'],
];
/** Bad data, a broken constraint, a trigger's refusal, or a value too large for an index. */
const IN_A_ROW = /^(2[23]|44|P0001|54000)/;
const LOST =
  /^(ECONNRESET|EPIPE|ENETUNREACH|ETIMEDOUT|EHOSTUNREACH|57P0\d|08\w{3})$|^Connection terminated|not queryable/;

const sentence = (text: string): string => (/[.?!]$/.test(text) ? text : `${text}.`);

export const isLost = (error: unknown): boolean => LOST.test(codeOf(error) ?? messageOf(error));

const LOST_FIX = 'Check the server, then run again.';

/** For wherever nothing more telling is put in front. */
export class ConnectionLost extends Failure {
  constructor(
    name: string,
    override readonly cause: unknown,
  ) {
    super(`Cannot use "${name}": the connection was lost (${messageOf(cause)}).`, LOST_FIX);
  }
}

/** A server's or a socket's error as a Failure that starts with `where`. Any other error stays as it is. */
export function explain(error: unknown, where: string, column?: string): unknown {
  if (error instanceof ConnectionLost) return explain(error.cause, where);
  if (error instanceof Failure) return error;
  if (isLost(error)) {
    return new Failure(`${where}: the connection was lost (${messageOf(error)}).`, LOST_FIX);
  }
  if (!(error instanceof DatabaseError)) return error;
  const problem = [`${where}: ${error.message}`, error.detail].flatMap((part) => (part ? sentence(part) : []));
  const fix = error.hint ?? FIXES.find(([code]) => code.test(error.code ?? ''))?.[1];
  if (!IN_A_ROW.test(error.code ?? '')) return new Failure(problem.join(' '), fix);
  const reason = error.detail ? `${error.message}. ${error.detail.replace(/\.$/, '')}` : error.message;
  return new RowFailure(problem.join(' '), fix, { column: column ?? error.column, reason });
}

export function rethrow(error: unknown): never {
  throw explain(error, 'PostgreSQL says');
}
