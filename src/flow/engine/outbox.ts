// What a step has sent. It becomes segments and provenance, which join the queues only when the step ends.
import { steadyNow } from '../../connectors/local/clocks.ts';
import type { Content } from '../content.ts';
import type { Item } from '../item.ts';
import type { FragmentCounts } from '../store/codec.ts';
import type { FlowStore } from '../store/flow-store.ts';
import { DEAD } from '../store/keys.ts';
import type { Queue } from '../store/queue.ts';
import { inlineSize, type Segment, segmentsOf } from '../store/segment.ts';
import { type Origin, originalOf, ticketOf } from '../store/ticket.ts';
import { extend, Trail, type TrailEvent } from '../store/trail.ts';
import { cloneOf } from './births.ts';
import type { Outlet, Route } from './outlet.ts';

/** Past these, what has been sent goes to disk before the step ends. */
const MOST_ITEMS = 10_000;
const MOST_BYTES = 16 * 1024 * 1024;
const FIRST_PENALTY = 1000;
const LONGEST_PENALTY = 30_000;

interface Parcel {
  segments: [Segment, Queue][];
  sent: [Outlet, number][];
  trail: Trail;
}

export class Outbox {
  private items: Item[] = [];
  private outlets: Outlet[] = [];
  private bytes = 0;
  private readonly parcels: Parcel[] = [];
  /** Where `undo` goes back to. */
  private markedItems = 0;
  private markedParcels = 0;

  constructor(
    private readonly store: FlowStore,
    private readonly processor: string,
    private readonly penalty: number | undefined,
  ) {}

  add(item: Item, outlet: Outlet): void {
    this.items.push(item);
    this.outlets.push(outlet);
    this.bytes += inlineSize(item);
    if (this.items.length < MOST_ITEMS && this.bytes < MOST_BYTES) return;
    this.pack(this.markedItems);
    if (this.markedItems > 0) this.markedParcels = this.parcels.length;
    this.markedItems = 0;
    this.pack(this.items.length);
    this.bytes = 0;
    this.store.commit();
  }

  mark(): void {
    this.markedItems = this.items.length;
    this.markedParcels = this.parcels.length;
  }

  undo(): void {
    this.items.length = this.outlets.length = this.markedItems;
    for (const { segments } of this.parcels.splice(this.markedParcels)) {
      for (const [segment] of segments) this.store.discard(segment);
    }
  }

  undoAll(): void {
    this.markedItems = this.markedParcels = 0;
    this.undo();
  }

  /** `noted` is what the processor recorded. It is told after the births, and before the routes. */
  deliver(noted: TrailEvent[], counts: FragmentCounts | undefined): void {
    this.pack(this.items.length, noted);
    for (const { segments, sent, trail } of this.parcels) {
      for (const [segment, queue] of segments) {
        if (segment.row !== undefined) segment.counts = counts;
        this.store.enqueue(segment, queue);
      }
      for (const [outlet, count] of sent) outlet.sent += count;
      this.store.provenance.pending.push(trail);
    }
  }

  private pack(count: number, noted: TrailEvent[] = []): void {
    if (count === 0 && noted.length === 0) return;
    const [items, outlets] = [this.items.splice(0, count), this.outlets.splice(0, count)];
    const parcel: Parcel = { segments: [], sent: [], trail: new Trail(this.processor) };
    recordBirths(items, parcel.trail);
    parcel.trail.events.push(...noted);
    const groups = new Map<Outlet, Item[]>();
    for (const [index, outlet] of outlets.entries()) {
      const group = groups.get(outlet);
      if (group) group.push(items[index] as Item);
      else groups.set(outlet, [items[index] as Item]);
    }
    for (const [outlet, group] of groups) {
      parcel.sent.push([outlet, group.length]);
      recordRoute(group, outlet, parcel.trail);
      if (outlet.isDead) this.stage(group, this.store.queue(DEAD), parcel);
      const copies = outlet.routes.map((_, index) =>
        index === 0 ? group : group.map((item) => cloneOf(this.store, item)),
      );
      for (const [index, route] of outlet.routes.entries()) {
        if (index > 0) recordBirths(copies[index] as Item[], parcel.trail);
        this.send(copies[index] as Item[], route, parcel);
      }
    }
    this.parcels.push(parcel);
  }

  private send(items: Item[], route: Route, parcel: Parcel): void {
    if (!route.loopsBack) {
      this.stage(items, route.queue, parcel);
      return;
    }
    const byDelay = new Map<number, Item[]>();
    for (const item of items) {
      const ticket = ticketOf(item);
      const penalty = this.penalty ?? Math.min(FIRST_PENALTY * 2 ** ticket.loops, LONGEST_PENALTY);
      const delay = ticket.isPenalized ? penalty : 0;
      if (ticket.isPenalized) ticket.loops++;
      ticket.isPenalized = false;
      if (!byDelay.get(delay)?.push(item)) byDelay.set(delay, [item]);
    }
    for (const [delay, group] of byDelay) {
      for (const segment of this.stage(group, route.queue, parcel)) {
        segment.notBefore = delay && steadyNow() + delay;
        segment.isAwaited = route.isBounded;
      }
    }
  }

  private stage(items: Item[], queue: Queue, parcel: Parcel): Segment[] {
    const segments = segmentsOf(items);
    for (const segment of segments) {
      this.store.stage(segment);
      parcel.segments.push([segment, queue]);
    }
    return segments;
  }
}

function recordBirths(items: Item[], trail: Trail): void {
  let [last, ids]: [Origin | undefined, number[]] = [undefined, []];
  for (const item of items) {
    const ticket = ticketOf(item);
    const { origin, id } = ticket;
    const before = originalOf(ticket);
    if (!origin && (!before || before.layers === item.layers)) continue;
    const name = item.get('filename') ?? '';
    if (name !== (origin ? origin.name : before?.get('filename'))) trail.names.push([id, name]);
    ticket.origin = undefined;
    if (!origin || origin.type === 'RECEIVE') continue;
    if (origin !== last) ids = trail.open(origin.type, undefined, origin.parents[0] ? origin.parents : undefined).ids;
    last = origin;
    extend(ids, id);
  }
}

function isSameFile({ source, start, size }: Content, other: Content): boolean {
  return typeof source === 'string' && source === other.source && start === other.start && size === other.size;
}

function recordRoute(items: Item[], { name, routes, isDead }: Outlet, trail: Trail): void {
  const [content, attributes, all]: [number[], number[], number[]] = [[], [], []];
  for (const item of items) {
    const ticket = ticketOf(item);
    const before = originalOf(ticket) ?? item;
    if (before.content !== item.content && !isSameFile(before.content, item.content)) extend(content, ticket.id);
    else if (before.layers !== item.layers) extend(attributes, ticket.id);
    extend(all, ticket.id);
    ticket.attempts = 0;
  }
  if (content.length > 0) trail.open('CONTENT_MODIFIED').ids = content;
  if (attributes.length > 0) trail.open('ATTRIBUTES_MODIFIED').ids = attributes;
  trail.open(isDead ? 'DEAD_LETTER' : routes.length > 0 ? 'ROUTE' : 'DROP', name).ids = all;
}
