// New items, and what they inherit.
import { Attributes, type Changes } from '../attributes.ts';
import type { Content } from '../content.ts';
import { Item, uuidOf } from '../item.ts';
import type { FlowStore } from '../store/flow-store.ts';
import { type Origin, Ticket, ticketOf } from '../store/ticket.ts';
import { extend } from '../store/trail.ts';

const NOT_INHERITED = { 'discard.reason': null, 'alternate.identifier': null };

export function newItem(
  store: FlowStore,
  origin: Origin,
  now: number,
  since: number,
  layers: Attributes,
  content: Content,
): Item {
  const ticket = new Ticket(store.nextId++, store.prefix, now, since);
  ticket.origin = origin;
  return new Item(ticket, layers, content);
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
  const { entryDate, lineageStartDate, isPenalized, loops } = ticketOf(item);
  const clone = newItem(store, originIn(item, 'CLONE'), entryDate, lineageStartDate, item.layers, item.content);
  Object.assign(clone.identity, { isPenalized, loops });
  return clone;
}

const FROM_NOTHING: Origin = { type: 'CREATE', parents: [] };

export function childOf(
  store: FlowStore,
  parents: readonly Item[],
  changes: Changes | undefined,
  content: Content,
): Item {
  const now = Date.now();
  const [first] = parents;
  let [origin, layers, since] = [FROM_NOTHING, Attributes.none, now];
  if (first && parents.length === 1) [origin, layers] = [originIn(first, 'FORK'), inheritedFrom(first)];
  else if (first) {
    origin = { type: 'JOIN', parents: parents.reduce((ranges: number[], { id }) => extend(ranges, id), []) };
    layers = layers.with(agreedBy(first, parents));
  }
  for (const { identity } of parents) since = Math.min(since, identity.lineageStartDate);
  if (changes) layers = layers.with(changes);
  // Its children inherit this name, though not its uuid.
  if (layers.get('filename') === undefined) layers = layers.with({ filename: uuidOf(store.prefix, store.nextId) });
  return newItem(store, origin, now, since, layers, content);
}

/** The attributes that all have, with one value. */
function agreedBy(first: Item, items: readonly Item[]): Changes {
  const agreed = inheritedFrom(first).all();
  const seen = new Set<Attributes>();
  for (let layer: Attributes | undefined = first.layers; layer; layer = layer.below) seen.add(layer);
  const firsts = [...seen];
  const compare = (item: Item, name: string): void => {
    const value = agreed.get(name);
    if (value !== undefined && item.layers.get(name) !== value) agreed.delete(name);
  };
  for (const item of items) {
    // Only the layers above the one that it shares with the first item can differ.
    let shared: Attributes | undefined = item.layers;
    while (shared && !seen.has(shared)) shared = shared.below;
    if (!shared) {
      for (const name of agreed.keys()) compare(item, name);
      continue;
    }
    for (let layer = item.layers; layer !== shared; layer = layer.below as Attributes) {
      for (const name in layer.own) compare(item, name);
    }
    for (const layer of firsts) {
      if (layer === shared) break;
      for (const name in layer.own) compare(item, name);
    }
  }
  return Object.fromEntries(agreed);
}
