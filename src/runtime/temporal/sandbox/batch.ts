// What the machine has decided since the last commit.
import type { Commit, LogEntry } from '../../../store/store.ts';
import type { Command, TaskState } from '../../../workflow/state.ts';
import { summaryOf } from '../../hosting.ts';
import type { Hold, Turn } from '../protocol.ts';

export class Batch {
  readonly states = new Set<TaskState>();
  readonly logs: LogEntry[] = [];
  readonly acquired = new Map<string, Turn>();
  readonly released = new Map<string, Turn>();
  /** Those that may be carried out only after the commit. */
  readonly commands: Extract<Command, { type: 'work' | 'cancel' }>[] = [];
  finish: Commit['finish'];

  get isEmpty(): boolean {
    const { states, logs, acquired, released, commands, finish } = this;
    return !finish && states.size + logs.length + acquired.size + released.size + commands.length === 0;
  }

  commit({ run, hold }: Hold, root: TaskState, sequence: number, answered: number[]): Commit {
    const { logs, finish } = this;
    return {
      run,
      summary: summaryOf(root),
      states: [...this.states],
      logs,
      processes: [],
      answered: finish ? answered : [],
      finish,
      sequence,
      hold,
    };
  }
}
