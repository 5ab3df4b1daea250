// Looks into a flow's store, and mends its dead letters, whether or not the flow is running.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ID_DIGITS, type Item, uuidOf } from './item.ts';
import type { Vault } from './store/codec.ts';
import { DATABASE_FILE, lockFlow, openDatabase } from './store/database.ts';
import { answerRequests, type DeadLetterRequest } from './store/dead-letters.ts';
import { FlowStore } from './store/flow-store.ts';
import { DEAD, partsOf } from './store/keys.ts';
import type { ItemEvent } from './store/provenance.ts';
import type { Queue } from './store/queue.ts';
import { HELD } from './store/segment.ts';

const ANSWER_POLL = 50;

export interface QueueSummary {
  from: string;
  relationship: string;
  to: string;
  count: number;
  bytes: number;
  /** Those that the processor holds, as in a bin, and those that wait for a time. */
  held: number;
  delayed: number;
  nextDue?: number;
}

export interface ItemSummary {
  id: string;
  size: number;
  /** The processor that it waits for. A dead letter has none. */
  waitsFor?: string;
  attributes: Record<string, string>;
}

export function hasStore(folder: string): boolean {
  return existsSync(join(folder, DATABASE_FILE));
}

/** A flow as it was at one moment. Secrets stand as their references. */
export class FlowView {
  private readonly store: FlowStore;

  constructor(folder: string) {
    this.store = new FlowStore(folder, false);
  }

  get deadLetters(): number {
    return this.store.queue(DEAD).count;
  }

  queues(): QueueSummary[] {
    return this.live().map(({ key, count, bytes, segments }) => {
      const waiting = [...segments].filter(({ notBefore }) => notBefore > Date.now());
      return {
        ...partsOf(key),
        count,
        bytes,
        held: [...segments].reduce((sum, { marks }) => sum + marks.filter((mark) => mark === HELD).length, 0),
        delayed: waiting.reduce((sum, { left }) => sum + left, 0),
        nextDue: waiting[0] && waiting.reduce((first, { notBefore }) => Math.min(first, notBefore), Infinity),
      };
    });
  }

  /** The dead letters, what waits for one processor, or all. */
  *items(where: { dead: true } | { processor: string } | undefined): Generator<[Item, ItemSummary]> {
    const dead = this.store.queue(DEAD);
    const all = where && 'dead' in where ? [dead] : [...(where ? [] : [dead]), ...this.live()];
    for (const queue of all) {
      const waitsFor = queue === dead ? undefined : partsOf(queue.key).to;
      if (where && 'processor' in where && waitsFor !== where.processor) continue;
      for (const segment of queue.segments) {
        for (const item of this.store.load(segment)) {
          if (item) yield [item, summaryOf(item, waitsFor)];
        }
        this.store.unload(segment);
      }
    }
  }

  /** The ids that a uuid or a name stands for: the dead letters of that name, or all that were given it. */
  find(nameOrId: string, isDead: boolean): number[] {
    const { prefix, provenance } = this.store;
    const digits = nameOrId.startsWith(prefix) ? nameOrId.slice(prefix.length) : '';
    if (digits.length === ID_DIGITS && /^[\da-f]+$/.test(digits)) return [Number.parseInt(digits, 16)];
    const ids = isDead ? [] : provenance.named(nameOrId);
    if (ids.length > 0) return ids;
    for (const [item] of this.items({ dead: true })) if (item.get('filename') === nameOrId) ids.push(item.id);
    return ids;
  }

  /** What happened to an item, after what happened to its lone parents before it was made. */
  trace(id: number): (ItemEvent & { id: number })[] {
    const events = this.store.provenance.eventsOf(id).map((event) => ({ ...event, id }));
    const [birth] = events;
    const [parent, second] = birth?.parents ?? [];
    if (parent === undefined || second !== undefined) return events;
    const earlier = this.trace(parent);
    const made = earlier.findIndex(({ children }) => children?.includes(id));
    return [...(made < 0 ? earlier : earlier.slice(0, made)), ...events];
  }

  uuidOf = (id: number): string => uuidOf(this.store.prefix, id);

  close(): void {
    this.store.close();
  }

  private live(): Queue[] {
    return [...this.store.queues.values()].filter(({ key, count }) => key !== DEAD && count > 0);
  }
}

function summaryOf(item: Item, waitsFor: string | undefined): ItemSummary {
  return {
    id: item.uuid,
    size: item.size,
    waitsFor,
    get attributes() {
      return Object.fromEntries(item.attributes());
    },
  };
}

/** Has the running flow do it, or does it here if there is none. Gives how many dead letters it was done to. */
export async function mendDeadLetters(folder: string, request: DeadLetterRequest, vault: Vault): Promise<number> {
  const database = openDatabase(folder);
  const { lastInsertRowid: id } = database
    .prepare('INSERT INTO requests (request) VALUES (?)')
    .run(JSON.stringify(request));
  try {
    for (;;) {
      const lock = lockFlow(folder);
      const store = lock && new FlowStore(folder, true, vault);
      try {
        if (store) answerRequests(store);
      } finally {
        await store?.files.deleted();
        store?.close();
        lock?.close();
      }
      const answer = database.prepare('SELECT answer FROM requests WHERE id = ?').pluck().get(id);
      if (typeof answer === 'number') return answer;
      await setTimeout(ANSWER_POLL);
    }
  } finally {
    database.prepare('DELETE FROM requests WHERE id = ?').run(id);
    database.close();
  }
}
