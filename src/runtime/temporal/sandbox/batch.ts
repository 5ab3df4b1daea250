// What the machine has decided since the last commit.
import type { HeldCommit } from '../../../store/postgres/commit.ts';
import type { Commit, LogEntry } from '../../../store/store.ts';
import type { Machine } from '../../../workflow/machine.ts';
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
  /** The requests that the states have taken in. */
  readonly answered: number[] = [];
  finish: Commit['finish'];

  get isEmpty(): boolean {
    const { states, logs, acquired, released, commands, answered, finish } = this;
    return (
      !finish && states.size + logs.length + acquired.size + released.size + commands.length + answered.length === 0
    );
  }

  commit({ run, hold }: Hold, machine: Machine, sequence: number): HeldCommit {
    const { logs, answered, finish } = this;
    return {
      run,
      summary: summaryOf(machine.task('').state),
      states: machine.toStore(this.states),
      logs,
      processes: [],
      answered,
      finish,
      sequence,
      hold,
    };
  }
}
