// What a worker's child processes do for flows.

import { Roster } from '../../../store/postgres/roster.ts';
import type { Workspace } from '../../workspace.ts';
import { reportsOf } from '../reports.ts';
import type { Errand } from './activities.ts';
import { answerByMail } from './asking.ts';
import { FlowRecords, finalOutcome } from './records.ts';
import { Stretch } from './stretch.ts';

export async function runErrand(workspace: Workspace, errand: Errand): Promise<void> {
  const leaving = new AbortController();
  process.on('disconnect', () => leaving.abort()).on('SIGTERM', () => leaving.abort());
  const store = await workspace.sharedStore();
  if (!store || !process.connected) return;
  if ('question' in errand) return answerByMail(workspace, errand.question);

  const { flow, disk, worker } = errand;
  const records = new FlowRecords(store, flow);
  const ticket = await store.takeTicket(records.turn, '');
  try {
    if ((await store.ticketsAhead(ticket)).living.length > 0) return;
    // Either may have changed since this disk was chosen.
    const [order, place] = await Promise.all([records.order(), records.place()]);
    if (order?.id !== errand.order || order.halt || !(place.mayMove || place.disk === disk)) return;
    if (finalOutcome(place, order)) return;
    const workers = () => reportsOf(new Roster(store.database));
    await new Stretch({ workspace, records, order, disk, worker, ticket, workers, leaving: leaving.signal }).run();
  } finally {
    await store.returnTicket(ticket);
  }
}
