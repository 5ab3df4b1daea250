import type { ProcessorPlan, RoutePlan } from '../definition/plan.ts';
import type { Prioritizer } from '../definition/schemas.ts';
import type { Item } from '../item.ts';
import type { FlowStore } from '../store/flow-store.ts';
import { queueKey } from '../store/keys.ts';
import type { Order, Queue } from '../store/queue.ts';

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

/** Whole numbers ascending, then text, then none. */
function rankOf(item: Item): [number, bigint | string] {
  const priority = item.get('priority')?.trim();
  if (priority === undefined) return [2, ''];
  return /^-?\d+$/.test(priority) ? [0, BigInt(priority)] : [1, priority];
}

const ORDERS: Record<Prioritizer, Order> = {
  first_in_first_out: () => 0,
  oldest_first: (a, b) => a.identity.lineageStartDate - b.identity.lineageStartDate || a.id - b.id,
  newest_first: (a, b) => ORDERS.oldest_first(b, a),
  priority_attribute(a, b) {
    const [[firstKind, first], [secondKind, second]] = [rankOf(a), rankOf(b)];
    return firstKind - secondKind || Number(first > second) - Number(first < second);
  },
};

export function outletsOf(plan: ProcessorPlan, store: FlowStore): Map<string, Outlet> {
  const outlets = Array.from(plan.routes, ([name, routes]): Outlet => {
    const toRoute = (route: RoutePlan): Route => {
      const queue = store.queue(queueKey(route.to, plan.name, name));
      const { prioritize } = route;
      if (prioritize[0] && prioritize[0] !== 'first_in_first_out') {
        queue.order = (a, b) => prioritize.reduce((verdict, each) => verdict || ORDERS[each](a, b), 0);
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
