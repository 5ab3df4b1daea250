// The processes that run SQLite. One takes far longer to start than most statements do, so it waits a while for more work.
import { type ChildProcess, fork } from 'node:child_process';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import type { Reply, Request } from './operations.ts';

const IDLE_MS = 2000;
const MOST_IDLE = 4;
/** A process's title, which will hold its task's tag, can be only as long as its arguments were. */
const ROOM_FOR_TITLE = ' '.repeat(100);

export interface ProcessUser {
  receive(reply: Reply): void;
  /** `how` is a signal or an exit status. */
  lose(how: string, stderr: string): void;
}

const idle = new Set<SqliteProcess>();

/** What a process inherits and SQLite reads. Each pipeline test has its own. */
const surroundings = (): string => [process.cwd(), tmpdir(), process.env.TZ].join('\0');

function dismissIdle(): void {
  for (const waiting of idle) waiting.dismiss();
}

export class SqliteProcess {
  readonly exited: Promise<void>;
  private readonly child: ChildProcess;
  private readonly surroundings = surroundings();
  private user: ProcessUser | undefined;
  private timer: NodeJS.Timeout | undefined;
  private stderr = '';

  static take(user: ProcessUser): SqliteProcess {
    const here = surroundings();
    const taken = [...idle].findLast((each) => each.surroundings === here) ?? new SqliteProcess();
    taken.wake();
    taken.user = user;
    return taken;
  }

  private constructor() {
    const program = createRequire(import.meta.url).resolve('#dist/sqlite.process.cjs');
    this.child = fork(program, [String(process.pid), ROOM_FOR_TITLE], {
      // It uses no network, and reading certificates would double the time that Node takes to start.
      env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    (this.child.stderr as Socket | null)?.unref().on('data', (text) => {
      this.stderr = `${this.stderr}${text}`.slice(-1000);
    });
    this.child.on('message', (reply: Reply) => this.user?.receive(reply));
    this.exited = new Promise<string>((resolve) => {
      this.child.once('exit', (code, signal) => resolve(String(signal ?? code)));
      this.child.on('error', (error) => this.child.pid === undefined && resolve(error.message));
    }).then((how) => {
      this.wake();
      this.user?.lose(how, this.stderr);
    });
  }

  send(request: Request): void {
    if (this.child.connected) this.child.send(request, () => {});
  }

  /** It must have no database open. */
  giveBack(): void {
    this.user = undefined;
    if (idle.size >= MOST_IDLE) {
      this.dismiss();
      return;
    }
    if (idle.size === 0) process.once('beforeExit', dismissIdle);
    idle.add(this);
    this.timer = setTimeout(() => this.dismiss(), IDLE_MS).unref();
    this.child.unref();
    this.child.channel?.unref();
  }

  /** It rolls back and exits, as soon as no statement holds its thread. */
  dismiss(): void {
    this.wake();
    if (this.child.connected) this.child.disconnect();
  }

  kill(): boolean {
    return this.child.kill('SIGKILL');
  }

  private wake(): void {
    if (!idle.delete(this)) return;
    if (idle.size === 0) process.off('beforeExit', dismissIdle);
    clearTimeout(this.timer);
    this.child.ref();
    this.child.channel?.ref();
  }
}
