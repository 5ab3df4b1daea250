// The parent's end of one connection, which has a child process to itself while it is open.
import { existsSync } from 'node:fs';
import { Failure } from '../../common/failure.ts';
import type { WorkContext } from '../connector.ts';
import { RowFailure } from '../loading/fit.ts';
import type { Operations, Reply, Request } from './operations.ts';
import { SqliteProcess } from './processes.ts';

interface Call {
  resolve(result: never): void;
  reject(error: unknown): void;
  onPart?(part: never): void | Promise<void>;
}

/** How long a child that is told to leave may take to roll back, before it is killed. */
const LEAVE_MS = 200;
const RECOVERY_MS = 2000;

export class SqliteChild {
  private readonly process: SqliteProcess;
  /** The child answers in order. */
  private readonly calls: Call[] = [];
  private ending?: Promise<void>;
  private gone?: unknown;

  constructor(
    private readonly path: string,
    access: 'read' | 'write',
    private readonly context: Pick<WorkContext, 'tag' | 'signal'>,
  ) {
    this.process = SqliteProcess.take({
      receive: (reply) => void this.receive(reply),
      lose: (how, stderr) =>
        this.refuseCalls(`The process that works on ${path} ended unexpectedly (${how}). ${stderr}`.trim()),
    });
    this.process.send({ open: { path, access, tag: context.tag } });
    context.signal.addEventListener('abort', this.onAbort, { once: true });
  }

  get isEnding(): boolean {
    return this.ending !== undefined;
  }

  call<Name extends keyof Operations>(
    operation: Name,
    argument?: Parameters<Operations[Name]>[0],
    onPart?: Call['onPart'],
  ): Promise<Awaited<ReturnType<Operations[Name]>>> {
    const { signal } = this.context;
    if (signal.aborted || this.gone) return Promise.reject(signal.aborted ? signal.reason : this.gone);
    return this.ask({ operation, argument }, onPart);
  }

  /** Closes the connection. A child that is still at work is ended with it. */
  end(): Promise<void> {
    this.ending ??= this.leave();
    return this.ending;
  }

  private readonly onAbort = (): void => void this.end();

  private async leave(): Promise<void> {
    this.context.signal.removeEventListener('abort', this.onAbort);
    const isBusy = this.calls.length > 0;
    const closing = isBusy || this.gone ? undefined : this.ask<boolean>('close');
    this.gone ??= this.reasonOr(`The connection to ${this.path} has been closed.`);
    if (await closing?.catch(() => false)) return this.process.giveBack();

    let wasKilled = false;
    const kill = (): void => {
      wasKilled = this.process.kill();
    };
    const timer = isBusy ? setTimeout(kill, LEAVE_MS) : undefined;
    this.process.dismiss();
    await this.process.exited;
    clearTimeout(timer);
    if (wasKilled && this.context.tag !== '' && existsSync(`${this.path}-journal`)) await this.recover();
  }

  private reasonOr(problem: string): unknown {
    return this.context.signal.aborted ? this.context.signal.reason : new Failure(problem);
  }

  private refuseCalls(problem: string): void {
    this.gone = this.reasonOr(problem);
    for (const call of this.calls.splice(0)) call.reject(this.gone);
  }

  /** A killed writer leaves a journal, which the next connection plays back. Read-only programs cannot. */
  private async recover(): Promise<void> {
    const helper = new SqliteChild(this.path, 'read', { tag: '', signal: AbortSignal.timeout(RECOVERY_MS) });
    await helper.call('listTables').catch(() => {});
    await helper.end();
  }

  private ask<Result>(request: Request, onPart?: Call['onPart']): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.calls.push({ resolve, reject, onPart });
      this.process.send(request);
    });
  }

  private async receive(reply: Reply): Promise<void> {
    if ('result' in reply) return this.calls.shift()?.resolve(reply.result as never);
    if ('error' in reply) {
      const { problem, fix, code, fault } = reply.error;
      if (fault) return this.calls.shift()?.reject(new RowFailure(problem, fix, fault));
      if (fix) return this.calls.shift()?.reject(new Failure(problem, fix));
      const isFileFault = /^SQLITE_(NOTADB|CANTOPEN|CORRUPT|READONLY)/.test(code ?? '');
      const advice = isFileFault
        ? `Check that ${this.path} is a sound SQLite database, and that neither it nor its folder is read-only.`
        : undefined;
      return this.calls.shift()?.reject(new Failure(`SQLite says: ${problem}.`, advice));
    }
    const [call] = this.calls;
    try {
      await call?.onPart?.(reply.part as never);
      if (reply.paced) this.process.send('next');
    } catch (error) {
      call?.reject(error);
      await this.end();
    }
  }
}
