import type { Identity, Item } from '../item.ts';
import type { Segment } from './segment.ts';

/** How an item came to be. The fragments of one split share one. */
export interface Origin {
  type: 'CREATE' | 'RECEIVE' | 'FORK' | 'JOIN' | 'CLONE';
  parents: number[];
  /** The name that it inherits. */
  name?: string;
}

/** The engine's record of one item, shared by all its versions. */
export class Ticket implements Identity {
  /** Tries that have failed at the processor that it is queued for. */
  attempts = 0;
  /** How often it has waited on a route that loops back. */
  loops = 0;
  isPenalized = false;

  /** Where it is queued, while a processor has it. */
  segment: Segment | undefined = undefined;
  index = 0;
  /** Whether the processor has said what becomes of it. */
  isResolved = false;
  isHeld = false;
  /** Until its creation has been recorded. */
  origin: Origin | undefined = undefined;

  constructor(
    readonly id: number,
    readonly prefix: string,
    readonly entryDate: number,
    readonly lineageStartDate: number,
    /** How far the clock that gave those dates was ahead of the flow's time. */
    readonly clockLead: number,
  ) {}

  /** In the flow's time. */
  get enteredAt(): number {
    return this.entryDate - this.clockLead;
  }
}

export function ticketOf(item: Item): Ticket {
  return item.identity as Ticket;
}

/** The item as it was taken from its queue. */
export function originalOf({ segment, index }: Ticket): Item | undefined {
  return segment?.items?.[index];
}
