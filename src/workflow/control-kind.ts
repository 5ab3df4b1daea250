import type { TaskSpec } from '../definition/component.ts';
import type { Value } from '../language/value.ts';
import type { Node } from './node.ts';

export type Step =
  | { type: 'done' }
  | { type: 'sleep'; until: number }
  | { type: 'event'; name: string; external: boolean; past: boolean }
  /** The host runs it, outside `max_parallel`. */
  | { type: 'work' }
  /** Runs its graph, whose variables are given these values. */
  | { type: 'graph'; given: () => Map<string, Value> }
  | { type: 'rounds' };

/** A task kind that the machine carries out itself, with no I/O. */
export interface ControlKind<Options = unknown> extends TaskSpec<Options> {
  /** It only steers the run, so a resume decides it again when a task before it is repeated. */
  steers?: boolean;
  /** Its graph runs once for each of its rounds. */
  repeats?: {
    count(task: Node): number;
    limit(options: Options): number | undefined;
    given(options: Options, task: Node, index: number): Map<string, Value>;
  };
  /** Called again after a crash. Throws a Failure to fail the task. */
  begin(options: Options, task: Node): Step;
  /** Called when its graph has succeeded. */
  finish?(options: Options, task: Node): void;
}

export const DONE: Step = { type: 'done' };

export function defineControlKind<Options>(kind: ControlKind<Options>): ControlKind<Options> {
  return kind;
}
