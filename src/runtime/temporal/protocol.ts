// What passes between the Temporal workflow and the workers. Whatever may hold users' data goes as a parcel.
import type { Spelling } from '../../language/masks.ts';
import type { Value } from '../../language/value.ts';
import type { HeldCommit } from '../../store/postgres/commit.ts';
import type { Snapshot } from '../../workflow/snapshot.ts';
import type { Command, RunFacts, TaskState } from '../../workflow/state.ts';
import type { Ending } from '../attempt.ts';
import type { Request, Resource } from '../hosting.ts';

export const LOOK_SIGNAL = 'look';
/**
 * Temporal tries elsewhere when a worker has not answered for this long. A frozen worker's open polls can each swallow a
 * task, so a takeover may take this four times. It does no harm if the worker is only slow.
 */
export const TEMPORAL_PATIENCE = 2500;
/** A worker that the store has not heard from for this long has lost its work. */
export const SILENCE = 6000;

/** One stretch of a run on the cluster, from its start or a resume to its end. */
export interface Hold {
  run: string;
  hold: string;
}

/**
 * Temporal's history gets only this reference to the store. A worker's codec hands the workflow the content in its
 * place, with the secrets that the content names. It opens as `null` once the hold has ended.
 */
export interface Parcel<Content> {
  $parcel: Hold & { key: string };
  opened?: Opened<Content> | null;
}

export interface Opened<Content> {
  content: Content;
  /** What the work has kept for a later attempt. */
  checkpoint?: unknown;
  secrets?: Spelling[];
}

/** Work that waits for other work has a lane of its own, so that it can never take the slots which that needs. */
export const LANES = ['tasks', 'waits', 'tables', 'ranges'] as const;
export type Lane = (typeof LANES)[number];

export const WAITING_KINDS = ['wait', 'workflow'];

export function queueOf(cluster: string, lane: Lane, label?: string): string {
  return `${cluster}${lane === 'tasks' ? '' : `/${lane}`}${label === undefined ? '' : `@${label}`}`;
}

export type Work = Omit<Extract<Command, { type: 'work' }>, 'type'>;

export interface Order extends Hold, Work {
  /** Work is begun at most once under one key. */
  key: string;
  /** Of the commit that ordered it. */
  sequence: number;
  /** Of a part: the keys of the work that it is a part of, the task's first. */
  within?: string[];
  /** A worker has it already. The activity only waits for its end, and so takes no slot. */
  isBegun?: boolean;
  /** If it follows a crash, no person has asked for it. */
  unattended?: boolean;
}

/** The key of a task's work ends in a slash and this. */
export const subjectOf = (path: string, attempt: number): string => `${attempt}:${encodeURIComponent(path)}`;

export type Result = Ending | { type: 'lost'; handedBack?: boolean };

export type Answer = Result | Parcel<Result>;

export type Stage = 'waiting' | 'running';

/** What one Temporal execution leaves to the next. */
export interface Carried {
  states: TaskState[];
  snapshot: Snapshot;
  stage: Stage;
  orders: Order[];
  alarms: [path: string, at: number][];
  wanted: Turn[];
  lastRequest: number;
}

export interface Opening extends Partial<Carried> {
  /** As `packPlan` writes it. */
  plan: string;
  facts: RunFacts;
  states: TaskState[];
  /** References to the secrets that the definition names. */
  secrets: string[];
  environment: Record<string, Value>;
  /** Whether somebody asked for a resume, so that failed tasks run again. */
  retry: boolean;
  sequence: number;
}

/** A place in a pool, or with the empty path the run's own turn. */
export interface Turn extends Resource {
  path: string;
}

export interface Changes {
  commit: HeldCommit;
  /** The sequence of the commit before it. */
  follows: number;
  acquired: Turn[];
  released: Turn[];
  cancelled: { key: string; kill: boolean }[];
  /** The work that is about to be ordered from labelled workers. */
  labelled: (Work & { label: string })[];
}

export interface Sync extends Hold {
  changes?: Changes;
  /** The lines in which it waits or has made room, one turn of each. */
  lines: Turn[];
  /** Asks for the requests with higher numbers. */
  requestsAfter?: number;
}

export interface News {
  requests: [number: number, request: Request][];
  granted: string[];
  /** The run that its own turn waits for. */
  ahead?: string;
}

/** These run beside the workflow, and Temporal records only their results. */
export interface LocalActivities {
  open(hold: Hold, execution: { id: string; attempt: number; carried?: string }): Promise<Parcel<Opening> | undefined>;
  sync(sync: Sync): Promise<News>;
  readSaved(hold: Hold, workflow: string): Promise<Parcel<Record<string, Value>> | undefined>;
  /** Gives the key under which the next execution finds it. */
  carry(hold: Hold, carried: Carried): Promise<string>;
  /** Closes work of which Temporal has no result, and gives what became of it: nothing, if a worker is still at it. */
  abandon(order: Order): Promise<Answer | undefined>;
}

/**
 * For a commit that needs no answer. A worker waits for a sink before it sends the workflow's commands to Temporal, so
 * this is as safe as a local activity, and costs neither an event nor another turn of the workflow.
 */
export type StoreSinks = { store: { commit(changes: Changes): void } };

export interface Activities {
  work(order: Order): Promise<Answer | undefined>;
}
