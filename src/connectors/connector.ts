export interface ConnectionSettings {
  /** What messages call it: its name in the project, or its URL without the password. */
  name: string;
  url: string;
  /** The keys that stood beside `url:`, not yet parsed by the connector's schema. */
  options: Record<string, unknown>;
}

export interface Progress {
  /** What is being worked on, such as a table's name. */
  label?: string;
  /** Rows so far, in the whole task. */
  rows: number;
  /** From 0 to 1, when it can be estimated. */
  fraction?: number;
}

/** A way to have parts of the work carried out on other machines. Parts and their results are small, plain JSON. */
export interface Spread {
  /** How many parts are worth running at once. */
  slots: number;
  /** A part whose worker is lost is run again. After `signal` fires, it settles only when the part has ended. */
  run(part: unknown, signal: AbortSignal): Promise<unknown>;
  /** Rejects if this attempt, or the attempt that it is a part of, has been handed to another worker. */
  confirm?(): Promise<void>;
}

/** The surroundings of one attempt at a piece of work. */
export interface WorkContext {
  /** Relative paths start here. */
  root: string;
  /** Asks the work to end: interrupt queries, roll back, then reject. */
  signal: AbortSignal;
  /** Fires on an abort, or when the grace period after `signal` is over: drop sockets and kill processes. */
  kill: AbortSignal;
  /**
   * The same short text for every attempt at one task of one run. Child processes carry it in the environment
   * variable `TAG_VARIABLE`, and database sessions in their name, so that a later attempt can find their orphans.
   * A part of the task adds a word to it.
   */
  tag: string;
  /** Whether a crash cut off the attempt before this one. The engine has ended its processes, but not its sessions. */
  followsCrash: boolean;
  /** Present on a cluster. */
  spread?: Spread;
  /** Whether the next work of this process opens the same database at once, so that a file need not be let go. */
  handsOn?(): boolean;
  log(line: string): void;
  progress(progress: Progress): void;
}

export const TAG_VARIABLE = 'MILLRACE_TASK_TAG';

/** A process that works for one task after another carries the tag in its title, as its environment cannot change. */
export const SHARED_PROCESS = 'millrace-shared';
export const titleWith = (tag: string): string => `${SHARED_PROCESS} ${TAG_VARIABLE}=${tag}`;
