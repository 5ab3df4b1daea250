// A server's flows on a cluster. The server gives the orders, and the flows run on whether or not it does.
import { setTimeout as sleep } from 'node:timers/promises';
import type { QueueSummary } from '../../../flow/inspect.ts';
import { mergedQueues } from '../../flow-questions.ts';
import type { FlowOrder } from '../../serving/flow-host.ts';
import type { FlowRunner, FlowStatus } from '../../serving/flow-keeper.ts';
import type { Workspace } from '../../workspace.ts';
import type { Cluster } from '../cluster.ts';
import { keepGoing, newOrder } from './following.ts';
import { chooseDisk } from './placement.ts';
import { FlowRecords, ORDER_NOTE, type Order } from './records.ts';

const CHECK_EVERY = 5000;
const LONGEST_WAIT = 30_000;

const essence = ({ files, stopped, label }: FlowOrder): string => JSON.stringify([files, stopped, label]);

export class ClusterFlows implements FlowRunner {
  /** What this server last asked for. Servers whose files differ for a while must not undo each other's orders. */
  private given: Map<string, string> | undefined;
  private checkedAt = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly cluster: Cluster,
  ) {}

  tend(orders: Map<string, string>): Promise<void> {
    return this.cluster.store.database.inOrder('flows', () => this.give(orders));
  }

  async untilChanged(name: string): Promise<void> {
    const records = this.recordsOf(name);
    for (const deadline = Date.now() + LONGEST_WAIT; Date.now() < deadline; await sleep(100)) {
      const [order, { running }, isRunning] = await Promise.all([
        records.order(),
        records.place(),
        records.isRunning(),
      ]);
      if (!isRunning || (order && running?.order === order.id)) return;
    }
  }

  async status(name: string): Promise<FlowStatus> {
    const records = this.recordsOf(name);
    const [order, place, isRunning] = await Promise.all([records.order(), records.place(), records.isRunning()]);
    const running = isRunning ? place.running : undefined;
    const chosen = order && !isRunning ? chooseDisk(order, place, await this.cluster.workers()) : {};
    const failure = !running && order && place.outcome?.order === order.id ? place.outcome.error : undefined;
    const stocks = Object.values(place.stocks);
    return {
      processors: running?.processors,
      worker: running?.worker,
      lines: place.lines,
      error: 'reason' in chosen ? String(chosen.reason) : failure,
      queues: mergedQueues(stocks.flatMap(({ queues }): QueueSummary[] => queues)),
      deadLetters: stocks.reduce((sum, { deadLetters }) => sum + deadLetters, 0),
    };
  }

  async close(): Promise<void> {}

  private async give(orders: Map<string, string>): Promise<void> {
    const standing = async (): Promise<[string, string][]> =>
      Object.keys(await this.cluster.store.readNotes(ORDER_NOTE)).map((note) => [note.slice(ORDER_NOTE.length), '']);
    this.given ??= new Map(await standing());
    const isCheck = Date.now() > this.checkedAt + CHECK_EVERY;
    if (isCheck) this.checkedAt = Date.now();
    const live: [string, Order][] = [];
    for (const name of new Set([...this.given.keys(), ...orders.keys()])) {
      const text = orders.get(name);
      const isNew = text !== this.given.get(name);
      if (!isNew && !isCheck) continue;
      const wanted: FlowOrder | undefined = text && JSON.parse(text);
      const records = this.recordsOf(name);
      const order = await records.changeOrder(async (earlier) => {
        const isFollowed = earlier?.follower !== undefined;
        if (
          earlier &&
          (isFollowed ? await records.stands(earlier) : wanted && (!isNew || essence(earlier) === essence(wanted)))
        )
          return earlier;
        return wanted && newOrder(this.workspace, { ...wanted, params: [], callers: [], isWatching: true });
      });
      if (text === undefined) this.given.delete(name);
      else this.given.set(name, text);
      if (order) live.push([name, order]);
    }
    await Promise.all(live.map(([name, order]) => keepGoing(this.cluster, name, order)));
  }

  private recordsOf(name: string): FlowRecords {
    return new FlowRecords(this.cluster.store, name);
  }
}
