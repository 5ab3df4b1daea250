// The embedded host: feeds events to the machine, journals what it decides, then carries that out.

import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Progress } from '../../connectors/connector.ts';
import { ClockJumps } from '../../connectors/local/clocks.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import type { Value } from '../../language/value.ts';
import type { Store } from '../../store/store.ts';
import type { Machine } from '../../workflow/machine.ts';
import { type Command, hasEnded, type RunEvent, type TaskState, type Untimed } from '../../workflow/state.ts';
import { Attempt, type AttemptHost } from '../attempt.ts';
import { logLines } from '../history.ts';
import {
  alreadyRunning,
  Departure,
  eventOf,
  firstEvent,
  poolOf,
  Refusal,
  type Request,
  type Resource,
  turnOf,
  waitingFor,
} from '../hosting.ts';
import type { Interruptions, Observer } from '../observer.ts';
import { tagOf } from '../run-id.ts';
import type { Workspace } from '../workspace.ts';
import { Alarms } from './alarms.ts';
import { type Committed, Journal } from './journal.ts';
import { scratchPrefix } from './orphans.ts';
import { Line, type Turn } from './turns.ts';

export interface Hosted {
  id: string;
  workspace: Workspace;
  store: Store;
  plan: WorkflowPlan;
  machine: Machine;
  observer: Observer;
  /** A server resumes it after a crash, with nobody asking. */
  unattended?: boolean;
  /** A server has taken it, so it waits for its turn whatever its policy. */
  mustQueue?: boolean;
  runWorkflow: AttemptHost['runWorkflow'];
  runFlow: AttemptHost['runFlow'];
}

export class EmbeddedHost implements AttemptHost {
  readonly id: string;
  readonly workspace: Workspace;
  readonly plan: WorkflowPlan;
  readonly machine: Machine;
  readonly runFlow: AttemptHost['runFlow'];

  private readonly root: TaskState;
  private readonly journal: Journal;
  private readonly alarms: Alarms;
  private readonly jumps = new ClockJumps();
  private readonly attempts = new Map<string, Attempt>();
  private readonly lines = new Map<string, Line>();
  private readonly turns = new Map<string, Turn>();
  /** The tags of the tasks whose own runs have left. */
  private readonly departed = new Set<string>();
  private scratch: string | undefined;
  private copiedEnvironment: NodeJS.ProcessEnv | undefined;
  private lastRequest = 0;
  private begun = false;
  private isLeaving = false;
  private closed = false;
  private settle = { resolve: (): void => undefined, reject: (_: unknown): void => undefined };

  constructor(private readonly hosted: Hosted) {
    ({
      id: this.id,
      workspace: this.workspace,
      plan: this.plan,
      machine: this.machine,
      runFlow: this.runFlow,
    } = hosted);
    this.alarms = new Alarms((path) => this.send({ type: 'alarm', path }), this.workspace.rehearsal);
    this.root = this.machine.task('').state;
    this.journal = new Journal(
      hosted.store,
      this.id,
      this.machine,
      (committed) => this.carryOut(committed),
      this.crash,
    );
  }

  get environment(): NodeJS.ProcessEnv {
    this.copiedEnvironment ??= { ...process.env };
    return this.copiedEnvironment;
  }

  /** Runs to the end, once it is this run's turn. With `halt`, only ends the run that way. */
  async drive(
    { stop, abort, leaveSoon, leaveNow }: Interruptions,
    halt?: Extract<Request, { type: 'halt' }>,
  ): Promise<void> {
    const finished = new Promise<void>((resolve, reject) => {
      this.settle = { resolve, reject };
    });
    const onSignal = (): void => {
      if (stop?.aborted || abort?.aborted) this.take({ type: 'halt', status: abort?.aborted ? 'ABORTED' : 'STOPPED' });
      else if (leaveNow?.aborted || !this.begun) this.crash(new Departure());
      else {
        this.isLeaving = true;
        this.send({ type: 'drain' });
      }
    };
    const signals = [stop, abort, leaveSoon, leaveNow];
    const unwatch = this.hosted.store.watchRequests(this.id, this.answer);
    for (const signal of signals) signal?.addEventListener('abort', onSignal);
    try {
      if (halt) this.take(halt);
      else if (signals.some((signal) => signal?.aborted)) onSignal();
      else this.awaitTurn();
      await finished;
    } finally {
      this.closed = true;
      unwatch();
      for (const signal of signals) signal?.removeEventListener('abort', onSignal);
      await this.close();
    }
  }

  private awaitTurn(): void {
    const begin = (): void => void this.begin().catch(this.crash);
    if (this.plan.overlap === 'allow') {
      begin();
      return;
    }
    const onWait = ([first]: string[]): void => {
      if (this.plan.overlap === 'queue' || this.hosted.mustQueue) this.log('', 1, waitingFor(first));
      else this.crash(alreadyRunning(this.plan, first));
    };
    this.turns.set('', this.line(turnOf(this.plan)).join(begin, onWait));
  }

