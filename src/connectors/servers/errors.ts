import { Failure, messageOf } from '../../common/failure.ts';
import { RowFailure } from '../loading/fit.ts';

const FIXES = {
  duplicate: 'Remove the duplicate from the source, or name a key: then the last row read wins.',
  reference: 'Load the table that it refers to first, or remove the rows that refer to it.',
  value: "Change the value in the source, or the destination's column or constraint.",
  privilege: 'Grant the privilege to the user of this connection.',
  lost: 'Check the server, then run again.',
};

export type Cause = keyof typeof FIXES;

/** What a server said, or that it went away. */
export class ServerError extends Error {
  /** Counted from 1 among the rows that were sent, if the server tells. */
  row?: number;

  constructor(
    readonly said: string,
    readonly kind?: Cause,
    readonly code?: number,
  ) {
    super(kind === 'lost' ? `the connection was lost (${said})` : said.replace(/\.$/, ''));
  }
}

/** For a connection that was lost between the request to commit and its answer. */
export function commitInDoubt(product: string, error: unknown): Failure {
  const said = error instanceof ServerError ? error.said : messageOf(error);
  return new Failure(
    `The connection was lost while ${product} was committing (${said}), so the commit may have taken effect.`,
    'A replication or a session finds that out when it is tried again or resumed. For other work, look before you repeat it.',
  );
}

/** A server's error as a Failure that starts with `where`. Any other error stays as it is. */
export function explain(error: unknown, where: string): unknown {
  if (!(error instanceof ServerError)) return error;
  const { message, kind } = error;
  const [problem, fix] = [`${where}: ${message}.`, kind && FIXES[kind]];
  const liesInRow = kind === 'duplicate' || kind === 'reference' || kind === 'value';
  return liesInRow ? new RowFailure(problem, fix, { reason: message }) : new Failure(problem, fix);
}
