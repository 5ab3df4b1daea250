// Tells an observer what the store has gained of a run since the last look, in the order that it happened.
import type { LogEntry } from '../../store/store.ts';
import { hasEnded, replaceState, type TaskState } from '../../workflow/state.ts';
import type { Observer } from '../observer.ts';
import type { Cluster } from './cluster.ts';

/** Within one millisecond, ends come first, as they lead to the starts. */
const timeOf = (state: TaskState): number => (hasEnded(state) ? (state.endedAt ?? 0) : (state.startedAt ?? 0) + 0.5);

export class Feed {
  private readonly states: Map<string, TaskState>;
  private sequence: number | undefined;
  private lastLog = 0;

  /** An observer keeps the states that it is given, so they are changed in place. */
  constructor(
    private readonly cluster: Cluster,
    private readonly run: string,
    private readonly observer: Observer,
    states: TaskState[] = [],
  ) {
    this.states = new Map(states.map((state) => [state.path, state]));
  }

  get all(): TaskState[] {
    return [...this.states.values()];
  }

  async skipLogs(): Promise<void> {
    const page = await this.cluster.store.readLogs(this.run, { before: Number.MAX_SAFE_INTEGER });
    this.lastLog = page.at(-1)?.number ?? 0;
  }

  /** The last look reads every state, as a process that took the run back gave its commits no sequence. */
  async look(isLast: boolean): Promise<void> {
    const { observer } = this;
    const { states, sequence } = await this.cluster.holds.statesSince<TaskState>(
      this.run,
      isLast ? undefined : this.sequence,
    );
    this.sequence = sequence;
    const untold = states.map((state) => {
      const kept = this.states.get(state.path);
      if (kept) replaceState(kept, state);
      else this.states.set(state.path, state);
      return kept ?? state;
    });
    if (!observer.committed) return;
    untold.sort((a, b) => timeOf(a) - timeOf(b)).reverse();
    const tellUntil = (time: number): void => {
      for (let state = untold.at(-1); state && timeOf(state) < time; state = untold.at(-1))
        observer.committed?.(untold.splice(-1), []);
    };
    for (let page = await this.nextLogs(); page.length > 0; page = await this.nextLogs()) {
      for (const entry of page) {
        tellUntil(entry.at);
        observer.committed([], [entry]);
      }
    }
    tellUntil(Number.POSITIVE_INFINITY);
  }

  private async nextLogs(): Promise<LogEntry[]> {
    const page = await this.cluster.store.readLogs(this.run, { after: this.lastLog });
    this.lastLog = page.at(-1)?.number ?? this.lastLog;
    return page;
  }
}
