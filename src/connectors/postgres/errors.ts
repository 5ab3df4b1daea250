import { DatabaseError } from 'pg';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';

const FIXES: [code: RegExp, fix: string][] = [
  [/^23505/, 'Remove the duplicate from the source, or name a key: then the last row read wins.'],
  [/^23503/, 'Load the table that it refers to first, or remove the rows that refer to it.'],
  [/^2[23]/, "Change the value in the source, or the destination's column or constraint."],
  [/^42501/, 'Grant the privilege to the user of this connection.'],
  [/^25001/, 'Give this statement a task of its own.'],
];
const LOST = /^(ECONNRESET|ETIMEDOUT|EHOSTUNREACH|57P0\d|08\w{3})$|^Connection terminated|not queryable/;

const sentence = (text: string): string => (/[.?!]$/.test(text) ? text : `${text}.`);

/** A server's or a socket's error as a Failure that starts with `where`. Any other error stays as it is. */
export function explain(error: unknown, where: string): unknown {
  if (error instanceof Failure) return error;
  if (LOST.test(codeOf(error) ?? messageOf(error))) {
    return new Failure(`${where}: the connection was lost (${messageOf(error)}).`, 'Check the server, then run again.');
  }
  if (!(error instanceof DatabaseError)) return error;
  const problem = [`${where}: ${error.message}`, error.detail].flatMap((part) => (part ? sentence(part) : []));
  return new Failure(problem.join(' '), error.hint ?? FIXES.find(([code]) => code.test(error.code ?? ''))?.[1]);
}
