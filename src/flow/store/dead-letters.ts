import type { Item } from '../item.ts';
import type { FlowStore } from './flow-store.ts';
import { DEAD, queueKey } from './keys.ts';
import { ticketOf } from './ticket.ts';
import { extend, Trail } from './trail.ts';

/** With no ids, it is for all of them. */
export interface DeadLetterRequest {
  action: 'replay' | 'drop';
  ids?: number[];
}

/** Replays dead letters at the processor where each failed, or drops them. Gives how many. */
function handleDeadLetters(store: FlowStore, { action, ids }: DeadLetterRequest): number {
  const dead = store.queue(DEAD);
  const chosen = ids && new Set(ids);
  let handled = 0;
  for (const segment of [...dead.segments]) {
    const byProcessor = new Map<string, Item[]>();
    for (const item of dead.takeFrom(segment, ({ id }) => chosen?.has(id) ?? true)) {
      const processor = item.get('error.processor') ?? '';
      const items = byProcessor.get(processor) ?? [];
      byProcessor.set(processor, items);
      items.push(item.with({ 'error.message': null, 'error.processor': null }));
    }
    for (const [processor, items] of byProcessor) {
      const trail = new Trail(processor);
      const event = trail.open(action.toUpperCase());
      if (action === 'replay') store.append(store.queue(queueKey(processor)), items);
      for (const ticket of items.map(ticketOf)) {
        extend(event.ids, ticket.id);
        Object.assign(ticket, { attempts: 0, loops: 0, isPenalized: false });
        dead.finish(ticket);
      }
      store.provenance.pending.push(trail);
      handled += items.length;
    }
    store.unload(segment);
    store.commit();
  }
  return handled;
}

/** Answers what other processes have asked of the running flow. Tells whether there was anything. */
export function answerRequests(store: FlowStore): boolean {
  const { database } = store;
  const asked = database.prepare<[], [number, string]>('SELECT id, request FROM requests WHERE answer IS NULL');
  const requests = asked.raw().all();
  for (const [id, request] of requests) {
    const answer = handleDeadLetters(store, JSON.parse(request));
    database.prepare('UPDATE requests SET answer = ? WHERE id = ?').run(answer, id);
  }
  return requests.length > 0;
}
