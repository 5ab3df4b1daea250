// The fragments that one step makes. Their count is known only when it ends.
import { randomUUID } from 'node:crypto';
import { Attributes } from '../attributes.ts';
import { Item } from '../item.ts';
import type { Fragments, SplitPart } from '../processor.ts';
import { COUNT_TO_COME, type FragmentCounts } from '../store/codec.ts';
import type { FlowStore } from '../store/flow-store.ts';
import { inheritedFrom, newTicket, originIn } from './births.ts';

export class Splits {
  private readonly uncounted: { shared: Record<string, string>; count: number }[] = [];

  constructor(private readonly store: FlowStore) {}

  begin(parent: Item, firstIndex: number, part: SplitPart | undefined, send: (fragment: Item) => void): Fragments {
    const { store } = this;
    const [origin, now] = [originIn(parent, 'FORK'), Date.now()];
    const lead = store.time.leadAt(now);
    const shared = {
      'fragment.identifier': part?.identifier ?? randomUUID(),
      'fragment.count': part ? String(part.count) : COUNT_TO_COME,
      'segment.original.filename': origin.name ?? '',
    };
    const base = new Attributes(shared, inheritedFrom(parent));
    const split = { shared, count: part?.given ?? 0 };
    if (!part) this.uncounted.push(split);
    return {
      add(content, changes) {
        const own = { 'fragment.index': String(firstIndex + split.count++), ...changes };
        const ticket = newTicket(store, origin, now, parent.identity.lineageStartDate, lead);
        send(new Item(ticket, new Attributes(own, base), content));
      },
    };
  }

  /** Tells the fragments in memory their count, and gives the counts for those on disk. */
  end(): FragmentCounts | undefined {
    if (this.uncounted.length === 0) return undefined;
    for (const { shared, count } of this.uncounted) shared['fragment.count'] = String(count);
    return Object.fromEntries(
      this.uncounted.map(({ shared, count }) => [shared['fragment.identifier'], String(count)]),
    );
  }
}
