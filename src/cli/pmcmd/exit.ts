import { Failure, type FailureKind } from '../../common/failure.ts';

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
  cancelled: 25,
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

const KINDS: Record<FailureKind, Reason> = {
  no_such_name: 'notFound',
  no_parameter_file: 'noParameterFile',
  no_session_parameter: 'noSessionParameter',
  history: 'repository',
  shutting_down: 'shuttingDown',
};

export function exitCodeOf(error: unknown): number {
  if (error instanceof Exit) return EXIT[error.reason];
  if (!(error instanceof Failure)) return EXIT.internal;
  return EXIT[error.kind ? KINDS[error.kind] : 'failed'];
}
