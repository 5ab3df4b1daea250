import { statSync } from 'node:fs';
import { Content } from '../content.ts';
import type { Item } from '../item.ts';
import { partsOf } from '../store/keys.ts';
import type { Queue } from '../store/queue.ts';
import { ticketOf } from '../store/ticket.ts';
import type { Transaction } from './transaction.ts';

/** Sends on the claimed items whose file has come into the store, and forgets the others. */
export function deliverClaims(claims: Queue, step: Transaction, cameFrom: (item: Item) => string | undefined): void {
  const { relationship } = partsOf(claims.key);
  for (const item of [...claims.segments].flatMap((segment) => claims.takeFrom(segment, () => true))) {
    const source = cameFrom(item);
    if (source === undefined) step.fates.finish(ticketOf(item));
    else {
      ticketOf(item).origin = { type: 'RECEIVE', parents: [] };
      step.record('RECEIVE', item, source);
      // The file may have been replaced between its listing and its move.
      const path = item.content.source as string;
      step.send(item.with(undefined, new Content(path, 0, statSync(path).size)), relationship);
    }
  }
  step.apply();
  claims.hasReady(0);
}
