import { messageOf } from '../../common/failure.ts';
import type { ProcessorPlan } from '../definition/plan.ts';
import type { Retry } from '../definition/schemas.ts';
import { isDiskFull } from '../store/database.ts';
import type { Surroundings } from './node.ts';

const MOST_FAILURES_LOGGED = 10;
const FULL_DISK_REST = 1000;
const FIRST_BACK_OFF = 250;
const LONGEST_BACK_OFF = 30_000;
/** For a processor that has no failure relationship, and so is not expected to fail. */
const ERROR_RETRY: Retry = { attempts: 3, delay: 50, backoff: 2, max_delay: 1000 };

/** One processor's errors: when to try again, when to give up, and what to log. */
export class Troubles {
  /** Why it gave up, in a run without --watch. */
  error: string | undefined;
  private readonly retry: Retry | undefined;
  /** Errors in a row that were not an item's. */
  private stumbles = 0;
  private lastComplaint: string | undefined;

  constructor(
    private readonly plan: ProcessorPlan,
    private readonly flow: Surroundings,
  ) {
    const { relationships } = plan.declaration;
    const own = Array.isArray(relationships) ? relationships : plan.disabled ? [] : relationships.of(plan.options);
    this.retry = plan.retry ?? (plan.failures.some((name) => own.includes(name)) ? undefined : ERROR_RETRY);
  }

  retryDelay(failedBefore: number): number | undefined {
    const { retry } = this;
    if (!retry || failedBefore + 1 >= retry.attempts) return undefined;
    return Math.min(retry.delay * retry.backoff ** failedBefore, retry.max_delay);
  }

  /** A whole step has failed. Gives how long the processor rests. */
  stumbled(error: unknown): number {
    const { flow } = this;
    if (flow.signal.aborted) return 0;
    const isPause = isDiskFull(error);
    const message = isPause ? `Paused until there is room on the disk: ${messageOf(error)}` : messageOf(error);
    // A full disk names another file each time.
    const complaint = isPause ? 'full' : message;
    if (complaint !== this.lastComplaint) flow.log(this.plan.name, message);
    this.lastComplaint = complaint;
    if (isPause) return FULL_DISK_REST;
    const delay = this.retryDelay(this.stumbles);
    if (delay === undefined && !flow.isWatching) this.error = flow.mask(message);
    const backOff = Math.min(FIRST_BACK_OFF * 2 ** this.stumbles++, LONGEST_BACK_OFF);
    return delay ?? backOff;
  }

  stepped(failures: [filename: string, why: string][]): void {
    this.stumbles = 0;
    this.lastComplaint = undefined;
    const lines = failures.slice(0, MOST_FAILURES_LOGGED).map(([filename, why]) => `${filename} failed: ${why}`);
    if (failures.length > lines.length) lines.push(`${failures.length - lines.length} more failed.`);
    for (const line of lines) this.flow.log(this.plan.name, line);
  }
}
