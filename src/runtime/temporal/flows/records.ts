// What the store holds about each flow on a cluster. Temporal is told only the flow's name and its order's id.
import type { SourceFile } from '../../../definition/problems.ts';
import type { FlowDocument } from '../../../flow/engine/host.ts';
import type { QueueSummary } from '../../../flow/inspect.ts';
import type { Value } from '../../../language/value.ts';
import { updateNote } from '../../../store/notes.ts';
import type { Store } from '../../../store/store.ts';
import type { FlowLogLine } from '../../serving/flow-host.ts';

/** That a flow is to run. It has one at a time. */
export interface Order {
  id: string;
  files: SourceFile[];
  /** The processors that an operator has stopped. */
  stopped: string[];
  params: [name: string, value: Value][];
  isWatching: boolean;
  callers: string[];
  label?: string;
  /** The project's folder and the disk of whoever gave it. */
  root: string;
  near?: string;
  /** Of the command or task that waits for its end, and without which it ends. A server's order has none. */
  follower?: string;
  halt?: 'stop' | 'abort';
}

/** What a flow has on one disk. */
export interface Stock {
  worker: string;
  queues: QueueSummary[];
  deadLetters: number;
  /** The flow is running there or was cut off, so there may be more. */
  isOpen: boolean;
  leftAt: number;
}

/** How the latest stretch of an order ended, unless it only moved on. */
export interface Outcome {
  order: string;
  at: number;
  /** In a row. */
  failures: number;
  document?: FlowDocument;
  error?: string;
  isBadCall?: boolean;
  isCrash?: boolean;
}

export interface Place {
  /** The disk to which it returns when no other has items, the one on which it last ran, and the one it has left for. */
  home?: string;
  disk?: string;
  next?: string;
  /** Whether it can go on from another disk and read nothing twice. */
  mayMove: boolean;
  stocks: Record<string, Stock>;
  running?: { order: string; worker: string; processors: FlowDocument['processors'] };
  lines: FlowLogLine[];
  outcome?: Outcome;
}

export const ORDER_NOTE = 'flow order ';
const MOST_CRASHES = 3;
const NOWHERE: Place = { mayMove: true, stocks: {}, lines: [] };

export class FlowRecords {
  constructor(
    readonly store: Store,
    readonly name: string,
  ) {}

  /** The process that runs the flow has the first ticket for this. */
  get turn(): string {
    return `flow:${this.name}`;
  }

  async isRunning(): Promise<boolean> {
    return (await this.store.ticketHolders(this.turn)).length > 0;
  }

  async order(): Promise<Order | undefined> {
    return (await this.store.readNote<Order | null>(ORDER_NOTE + this.name)) ?? undefined;
  }

  async changeOrder(
    change: (order?: Order) => Order | undefined | Promise<Order | undefined>,
  ): Promise<Order | undefined> {
    const changed = async (order?: Order | null): Promise<Order | null> => (await change(order ?? undefined)) ?? null;
    return (await updateNote<Order | null>(this.store, ORDER_NOTE + this.name, changed)) ?? undefined;
  }

  /** Whether whoever gave it still wants it. */
  async stands({ id, follower }: Order): Promise<boolean> {
    return follower === undefined || (await this.store.ticketHolders(followingOf(id))).length > 0;
  }

  async place(): Promise<Place> {
    return (await this.store.readNote<Place>(`flow place ${this.name}`)) ?? NOWHERE;
  }

  changePlace(change: (place: Place) => unknown): Promise<Place> {
    return updateNote<Place>(this.store, `flow place ${this.name}`, (place = structuredClone(NOWHERE)) => {
      change(place);
      return place;
    });
  }
}

/** An order's follower holds a ticket for this. */
export const followingOf = (order: string): string => `follow:${order}`;

export const queuedIn = ({ queues }: Pick<Stock, 'queues'>): number =>
  queues.reduce((sum, { count }) => sum + count, 0);

/** A server's order never ends by itself. A follower's does, though not with the first crashes of its process. */
export function finalOutcome({ outcome }: Place, { id, follower }: Order): Outcome | undefined {
  if (follower === undefined || outcome?.order !== id) return undefined;
  return outcome.isCrash && outcome.failures < MOST_CRASHES ? undefined : outcome;
}

export function recordOutcome(
  place: Place,
  order: string,
  ending: Pick<Outcome, 'document' | 'error' | 'isBadCall' | 'isCrash'>,
  wasBrief = true,
): void {
  const earlier = wasBrief && place.outcome?.order === order ? place.outcome.failures : 0;
  place.outcome = { ...ending, order, at: Date.now(), failures: earlier + 1 };
}
