import type { Commit, LogEntry, StartedProcess, Store } from '../../store/store.ts';
import type { Machine, Transition } from '../../workflow/machine.ts';
import type { Command, TaskState } from '../../workflow/state.ts';
import { summaryOf } from '../hosting.ts';

/** Logs alone wait this long for a commit to share. */
const LOG_DELAY = 100;
const MOST_WAITING_LOG = 1024 * 1024;

export interface Committed {
  states: TaskState[];
  logs: LogEntry[];
  commands: Command[];
}

/** Writes what the machine decided before anything acts on it. All that happens in one turn shares one sync. */
export class Journal {
  private states = new Set<TaskState>();
  private commands: Command[] = [];
  private logs: LogEntry[] = [];
  private logSize = 0;
  private recorded = 0;
  private saved = 0;
  private processes: StartedProcess[] = [];
  private answered: number[] = [];
  private writing: Promise<void> = Promise.resolve();
  private soon: NodeJS.Immediate | undefined;
  private later: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: Store,
    private readonly run: string,
    private readonly machine: Machine,
    private readonly onCommitted: (committed: Committed) => void,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Whether every transition so far is on disk. */
  get isSaved(): boolean {
    return this.saved === this.recorded;
  }

  record({ changed, commands }: Transition, at: number): void {
    this.recorded++;
    for (const state of changed) this.states.add(state);
    for (const command of commands) {
      if (command.type === 'log')
        this.logs.push({ task: command.path, attempt: command.attempt, at, text: command.text });
      else this.commands.push(command);
    }
    this.flushSoon();
  }

  answer(request: number): void {
    this.answered.push(request);
  }

  log(entry: LogEntry): void {
    this.logs.push(entry);
    this.logSize += entry.text.length;
    if (this.logSize > MOST_WAITING_LOG) this.flushSoon();
    else this.flushLater();
  }

  track(process: StartedProcess): void {
    this.processes.push(process);
    this.flushLater();
  }

  private flushSoon(): void {
    this.soon ??= setImmediate(() => this.flush().catch(this.onFailure));
  }

  private flushLater(): void {
    this.later ??= setTimeout(() => this.flushSoon(), LOG_DELAY);
  }

  /** After one commit has failed, so does every later one: the journal has no gaps. */
  flush(): Promise<void> {
    this.close();
    this.writing = this.writing.then(async () => {
      const { commands, logs, processes, answered, recorded } = this;
      const states = [...this.states];
      Object.assign(this, { states: new Set(), commands: [], logs: [], logSize: 0, processes: [], answered: [] });
      const finish: Commit['finish'] = commands.find((command) => command.type === 'finish');
      const summary = summaryOf(this.machine.task('').state);
      const stored = this.machine.toStore(states);
      await this.store.commit({ run: this.run, summary, states: stored, logs, processes, answered, finish });
      this.saved = recorded;
      this.onCommitted({ states, logs, commands });
    });
    return this.writing;
  }

  close(): void {
    clearImmediate(this.soon);
    clearTimeout(this.later);
    this.soon = undefined;
    this.later = undefined;
  }
}
