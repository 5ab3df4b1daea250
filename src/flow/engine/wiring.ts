// Joins a flow's nodes to their queues, and finds a place for what an earlier run left.
import { existsSync } from 'node:fs';
import type { Item } from '../item.ts';
import type { FlowStore } from '../store/flow-store.ts';
import { CLAIMED, DEAD, partsOf, queueKey } from '../store/keys.ts';
import type { Queue } from '../store/queue.ts';
import { ticketOf } from '../store/ticket.ts';
import { deliverClaims } from './claims.ts';
import type { Node } from './node.ts';
import type { Route } from './outlet.ts';
import { Transaction } from './transaction.ts';

const routesFrom = (node: Node): Route[] => [...node.outlets.values()].flatMap(({ routes }) => routes);

export function wire(nodes: Node[], store: FlowStore): void {
  const byName = new Map(nodes.map((node) => [node.plan.name, node]));
  const feeders = new Map(nodes.map((node) => [node, new Set<Node>()]));
  for (const node of nodes) {
    if (takesItems(node)) store.queue(queueKey(node.plan.name));
    for (const route of routesFrom(node)) {
      const target = byName.get(route.to) as Node;
      target.inbox.routes.push(route);
      feeders.get(target)?.add(node);
    }
  }
  for (const node of nodes) {
    const upstream = new Set(feeders.get(node));
    for (const each of upstream) for (const feeder of feeders.get(each) ?? []) upstream.add(feeder);
    node.upstream = [...upstream].filter((each) => each !== node);
  }
  for (const node of nodes) {
    const loop = [node, ...node.upstream.filter(({ upstream }) => upstream.includes(node))];
    for (const route of routesFrom(node)) route.isBounded = loop.some(({ plan }) => plan.declaration.endsLoops);
  }
  placeQueues(nodes, store);
}

function takesItems({ plan }: Node): boolean {
  return plan.declaration.input !== 'none' && plan.declaration.input !== 'listener';
}

function hasItsContent({ content: { source } }: Item): boolean {
  return typeof source !== 'string' || existsSync(source);
}

/** Items that wait for a processor that has gone become dead letters. */
export function placeQueues(nodes: Node[], store: FlowStore): void {
  const byName = new Map(nodes.map((node) => [node.plan.name, node]));
  for (const queue of [...store.queues.values()].filter(({ key }) => key !== DEAD)) {
    const { to, from, relationship } = partsOf(queue.key);
    const node = byName.get(to === CLAIMED ? from : to);
    if (to !== CLAIMED && node && takesItems(node)) {
      if (!node.inbox.queues.includes(queue)) node.inbox.queues.push(queue);
    } else if (to === CLAIMED && node?.outlets.has(relationship)) {
      deliverClaims(queue, new Transaction(node), (item) =>
        hasItsContent(item) ? `${item.get('absolute.path')}${item.get('filename')}` : undefined,
      );
    } else bury(queue, to === CLAIMED ? from : to, store);
  }
}

function bury(queue: Queue, processor: string, store: FlowStore): void {
  const errors = {
    'error.processor': processor,
    'error.message': `It waited for "${processor}", which the flow no longer has, or which takes no items.`,
  };
  for (const segment of [...queue.segments]) {
    const items = queue.takeFrom(segment, () => true);
    const real = items.filter(hasItsContent).map((item) => item.with(errors));
    store.append(store.queue(DEAD), real);
    for (const item of items) queue.finish(ticketOf(item));
    store.commit();
  }
}
