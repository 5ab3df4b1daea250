// What the checker knows of a component. The layers above add each one's implementation.
import type * as z from 'zod';

export type Path = readonly (string | number)[];

/** What a task needs a connection for. */
export type Capability = 'tables' | 'sql' | 'mail' | 'http';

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
}

export interface TaskSpec<Options = unknown> {
  kind: string;
  summary: string;
  options: z.ZodType<Options>;
  /** A body, as it is written under the kind's key. */
  example: unknown;
  /** Whether it can give outputs whose names are known only when it runs. */
  givesOutputs?: boolean;
  /** Whether it reads variables that its options do not name, through `context.variables` or `context.template`. */
  readsAnyVariable?(options: Options): boolean;
  /** Sees the options as written, with their placeholders unresolved. */
  check?(options: Options, checker: TaskChecker): void;
}
