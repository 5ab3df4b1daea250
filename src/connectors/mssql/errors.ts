import { codeOf, messageOf } from '../../common/failure.ts';
import { type Cause, ServerError } from '../servers/errors.ts';

/** From this severity on, the server ends the session. */
const FATAL = 20;

const CAUSES: [Cause, number[]][] = [
  ['duplicate', [2601, 2627]],
  // 547 is a foreign key or a CHECK, and 50000 a trigger's refusal.
  ['value', [220, 232, 241, 242, 245, 248, 511, 515, 547, 1946, 2628, 8114, 8115, 8152, 50000]],
  ['privilege', [229, 230, 262, 297, 1088]],
];

export function fromDriver(reported: Error): ServerError {
  const error: Error & { number?: number; class?: number } =
    reported instanceof AggregateError ? reported.errors[0] : reported;
  // A request is given the socket's own error, such as ECONNRESET.
  const isLost = /^E(?!REQUEST$|CANCEL$|RR_)/.test(codeOf(error) ?? '') || (error.class ?? 0) >= FATAL;
  if (isLost) return new ServerError(error.message, 'lost');
  const kind = CAUSES.find(([, numbers]) => numbers.includes(error.number ?? 0))?.[0];
  return new ServerError(messageOf(error), kind, error.number);
}
