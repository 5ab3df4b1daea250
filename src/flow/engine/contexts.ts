import { createHash } from 'node:crypto';
import { Failure } from '../../common/failure.ts';
import type { ServicePlan } from '../definition/plan.ts';
import type { ProcessorContext, Role, ServiceContext } from '../processor.ts';
import { sharedScope } from '../store/keys.ts';
import type { FlowHost } from './host.ts';
import type { Node } from './node.ts';
import { roomIn } from './outlet.ts';
import type { ChangedKeys } from './step-state.ts';

/** What processors and services are given, and the services that they have asked for. */
export class Contexts {
  private readonly services = new Map<ServicePlan, Promise<unknown>>();
  private readonly sleepers = new Map<string, Map<Node, (key: string) => void>>();

  constructor(
    private readonly host: FlowHost,
    private readonly signals: { signal: AbortSignal; kill: AbortSignal },
    private readonly wake: () => void,
  ) {}

  of(node: Node): ProcessorContext {
    const context: ProcessorContext = {
      ...this.common(node.plan),
      isWatching: this.host.isWatching,
      isScheduled: node.clock.isPaced,
      room: () => node.room,
      roomOn: (relationship) => roomIn(node.outlets.get(relationship)),
      newRunId: this.host.newRunId,
      leads(relationship) {
        const { routes = [], isDead } = node.outlets.get(relationship) ?? {};
        if (routes.length === 0) return isDead ? 'on' : 'end';
        return routes.every(({ to }) => to === node.plan.name) ? 'self' : 'on';
      },
      wake: () => {
        node.clock.wake();
        this.wake();
      },
      wakeOn: (name, changed) => {
        this.sleepers.set(sharedScope(name), (this.sleepers.get(sharedScope(name)) ?? new Map()).set(node, changed));
      },
      receive: (work) => node.receive(work),
      isFull: () => node.isBlocked || node.isPaused,
      runWorkflow: (call) => this.host.runWorkflow(call, context),
    };
    return context;
  }

  stateChanged(changes: ChangedKeys): void {
    for (const [scope, keys] of changes) {
      for (const [node, changed] of this.sleepers.get(scope) ?? []) {
        for (const key of keys.keys()) changed(key);
        node.clock.wake();
      }
    }
  }

  async close(): Promise<void> {
    for (const made of [...this.services.values()].reverse()) {
      await ((await made.catch(() => undefined)) as { close?(): unknown } | undefined)?.close?.();
    }
  }

  private common({ name, services }: Pick<ServicePlan, 'name' | 'services'>, users: string[] = []): ServiceContext {
    const { host } = this;
    return {
      ...this.signals,
      name,
      root: host.root,
      tag: createHash('sha1').update(`${host.folder} ${name}`).digest('hex').slice(0, 20),
      followsCrash: false,
      log: (line) => host.log(name, host.mask(line)),
      progress: () => undefined,
      connection: host.connection,
      service: async <Service>(role: Role<Service>, wanted: string) => {
        const plan = services.get(wanted);
        if (plan?.declaration.role.name !== role.name) throw new Failure(`There is no ${role.name} "${wanted}".`);
        if (users.includes(plan.name)) throw new Failure(`The service "${wanted}" needs itself.`);
        const create = async (): Promise<unknown> =>
          plan.declaration.create(plan.options, this.common(plan, [...users, plan.name]));
        if (!this.services.has(plan)) this.services.set(plan, create());
        return (await this.services.get(plan)) as Service;
      },
    };
  }
}
