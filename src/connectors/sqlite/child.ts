// The parent's end of the process that runs SQLite.
import { type ChildProcess, fork } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Failure } from '../../common/failure.ts';
import { TAG_VARIABLE, type WorkContext } from '../connector.ts';
import { RowFailure } from '../loading/fit.ts';
import type { Operations, Reply, Request } from './operations.ts';

interface Call {
  resolve(result: never): void;
  reject(error: unknown): void;
  onPart?(part: never): void | Promise<void>;
}

/** How long a child that is told to leave may take to roll back, before it is killed. */
const LEAVE_MS = 200;
const RECOVERY_MS = 2000;

export class SqliteChild {
  private readonly child: ChildProcess;
  private readonly exited: Promise<void>;
  /** The child answers in order. */
  private readonly calls: Call[] = [];
  private ending?: Promise<void>;
  private gone?: unknown;
  private stderr = '';

  constructor(
    private readonly path: string,
    access: 'read' | 'write',
    private readonly context: Pick<WorkContext, 'tag' | 'signal'>,
  ) {
    const program = createRequire(import.meta.url).resolve('#dist/sqlite.process.cjs');
    this.child = fork(program, [path, access, String(process.pid)], {
      // It uses no network, and reading certificates would double the time that Node takes to start.
      env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, [TAG_VARIABLE]: context.tag },
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.child.stderr?.on('data', (text) => {
      this.stderr = `${this.stderr}${text}`.slice(-1000);
    });
    this.child.on('message', (reply: Reply) => this.receive(reply));
    this.exited = new Promise<string>((resolve) => {
      this.child.once('exit', (code, signal) => resolve(String(signal ?? code)));
      this.child.on('error', (error) => this.child.pid === undefined && resolve(error.message));
    }).then((how) => {
      const crash = new Failure(`The process that works on ${path} ended unexpectedly (${how}). ${this.stderr}`.trim());
      this.gone = context.signal.aborted ? context.signal.reason : crash;
      for (const call of this.calls.splice(0)) call.reject(this.gone);
    });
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
    return new Promise((resolve, reject) => {
      this.context.signal.throwIfAborted();
      if (this.gone) throw this.gone;
      this.calls.push({ resolve, reject, onPart });
      this.send({ operation, argument });
    });
  }

  /** Ends the child, and with it whatever it is doing. */
  end(): Promise<void> {
    this.ending ??= this.leave();
    return this.ending;
  }

  private readonly onAbort = (): void => void this.end();

  private async leave(): Promise<void> {
    this.context.signal.removeEventListener('abort', this.onAbort);
    const isBusy = this.calls.length > 0;
    const timer = isBusy ? setTimeout(() => this.child.kill('SIGKILL'), LEAVE_MS) : undefined;
    if (this.child.connected) this.child.disconnect();
    await this.exited;
    clearTimeout(timer);
    if (this.child.killed && this.context.tag !== '' && existsSync(`${this.path}-journal`)) await this.recover();
  }

  /** A killed writer leaves a journal, which the next connection plays back. Read-only programs cannot. */
  private async recover(): Promise<void> {
    const helper = new SqliteChild(this.path, 'read', { tag: '', signal: AbortSignal.timeout(RECOVERY_MS) });
    await helper.call('listTables').catch(() => {});
    await helper.end();
  }

  private send(request: Request): void {
    if (this.child.connected) this.child.send(request, () => {});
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
      if (reply.paced) this.send('next');
    } catch (error) {
      call?.reject(error);
      await this.end();
    }
  }
}
