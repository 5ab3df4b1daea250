// What the machine has decided since the last commit.
import type { HeldCommit } from '../../../store/postgres/commit.ts';
import type { Commit, LogEntry } from '../../../store/store.ts';
import type { Machine } from '../../../workflow/machine.ts';
import type { Command, TaskState } from '../../../workflow/state.ts';
import { summaryOf } from '../../hosting.ts';
import type { Changes, Hold, Order, Turn } from '../protocol.ts';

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

  effects(machine: Machine, open: Map<string, Order>): Omit<Changes, 'commit' | 'follows'> {
    const [cancelled, labelled]: [Changes['cancelled'], Changes['labelled']] = [[], []];
    for (const command of this.commands) {
      const [order, label] = [open.get(command.path), machine.labelOf(command.path)];
      if (command.type === 'cancel' && order) cancelled.push({ key: order.key, kill: command.kill });
      if (command.type === 'work' && label) labelled.push({ ...command, label });
    }
    return { acquired: [...this.acquired.values()], released: [...this.released.values()], cancelled, labelled };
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
