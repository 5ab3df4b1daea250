// Has the cluster run a flow for a command or a task, which waits for its end.
import { setTimeout as sleep } from 'node:timers/promises';
import { BadCall, Failure } from '../../../common/failure.ts';
import type { FlowDocument } from '../../../flow/engine/host.ts';
import type { FlowDriver } from '../../flows.ts';
import { newRunId } from '../../run-id.ts';
import type { FlowLogLine } from '../../serving/flow-host.ts';
import type { Workspace } from '../../workspace.ts';
import type { Cluster } from '../cluster.ts';
import { diskOf } from './disk.ts';
import { Mailbox, newAddress } from './mailbox.ts';
import { chooseDisk } from './placement.ts';
import { FlowRecords, finalOutcome, followingOf, type Order, type Place, queuedIn } from './records.ts';

const POLL = 100;
const POLLS_TO_A_CHECK = 30;

export type Wanted = Pick<Order, 'files' | 'stopped' | 'params' | 'isWatching' | 'callers' | 'label' | 'follower'>;

export function newOrder(workspace: Workspace, wanted: Wanted): Order {
  return { ...wanted, id: newAddress(), root: workspace.root, near: diskOf(workspace) };
}

/** Starts the order's workflow, unless Temporal has it. */
export function keepGoing(cluster: Cluster, flow: string, { id }: Order): Promise<void> {
  return cluster.ensure('flow', `flow/${flow}/${id}`, [{ flow, order: id }]);
}

/** Its counts take in what lies on other disks. */
function documentOf(
  flow: string,
  { stocks }: Place,
  ran: Pick<FlowDocument, 'status'> & Partial<FlowDocument>,
): FlowDocument {
  const queued = Object.values(stocks).reduce((sum, stock) => sum + queuedIn(stock), 0);
  const deadLetters = Object.values(stocks).reduce((sum, stock) => sum + stock.deadLetters, 0);
  const status = ran.status === 'SUCCEEDED' && deadLetters > 0 ? 'FAILED' : ran.status;
  return { id: newRunId(), flow, ...ran, status, processors: ran.processors ?? {}, queued, deadLetters };
}

export async function followFlow(
  workspace: Workspace,
  cluster: Cluster,
  name: string,
  wanted: Wanted,
  driver: FlowDriver,
): Promise<FlowDocument> {
  const { store } = cluster;
  const records = new FlowRecords(store, name);
  const order = newOrder(workspace, wanted);
  const ticket = await store.takeTicket(followingOf(order.id), '');
  try {
    await records.changeOrder(async (earlier) => {
      // A task's later attempt takes the place of one on a worker that has been given up.
      if (!earlier || earlier.follower === order.follower || !(await records.stands(earlier))) return order;
      throw new BadCall(`The flow "${name}" is already running.`, 'Wait for it to end, or stop it.');
    });
    await keepGoing(cluster, name, order);
    return await follow(cluster, records, order, driver);
  } finally {
    // The ticket goes whatever the store says now. With it, a living process would hold the flow for ever.
    await records
      .changeOrder((latest) => (latest?.id === order.id ? undefined : latest))
      .finally(() => store.returnTicket(ticket));
  }
}

async function follow(cluster: Cluster, records: FlowRecords, order: Order, driver: FlowDriver): Promise<FlowDocument> {
  const { name } = records;
  const mailbox = new Mailbox<FlowLogLine[]>(cluster.store, order.id);
  let [hasStarted, told, unwanted] = [false, '', 0];
  for (let poll = 1; ; poll++, await sleep(POLL)) {
    const halt = driver.abort.aborted ? 'abort' : driver.stop.aborted ? 'stop' : undefined;
    if (halt || poll % POLLS_TO_A_CHECK === 0) {
      const latest = await records.changeOrder((each) => (each?.id === order.id ? { ...each, halt } : each));
      if (latest?.id !== order.id) throw new Failure(`The flow "${name}" has been started anew elsewhere.`);
    }
    const isIdle = !(await records.isRunning());
    const place = await records.place();
    const outcome = finalOutcome(place, order);
    if (!hasStarted && (place.running?.order === order.id || outcome?.document)) {
      hasStarted = true;
      driver.started?.(() => documentOf(name, place, { status: 'STARTED' }));
    }
    for (const { processor, text } of hasStarted || outcome ? (await mailbox.collect()).flat() : [])
      driver.log(processor, text);
    if (outcome?.document) return documentOf(name, place, outcome.document);
    if (outcome) throw new (outcome.isBadCall ? BadCall : Failure)(outcome.error ?? '');
    if (halt && isIdle) return documentOf(name, place, { status: halt === 'stop' ? 'STOPPED' : 'ABORTED' });
    if (!isIdle || poll % POLLS_TO_A_CHECK !== 0) continue;

    // Its ticket was dropped while the store could not reach this process, so no worker would ever start the flow.
    unwanted = (await records.stands(order)) ? 0 : unwanted + 1;
    if (unwanted > 1)
      throw new Failure(`The flow "${name}" was given up while the store was out of reach.`, 'Run it again.');
    keepGoing(cluster, name, order).catch(() => undefined);
    const chosen = chooseDisk(order, place, await cluster.workers());
    const reason = 'reason' in chosen ? chosen.reason : '';
    if (reason && reason !== told) driver.log('', reason);
    told = reason;
  }
}
