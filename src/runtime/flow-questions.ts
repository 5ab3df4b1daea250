// What can be asked of a flow's queues on one disk. An answer comes in parts, so that it can come from another machine.
import { FlowView, hasStore, type ItemSummary, mendDeadLetters, type QueueSummary } from '../flow/inspect.ts';
import type { Vault } from '../flow/store/codec.ts';

const ITEMS_A_PART = 500;
const BYTES_A_PART = 1024 * 1024;

export interface ItemCounts {
  queues: QueueSummary[];
  deadLetters: number;
}

/** An `item` is a file name or an id. */
export type Question =
  | { ask: 'counts' }
  | { ask: 'items'; where: { dead: true } | { processor: string }; most: number }
  | { ask: 'trace'; item: string; most: number }
  | { ask: 'holds'; item: string }
  | { ask: 'content'; item: string }
  | { ask: 'unknownDead'; items: string[] }
  | { ask: 'mend'; action: 'replay' | 'drop'; items?: string[] };

export interface Parts {
  counts: ItemCounts;
  items: ItemSummary[];
  trace: ReturnType<typeof traceOf>;
  /** The ids of the first two that it has of that name. */
  holds: string;
  content: Buffer;
  unknownDead: string[];
  mend: number;
}

export function countItems(folder: string): ItemCounts {
  const view = hasStore(folder) ? new FlowView(folder) : undefined;
  try {
    return { queues: view?.queues() ?? [], deadLetters: view?.deadLetters ?? 0 };
  } finally {
    view?.close();
  }
}

/** Adds up those of one route on several disks. */
export function mergedQueues(queues: QueueSummary[]): QueueSummary[] {
  const merged = new Map<string, QueueSummary>();
  for (const queue of queues) {
    const route = JSON.stringify([queue.from, queue.relationship, queue.to]);
    const sum = merged.get(route);
    merged.set(route, sum ?? { ...queue });
    if (!sum) continue;
    for (const field of ['count', 'bytes', 'held', 'delayed'] as const) sum[field] += queue[field];
    if (queue.nextDue !== undefined) sum.nextDue = Math.min(queue.nextDue, sum.nextDue ?? queue.nextDue);
  }
  return [...merged.values()];
}

function traceOf(view: FlowView, id: number) {
  const { uuidOf } = view;
  const events = view.trace(id).map((event) => ({
    ...event,
    id: uuidOf(event.id),
    at: new Date(event.at).toISOString(),
    parents: event.parents?.map(uuidOf),
    children: event.children?.map(uuidOf),
  }));
  return { id: uuidOf(id), events };
}

function* itemsOf(view: FlowView, { where, most }: Extract<Question, { ask: 'items' }>): Generator<ItemSummary[]> {
  const page: ItemSummary[] = [];
  let count = 0;
  for (const [, summary] of view.items(where)) {
    if (page.push(summary) === ITEMS_A_PART) yield page.splice(0);
    if (++count === most) break;
  }
  yield page;
}

function* named(view: FlowView, name: string) {
  for (const [item] of view.items(undefined)) if (item.uuid === name || item.get('filename') === name) yield item;
}

async function* contentOf(view: FlowView, name: string): AsyncIterable<Buffer> {
  const [item] = named(view, name);
  if (!item) return;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of item.content.stream()) {
    chunks.push(chunk);
    size += chunk.length;
    if (size < BYTES_A_PART) continue;
    yield Buffer.concat(chunks.splice(0));
    size = 0;
  }
  yield Buffer.concat(chunks);
}

export async function* answer(folder: string, question: Question, vault: Vault): AsyncIterable<Parts[keyof Parts]> {
  if (!hasStore(folder)) return;
  const view = new FlowView(folder);
  try {
    switch (question.ask) {
      case 'counts':
        return yield { queues: view.queues(), deadLetters: view.deadLetters };
      case 'items':
        return yield* itemsOf(view, question);
      case 'trace':
        return yield* view
          .find(question.item, false)
          .slice(-question.most)
          .map((id) => traceOf(view, id));
      case 'holds': {
        const [first, second] = named(view, question.item);
        return yield* [first, second].flatMap((item) => item?.uuid ?? []);
      }
      case 'content':
        return yield* contentOf(view, question.item);
      case 'unknownDead':
        return yield question.items.filter((item) => view.find(item, true).length === 0);
      case 'mend': {
        const ids = question.items?.flatMap((item) => view.find(item, true));
        view.close();
        return yield ids?.length === 0 ? 0 : await mendDeadLetters(folder, { action: question.action, ids }, vault);
      }
    }
  } finally {
    view.close();
  }
}
