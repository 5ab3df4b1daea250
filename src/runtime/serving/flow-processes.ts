// Runs a server's flows itself, each in a process of its own.

import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { steadyNow } from '../../connectors/local/clocks.ts';
import type { Workspace } from '../workspace.ts';
import { forkProgram } from './children.ts';
import type { FlowReport } from './flow-host.ts';
import type { FlowRunner, FlowStatus } from './flow-keeper.ts';
import { LONGEST_PAUSE, pauseAfter } from './flow-pauses.ts';

const MOST_LINES = 200;

interface Kept extends Pick<FlowStatus, 'processors' | 'lines' | 'error'> {
  child?: ChildProcess;
  ended?: Promise<void>;
  order?: string;
  failures: number;
  retryAt: number;
}

export class FlowProcesses implements FlowRunner {
  private readonly kept = new Map<string, Kept>();
  private orders = new Map<string, string>();
  private isClosed = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly log: (line: string) => void,
    /** Whether another server runs them. */
    private readonly isStandingBy: () => boolean,
  ) {}

  async tend(orders: Map<string, string>): Promise<void> {
    this.orders = this.isClosed || this.isStandingBy() ? new Map() : orders;
    for (const [name, kept] of this.kept) {
      if (kept.order === this.orders.get(name)) continue;
      Object.assign(kept, { failures: 0, retryAt: 0, error: undefined });
      if (kept.child?.connected) kept.child.kill('SIGTERM');
    }
    for (const [name, order] of this.orders) {
      const kept = this.kept.get(name) ?? { lines: [], failures: 0, retryAt: 0 };
      this.kept.set(name, kept);
      if (!kept.child && steadyNow() >= kept.retryAt) this.start(name, kept, order);
    }
  }

  async untilChanged(name: string): Promise<void> {
    const { ended, order } = this.kept.get(name) ?? {};
    if (order !== this.orders.get(name)) await ended;
  }

  async status(name: string, isWanted: boolean): Promise<FlowStatus> {
    const [{ countItems }, { flowFolder }] = await Promise.all([import('../flow-questions.ts'), import('../flows.ts')]);
    const {
      processors = isWanted && this.isStandingBy() ? {} : undefined,
      lines = [],
      error,
    } = this.kept.get(name) ?? {};
    return { processors, lines, error, ...countItems(flowFolder(this.workspace, name)) };
  }

  async close(deadline: AbortSignal): Promise<void> {
    this.isClosed = true;
    await this.tend(this.orders);
    deadline.addEventListener('abort', () => {
      for (const { child } of this.kept.values()) child?.kill('SIGKILL');
    });
    await Promise.all(Array.from(this.kept.values(), ({ ended }) => ended));
  }

  private start(name: string, kept: Kept, order: string): void {
    const child = forkProgram(this.workspace, ['host-flow'], ['ignore', 'ignore', 'ignore', 'ipc']);
    const startedAt = steadyNow();
    let error: string | undefined;
    child.send(JSON.parse(order), () => undefined);
    child.on('message', (report: FlowReport) => {
      error = report.error;
      Object.assign(kept, {
        processors: report.processors,
        lines: [...kept.lines, ...report.lines].slice(-MOST_LINES),
      });
      if (report.processors) kept.error = undefined;
      for (const { processor, text } of report.lines)
        this.log(`[${name}${processor && `.${processor}`}] ${text.replace(/\p{Cc}/gu, ' ')}`);
    });
    const ended = once(child, 'close')
      .catch((fault: Error) => [fault.message])
      .then(([code, signal]) => {
        Object.assign(kept, { child: undefined, processors: undefined });
        if (this.orders.get(name) !== order) return;
        kept.failures = steadyNow() - startedAt > LONGEST_PAUSE ? 1 : kept.failures + 1;
        kept.retryAt = steadyNow() + pauseAfter(kept.failures);
        kept.error = error ?? `Its process ended (${signal ?? code}).`;
        this.log(`The flow "${name}" has stopped, and will be started again: ${kept.error}`);
      });
    Object.assign(kept, { child, order, ended });
  }
}
