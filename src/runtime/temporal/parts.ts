// Lets a task have its tables and key ranges carried out by other workers. Each part is a small workflow.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../common/failure.ts';
import type { Spread } from '../../connectors/connector.ts';
import type { Cluster } from './cluster.ts';
import { LOST } from './parcels.ts';
import { type Order, queueOf, type Result, TEMPORAL_PATIENCE } from './protocol.ts';
import type { WorkerReport } from './reports.ts';
import { sdk } from './sdk.ts';
import { untilStored } from './until-stored.ts';

const MOST_LOSSES = 10;
const REST = 500;
/** More would only take the databases' connections. */
const MOST_AT_ONCE = 32;
const PARTS_A_WORKER = 2;

export class Parts {
  /** As last seen. */
  workers: WorkerReport[] = [];

  /** `serve` makes this process run the parts' workflows, which it goes on doing while it drains. */
  constructor(
    private readonly cluster: Cluster,
    private readonly serve: (queue: string) => Promise<void>,
  ) {}

  spreadFor(whole: Order, label: string | undefined): Spread {
    const within = [...(whole.within ?? []), whole.key];
    const queue = queueOf(this.cluster.name, whole.within ? 'ranges' : 'tables', label);
    const able = this.workers.filter(
      ({ isAlive, labels }) => isAlive && (label === undefined || labels.includes(label)),
    );
    return {
      slots: Math.min(Math.max(able.length, 1) * PARTS_A_WORKER, MOST_AT_ONCE),
      run: (part, signal) => this.run({ ...whole, within, followsCrash: false }, part, queue, signal),
      confirm: async () => {
        const open = await untilStored(() => this.cluster.parcels.stillOpen(within.map((key) => ({ ...whole, key }))));
        if (open.length < within.length) throw new Failure('It has been handed to another worker.');
      },
    };
  }

  private async run(template: Order, part: unknown, queue: string, signal: AbortSignal): Promise<unknown> {
    const { parcels } = this.cluster;
    for (let losses = 0; losses < MOST_LOSSES; losses++) {
      signal.throwIfAborted();
      const order = { ...template, key: randomBytes(9).toString('base64url'), followsCrash: losses > 0 };
      await untilStored(() => parcels.keep(order, JSON.stringify(part)));
      await this.see(order, queue, signal);
      const result: Result = JSON.parse((await untilStored(() => parcels.close(order, LOST)))?.result ?? LOST);
      if (result.type === 'succeeded') return result.answer;
      if (result.type === 'failed') throw new Failure(result.error);
    }
    throw new Failure(`A part of it lost its worker ${MOST_LOSSES} times.`, 'See whether it runs them out of memory.');
  }

  /** Resolves once the part has ended, been cancelled or lost its worker. */
  private async see(order: Order, queue: string, signal: AbortSignal): Promise<void> {
    const { client, name, parcels } = this.cluster;
    const { WorkflowFailedError } = sdk('client');
    const [taskQueue, workflowId] = [`${name}/parts`, `${this.cluster.workflowId(order)}/${order.key}`];
    const handle = client.workflow.getHandle(workflowId);
    const cancel = (): void =>
      void Promise.allSettled([parcels.cancel(order.hold, [{ key: order.key, kill: false }]), handle.cancel()]);
    await this.serve(taskQueue);
    signal.addEventListener('abort', cancel);
    try {
      for (; ; await sleep(REST)) {
        try {
          const options = { workflowId, taskQueue, args: [order, queue], workflowTaskTimeout: TEMPORAL_PATIENCE };
          await client.workflow.start('part', { ...options, workflowIdConflictPolicy: 'USE_EXISTING' });
          if (signal.aborted) cancel();
          return await handle.result();
        } catch (error) {
          // Anything else is a Temporal that cannot be reached for now.
          if (error instanceof WorkflowFailedError || signal.aborted) return;
          if ((await untilStored(() => parcels.read(order)))?.result !== null) return;
        }
      }
    } finally {
      signal.removeEventListener('abort', cancel);
    }
  }
}
