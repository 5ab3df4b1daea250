// On Linux, Node starts a process by forking, which blocks its thread for longer the more memory it has.
// So while many commands run, a small process starts them.
import { type ChildProcess, fork } from 'node:child_process';
import { createRequire } from 'node:module';
import type { News, Order } from './spawner.process.ts';
import { type Launch, type ProcessEvent, startProcess } from './start-process.ts';

/** So many starts, with no pause of `idleMs` between them, repay the start of a spawner. */
const MANY = 20;
let idleMs = 1000;
/** With fewer running, nothing waits for this thread, and the messages would cost more than a smaller fork saves. */
let crowd = 3;

/** `lost` comes in place of whatever was still to come, and the process may be running yet. */
export type Listener = (event: ProcessEvent | { type: 'lost' }) => undefined;

let spawner: Spawner | undefined;
let closeStarts = 0;
let lastStart = 0;
let runningHere = 0;

/** For a large process that runs commands for days. */
export function keepSpawner(): void {
  [idleMs, crowd] = [10 * 60_000, 0];
}

export function launch(what: Launch, tell: Listener): void {
  if (spawner?.isReady) {
    spawner.order(what, tell);
    return;
  }
  if (runningHere >= crowd && process.platform === 'linux') {
    const now = process.uptime() * 1000;
    closeStarts = now - lastStart < idleMs ? closeStarts + 1 : 1;
    lastStart = now;
    if (closeStarts % MANY === 0) spawner ??= new Spawner();
  }
  runningHere++;
  startProcess(what, (event) => {
    if (event.type === 'refused' || event.type === 'exited') runningHere--;
    return tell(event);
  });
}

class Spawner {
  isReady = false;
  private readonly child: ChildProcess;
  /** Until their pipes close, which can be long after their exits. */
  private readonly listeners = new Map<number, Listener>();
  private idling: NodeJS.Timeout | undefined;
  private orders: Order[] = [];
  private lastId = 0;
  private running = 0;

  constructor() {
    this.child = fork(createRequire(import.meta.url).resolve('#dist/spawner.process.cjs'), [String(process.pid)], {
      env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, NODE_OPTIONS: undefined },
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.child.on('message', (news: News[]) => this.receive(news));
    for (const end of ['error', 'disconnect']) this.child.on(end, this.leave);
    process.once('beforeExit', this.leave);
    this.child.unref();
    this.child.channel?.unref();
  }

  order(what: Launch, tell: Listener): void {
    this.listeners.set(++this.lastId, tell);
    if (this.running++ === 0) this.child.channel?.ref();
    if (this.orders.push([this.lastId, what]) === 1) process.nextTick(() => this.child.send(this.orders.splice(0)));
  }

  private receive(news: News[]): void {
    this.isReady = true;
    for (const [id, event] of news) {
      const { type } = event;
      this.listeners.get(id)?.(event);
      if (type === 'refused' || type === 'closed') this.listeners.delete(id);
      if ((type === 'refused' || type === 'exited') && --this.running === 0) this.child.channel?.unref();
    }
    this.idling ??= setTimeout(() => this.listeners.size === 0 && this.leave(), idleMs).unref();
    this.idling.refresh();
  }

  private readonly leave = (): void => {
    if (spawner === this) spawner = undefined;
    clearTimeout(this.idling);
    process.off('beforeExit', this.leave);
    this.child.ref();
    this.child.kill('SIGKILL');
    for (const tell of this.listeners.values()) tell({ type: 'lost' });
    this.listeners.clear();
  };
}
