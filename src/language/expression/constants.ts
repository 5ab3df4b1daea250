import type { ValueType } from '../value.ts';

/** The numbers behind the status words. 1 to 6 are those of PowerCenter's repository. */
export const STATUS_CODES = {
  NOTSTARTED: 0,
  SUCCEEDED: 1,
  DISABLED: 2,
  FAILED: 3,
  STOPPED: 4,
  ABORTED: 5,
  STARTED: 6,
  SUSPENDED: 7,
} as const satisfies Record<string, number>;

/** What `$task.Name` can read of any task, besides its outputs. */
export const TASK_VARIABLES = {
  Status: 'integer',
  PrevTaskStatus: 'integer',
  StartTime: 'datetime',
  EndTime: 'datetime',
  ErrorCode: 'integer',
  ErrorMsg: 'string',
  FirstErrorCode: 'integer',
  FirstErrorMsg: 'string',
  SrcSuccessRows: 'bigint',
  SrcFailedRows: 'bigint',
  TgtSuccessRows: 'bigint',
  TgtFailedRows: 'bigint',
  TotalTransErrors: 'bigint',
  FilteredRows: 'bigint',
  Condition: 'integer',
} as const satisfies Record<string, ValueType>;

export const CONSTANTS: Record<string, number | null> = {
  NULL: null,
  TRUE: 1,
  FALSE: 0,
  DD_INSERT: 0,
  DD_UPDATE: 1,
  DD_DELETE: 2,
  DD_REJECT: 3,
  TC_CONTINUE_TRANSACTION: 0,
  TC_COMMIT_BEFORE: 1,
  TC_COMMIT_AFTER: 2,
  TC_ROLLBACK_BEFORE: 3,
  TC_ROLLBACK_AFTER: 4,
};
