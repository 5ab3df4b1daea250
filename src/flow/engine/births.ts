// New items, and what they inherit.
import { Attributes, type Changes } from '../attributes.ts';
import type { Content } from '../content.ts';
import { Item, uuidOf } from '../item.ts';
import type { FlowStore } from '../store/flow-store.ts';
import { type Origin, Ticket, ticketOf } from '../store/ticket.ts';
import { extend } from '../store/trail.ts';

const NOT_INHERITED = { 'discard.reason': null, 'alternate.identifier': null };

export function newTicket(store: FlowStore, origin: Origin, now: number, since: number, lead: number): Ticket {
  const ticket = new Ticket(store.nextId++, store.prefix, now, since, lead);
  ticket.origin = origin;
  return ticket;
}

export function originIn(parent: Item, type: Origin['type']): Origin {
  return { type, parents: [parent.id, parent.id], name: parent.get('filename') };
}

export function inheritedFrom({ layers }: Item): Attributes {
  return Object.keys(NOT_INHERITED).some((name) => layers.get(name) !== undefined)
    ? layers.with(NOT_INHERITED)
    : layers;
}

export function cloneOf(store: FlowStore, item: Item): Item {
  const { entryDate, lineageStartDate, clockLead, isPenalized, loops } = ticketOf(item);
  const ticket = newTicket(store, originIn(item, 'CLONE'), entryDate, lineageStartDate, clockLead);
  return new Item(Object.assign(ticket, { isPenalized, loops }), item.layers, item.content);
}

const FROM_NOTHING: Origin = { type: 'CREATE', parents: [] };

export function childOf(
  store: FlowStore,
  parents: Iterable<Item>,
  changes: Changes | undefined,
  content: Content,
): Item {
  const now = Date.now();
  let [origin, layers, since] = [FROM_NOTHING, Attributes.none, now];
  let [first, agreement]: [Item?, Agreement?] = [];
  const ids: number[] = [];
  for (const parent of parents) {
    if (first) agreement ??= new Agreement(first);
    agreement?.add(parent);
    first ??= parent;
    extend(ids, parent.id);
    since = Math.min(since, parent.identity.lineageStartDate);
  }
  if (agreement) [origin, layers] = [{ type: 'JOIN', parents: ids }, layers.with(Object.fromEntries(agreement.agreed))];
  else if (first) [origin, layers] = [originIn(first, 'FORK'), inheritedFrom(first)];
  if (changes) layers = layers.with(changes);
  // Its children inherit this name, though not its uuid.
  if (layers.get('filename') === undefined) layers = layers.with({ filename: uuidOf(store.prefix, store.nextId) });
  return new Item(newTicket(store, origin, now, since, store.time.leadAt(now)), layers, content);
}

/** The attributes that all items have, with one value. */
class Agreement {
  readonly agreed: Map<string, string>;
  /** Those of the first item, from the top. */
  private readonly layers = new Set<Attributes>();

  constructor(first: Item) {
    this.agreed = inheritedFrom(first).all();
    for (let layer: Attributes | undefined = first.layers; layer; layer = layer.below) this.layers.add(layer);
  }

  add(item: Item): void {
    // Only the layers above the one that it shares with the first item can differ.
    let shared: Attributes | undefined = item.layers;
    while (shared && !this.layers.has(shared)) shared = shared.below;
    if (!shared) {
      for (const name of this.agreed.keys()) this.compare(item, name);
      return;
    }
    for (let layer = item.layers; layer !== shared; layer = layer.below as Attributes) {
      for (const name in layer.own) this.compare(item, name);
    }
    for (const layer of this.layers) {
      if (layer === shared) break;
      for (const name in layer.own) this.compare(item, name);
    }
  }

  private compare(item: Item, name: string): void {
    const value = this.agreed.get(name);
    if (value !== undefined && item.layers.get(name) !== value) this.agreed.delete(name);
  }
}
