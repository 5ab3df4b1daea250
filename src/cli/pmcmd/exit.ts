import { Failure, messageOf } from '../../common/failure.ts';

const EXIT = {
  noConnection: 1,
  notFound: 2,
  failed: 3,
  usage: 4,
  internal: 5,
  badLogin: 7,
  forbidden: 8,
  timeout: 9,
  notRecoverable: 12,
  emptyUser: 13,
  emptyPassword: 14,
  unsetUser: 15,
  unsetPassword: 16,
  noParameterFile: 17,
  noSessionParameter: 18,
  repository: 20,
  shuttingDown: 21,
  notUnique: 22,
  noData: 23,
} as const;

type Reason = keyof typeof EXIT;

export class Exit extends Failure {
  constructor(
    readonly reason: Reason,
    problem: string,
    fix?: string,
  ) {
    super(problem, fix);
  }
}

/** A refusal may come from a server or another process, and then its text is all there is to go by. */
const REFUSALS: [RegExp, Reason][] = [
  [/^There is no workflow|^The workflow has no task|^"[^"]+" is a (flow|mapping|worklet),/, 'notFound'],
  [/^The parameter file .* does not exist/, 'noParameterFile'],
  [/The parameter \$\w+ has no value/, 'noSessionParameter'],
  [/^The run history in .* cannot be opened/, 'repository'],
  [/^The server is shutting down/, 'shuttingDown'],
];

export function exitCodeOf(error: unknown): number {
  if (error instanceof Exit) return EXIT[error.reason];
  if (!(error instanceof Failure)) return EXIT.internal;
  return EXIT[REFUSALS.find(([text]) => text.test(messageOf(error)))?.[1] ?? 'failed'];
}