  private async begin(): Promise<void> {
    const saved = await this.hosted.store.readSaved<Value>(this.plan.name);
    if (this.begun || this.closed) return;
    this.begun = true;
    this.send(firstEvent(this.root, saved, !this.hosted.unattended));
  }

  /** Tells the machine if the clock has been set. */
  private readClock(): number {
    const at = Date.now();
    const by = this.workspace.rehearsal ? 0 : this.jumps.take(at);
    if (by !== 0) this.journal.record(this.machine.step({ type: 'clockSet', at, by }), at);
    return at;
  }

  private send(untimed: Untimed<RunEvent>): void {
    if (this.closed) return;
    try {
      const event = { at: this.readClock(), ...untimed };
      this.journal.record(this.machine.step(event), event.at);
    } catch (error) {
      this.crash(error);
    }
  }

  private take(request: Request): void {
    if (request.type === 'halt') {
      // A resume that is halted while it waits for its turn leaves the run as it was.
      if (!this.begun && hasEnded(this.root)) this.crash(new Refusal('The resume was cancelled before it began.'));
      this.begun = true;
    }
    this.send(eventOf(request));
  }

  private readonly answer = (request: Request, number: number): void => {
    if (number <= this.lastRequest) return;
    this.lastRequest = number;
    this.journal.answer(number);
    this.take(request);
  };

  private carryOut({ states, logs, commands }: Committed): void {
    for (const command of this.closed ? [] : commands) this.execute(command);
    // An alarm that was decided before the clock was set must not be left to wait by the old one.
    if (!this.closed) this.readClock();
    this.hosted.observer.committed?.(states, logs);
    const onlyWaits = (path: string): boolean =>
      this.machine.task(path).plan.kind === 'wait' || this.departed.has(tagOf(this.id, path));
    if (this.isLeaving && this.journal.isSaved && [...this.attempts.keys()].every(onlyWaits))
      this.crash(new Departure());
  }

  private execute(command: Command): void {
    switch (command.type) {
      case 'work': {
        const attempt = new Attempt(command, this);
        this.attempts.set(command.path, attempt);
        void attempt.ended.then((ending) => {
          this.attempts.delete(command.path);
          this.send({ ...ending, path: command.path });
        });
        return;
      }
      case 'cancel':
        this.attempts.get(command.path)?.cancel(command.kill);
        return;
      case 'alarm':
        this.alarms.set(command.path, command.at);
        return;
      case 'acquire': {
        const { path, pool } = command;
        this.turns.set(
          path,
          this.line(poolOf(this.plan, pool)).join(() => this.send({ type: 'granted', path })),
        );
        return;
      }
      case 'release':
        this.turns.get(command.path)?.leave().catch(this.crash);
        this.turns.delete(command.path);
        return;
      case 'finish':
        this.settle.resolve();
        return;
    }
  }

  private line({ resource, size }: Resource): Line {
    const run = { id: this.id, grace: this.plan.stopGrace, onFailure: this.crash };
    const line = this.lines.get(resource) ?? new Line(this.hosted.store, run, resource, size);
    this.lines.set(resource, line);
    return line;
  }

  /** What cannot be recorded must not go on. The run is left as a crash would leave it. */
  private readonly crash = (error: unknown): void => {
    this.closed = true;
    this.settle.reject(error);
  };

  private async close(): Promise<void> {
    this.alarms.close();
    this.journal.close();
    for (const attempt of this.attempts.values()) attempt.cancel(false);
    await Promise.all(Array.from(this.attempts.values(), ({ ended }) => ended));
    await Promise.allSettled(Array.from(this.turns.values(), (turn) => turn.leave()));
    if (this.scratch) rmSync(this.scratch, { recursive: true, force: true });
  }

  readonly runWorkflow: AttemptHost['runWorkflow'] = (call, from) =>
    this.hosted.runWorkflow(call, from).catch(async (error: unknown) => {
      if (error instanceof Departure && !from.signal.aborted) {
        // The task has not failed. It stands as it is until this run leaves too.
        this.departed.add(from.tag);
        this.send({ type: 'drain' });
        await once(from.signal, 'abort');
      }
      throw error;
    });

  log(task: string, attempt: number, text: string): void {
    if (!this.closed) this.journal.log({ task, attempt, at: Date.now(), text });
  }

  progress(path: string, progress: Progress): void {
    this.hosted.observer.progress?.(path, progress);
  }

  track(tag: string, pid: number): void {
    if (!this.closed) this.journal.track({ tag, pid, at: Date.now() });
  }

  async keep(path: string, checkpoint: unknown): Promise<void> {
    this.send({ type: 'checkpoint', path, checkpoint });
    await this.journal.flush();
  }

  async *readLog(task: string | undefined): AsyncIterable<string> {
    await this.journal.flush();
    yield* logLines(this.hosted.store, this.id, task);
  }

  scratchPath(tag: string): string {
    this.scratch ??= mkdtempSync(join(tmpdir(), scratchPrefix(this.id)));
    return join(this.scratch, tag);
  }
}
