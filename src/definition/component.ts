// What the checker knows of a component. The layers above add each one's implementation.
import type * as z from 'zod';
import type { Formula } from './plan.ts';

export type Path = readonly (string | number)[];

/** What a task needs a connection for. */
export type Capability = 'tables' | 'sql' | 'mail' | 'http' | 's3' | 'sftp';

export interface ConnectorSpec<Options = unknown> {
  name: string;
  summary: string;
  /** URL schemes, without the colon. */
  schemes: string[];
  capabilities: Capability[];
  /** The keys that may stand beside `url:`. */
  options: z.ZodType<Options>;
  /** A URL. */
  example: string;
}

/** Lets a task kind report what its schema cannot see. Paths start at the kind's body. */
export interface TaskChecker {
  error(path: Path, cause: string, fix: string): void;
  warn(path: Path, cause: string, fix: string): void;
  /** Checks that a connection's name or URL exists and can do what the task needs. */
  connection(path: Path, name: string, needs: Capability): void;
  /** Claims something that only one task should replace. A second claim is warned about. */
  replaces(path: Path, what: string): void;
  formula(path: Path, formula: Formula): void;
  condition(path: Path, formula: Formula): void;
  /**
   * `into` sets the variables of the task's own graph, and `out of` reads there.
   * `from elsewhere` reads names that this workflow does not know.
   */
  assignments(path: Path, formulas: Record<string, Formula>, direction?: 'into' | 'out of' | 'from elsewhere'): void;
  /** Checks that the project has this flow. */
  flow(path: Path, name: string): void;
  /** Checks that this names a task of the workflow. */
  task(path: Path, name: string): void;
}

export interface TaskSpec<Options = unknown> {
  kind: string;
  summary: string;
  options: z.ZodType<Options>;
  /** A body, as it is written under the kind's key. */
  example: unknown;
  /** Whether it can give outputs whose names are known only when it runs. */
  givesOutputs?: boolean;
  /** The same, where only some of its bodies can. */
  givesOutputsWith?(options: Options): boolean;
  /** Whether running it again after a crash can neither lose nor double anything. */
  isRepeatable?: boolean;
  /** Whether it may take much memory or time on this thread, so that a server gives its run a process. */
  movesData?: boolean;
  /** For a kind that holds tasks, under `tasks` or in a reusable worklet: that worklet, and variables that it adds. */
  holds?(options: Options): { worklet?: string; variables?: string[] };
  /** The workflow that it runs. */
  calls?(options: Options): string;
  /** The mapping that it runs. */
  mapping?(options: Options): string;
  /** The event that it raises or waits for. An external one may also come from outside the run. */
  event?(options: Options): { name: string; role: 'raises' | 'awaits'; external?: boolean } | undefined;
  /** Sees the options as written, with their placeholders unresolved. */
  check?(options: Options, checker: TaskChecker): void;
}

export interface Components {
  tasks: readonly TaskSpec[];
  connectors: readonly ConnectorSpec[];
}
