/** The faults that a caller may tell apart, even from another process. */
export const FAILURE_KINDS = [
  'no_such_name',
  'no_parameter_file',
  'no_session_parameter',
  'history',
  'shutting_down',
] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

/** A fault that the user can act on. It is printed as it stands, with no stack trace. */
export class Failure extends Error {
  kind?: FailureKind;

  /** @param problem Where and what, as a sentence. @param fix How to mend it. */
  constructor(
    readonly problem: string,
    readonly fix?: string,
  ) {
    super(fix ? `${problem} ${fix}` : problem);
  }

  of(kind: FailureKind | undefined): this {
    return Object.assign(this, { kind });
  }
}

/** A bad call or definition: nothing ran, and the exit status is 2. */
export class BadCall extends Failure {}

export class NotFound extends BadCall {}

/** The call is sound, but not in the present state. */
export class Conflict extends BadCall {}

/** The same call may succeed later. */
export class Overloaded extends Failure {}

/** For work on what a caller gave, whose faults are therefore the caller's. */
export function asBadCall<Result>(work: () => Result, where = ''): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof Failure ? new BadCall(where + error.problem, error.fix).of(error.kind) : error;
  }
}

export const kindOf = (error: unknown): FailureKind | undefined => (error instanceof Failure ? error.kind : undefined);

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { code, syscall, path } = error as Error & { code?: string; syscall?: string; path?: string };
  // Node does not say which file a write was to, and reports a read-only disk as a missing folder.
  if (code === 'ENOSPC' && syscall && path === undefined)
    return `${error.message}: the disk of the destination, the project or the temporary folder (TMPDIR) is full`;
  if (code === 'ENOENT' && syscall === 'mkdir')
    return `${path} cannot be made: the folder above it is read-only or missing`;
  return error.message;
}

/** The `code` that Node and database drivers put on their errors. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}
