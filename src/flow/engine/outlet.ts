import type { ProcessorPlan, RoutePlan } from '../definition/plan.ts';
import type { Prioritizer } from '../definition/schemas.ts';
import type { Item } from '../item.ts';
import type { FlowStore } from '../store/flow-store.ts';
import { queueKey } from '../store/keys.ts';
import type { Queue } from '../store/queue.ts';
import type { Rank } from '../store/sorter.ts';

export interface Route extends RoutePlan {
  queue: Queue;
  /** Whether something on its loop lets an item round only so often. */
  isBounded: boolean;
}

/** One relationship of one processor. With no routes, its items end, or are dead letters. */
export interface Outlet {
  name: string;
  routes: Route[];
  isDead: boolean;
  isFailure: boolean;
  isRetried: boolean;
  sent: number;
}

export function isFull({ queue, backPressure: { count, size } }: Route): boolean {
  return (count > 0 && queue.count - queue.held >= count) || (size > 0 && queue.bytes - queue.heldBytes >= size);
}

/** How many more items it takes before back pressure. A loop cannot hold back its own start. */
export function roomIn(outlet: Outlet | undefined): number {
  let room = Infinity;
  for (const route of outlet?.routes ?? []) {
    const { queue, backPressure, loopsBack } = route;
    if (!loopsBack)
      room = Math.min(room, isFull(route) ? 0 : (backPressure.count || Infinity) - queue.count + queue.held);
  }
  return room;
}

/** The least room on any, or for a processor that `picks` one with room, that on all but its failures. */
export function roomInAll(outlets: Iterable<Outlet>, picks: boolean): number {
  let [least, sum] = [Infinity, 0];
  for (const outlet of outlets) {
    const room = roomIn(outlet);
    least = Math.min(least, room);
    if (!outlet.isFailure) sum += room;
  }
  return picks ? Math.max(least, sum) : least;
}

const RANKS: Record<Prioritizer, (item: Item) => Rank> = {
  first_in_first_out: () => [],
  oldest_first: ({ identity, id }) => [identity.lineageStartDate, id],
  newest_first: ({ identity, id }) => [-identity.lineageStartDate, -id],
  // Whole numbers ascending, then text, then none.
  priority_attribute(item) {
    const priority = item.get('priority')?.trim();
    if (priority === undefined) return [2, ''];
    return /^-?\d+$/.test(priority) ? [0, BigInt(priority)] : [1, priority];
  },
};

export function outletsOf(plan: ProcessorPlan, store: FlowStore): Map<string, Outlet> {
  const outlets = Array.from(plan.routes, ([name, routes]): Outlet => {
    const toRoute = (route: RoutePlan): Route => {
      const queue = store.queue(queueKey(route.to, plan.name, name));
      const { prioritize } = route;
      if (prioritize[0] && prioritize[0] !== 'first_in_first_out') {
        queue.prioritize((item) => prioritize.reduce((rank: Rank, each) => rank.concat(RANKS[each](item)), []));
      }
      return { ...route, queue, isBounded: false };
    };
    return {
      name,
      routes: routes === 'dead' ? [] : routes.map(toRoute),
      isDead: routes === 'dead',
      isFailure: plan.failures.includes(name),
      isRetried: (plan.retry?.on ?? plan.failures).includes(name),
      sent: 0,
    };
  });
  return new Map(outlets.map((outlet) => [outlet.name, outlet]));
}
