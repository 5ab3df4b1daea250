// Rewrites a flow's plan for a test: stand-ins for processors, feeders for the given items, and probes on routes.

import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { Content } from '../../flow/content.ts';
import type { FlowPlan, ProcessorPlan, RoutePlan, ServicePlan } from '../../flow/definition/plan.ts';
import { relationshipNamed } from '../../flow/definition/routes.ts';
import { runFlow } from '../../flow/engine/engine.ts';
import type { FlowDocument, FlowHost } from '../../flow/engine/host.ts';
import { FlowView } from '../../flow/inspect.ts';
import type { Item } from '../../flow/item.ts';
import type { Processor, Worker } from '../../flow/processor.ts';
import type { Happened } from '../expect/judge.ts';
import type { Found } from '../expect/records.ts';
import type { ActFields, GivenItem, Outcome } from '../schema.ts';
import type { Stage } from '../stage.ts';
import type { Casting } from './casting.ts';
import { isContained } from './contained.ts';

const foundOf = (item: Item): Found => ({
  content: String(item.content.bytes()),
  attributes: Object.fromEntries(item.attributes()),
});

const routeTo = (to: string): RoutePlan => ({ to, backPressure: { count: 0, size: 0 }, prioritize: [], expire: 0 });
const isSource = ({ declaration }: ProcessorPlan): boolean => /none|listener/.test(declaration.input ?? '');

function usualRoute({ routes, failures }: ProcessorPlan): string {
  return routes.has('success') ? 'success' : ([...routes.keys()].find((name) => !failures.includes(name)) ?? 'success');
}

/** A processor of the test's own. No user's name starts with a colon. */
function added(name: string, worker: Worker, routes: ProcessorPlan['routes'] = new Map()): ProcessorPlan {
  const relationships = [...routes.keys()];
  const spec = { kind: 'test', nifi: [], summary: '', options: z.unknown(), example: {}, relationships };
  const declaration: Processor = { ...spec, input: worker.poll ? 'none' : 'required', create: () => worker };
  const settings = { options: {}, services: new Map(), failures: ['failure'], concurrentTasks: 1, disabled: false };
  return { ...settings, name: `:${name}`, declaration, routes };
}

function replaced(plan: ProcessorPlan, worker: Worker): ProcessorPlan {
  const input = isSource(plan) ? 'none' : 'required';
  return { ...plan, declaration: { ...plan.declaration, input, create: () => worker } };
}

function acting(plan: ProcessorPlan, next: () => Outcome): Worker {
  return {
    each(item, step) {
      const { fails, route: written, attributes, content } = next();
      const route = written?.map((each) => relationshipNamed(each, [...plan.routes.keys()]) ?? each);
      const changed = item.with(attributes, content === undefined ? item.content : Content.of(content));
      if (fails !== undefined) step.fail(changed, fails, route?.[0]);
      else for (const relationship of route ?? [usualRoute(plan)]) step.send(changed, relationship);
    },
  };
}

export class FlowStandIns {
  /** Of the routes, it has those that the test asks about. */
  readonly seen: Pick<Happened, 'routes' | 'deadLetters'> = { routes: new Map(), deadLetters: [] };

  /** `flow` is the one under test, whose processors go by their plain names. */
  constructor(
    private readonly stage: Stage,
    private readonly casting: Casting,
    private readonly act: ActFields,
    private readonly flow: string | undefined,
  ) {}

  runFlow = (plan: FlowPlan, host: FlowHost): Promise<FlowDocument> => {
    const { clock } = this.stage;
    const prefix = plan.name === this.flow ? '' : `${plan.name}/`;
    const halted = AbortSignal.any([host.stop, host.abort]);
    const isFed = plan.processors.some(({ name }) => this.itemsFor(prefix + name));
    const processors = plan.processors.flatMap((each) => this.rewritten(each, prefix, isFed));
    for (const services of new Set(plan.processors.map((each) => each.services))) {
      for (const service of services.values()) this.guard(service, prefix);
    }
    return clock.work(async () => {
      const document = await runFlow(
        { ...plan, processors },
        {
          ...host,
          skipTo: (time) => clock.rest(() => clock.until(time, halted)).catch(() => undefined),
          runWorkflow: (...call) => clock.rest(() => host.runWorkflow(...call)),
        },
      );
      this.collectDeadLetters(plan, prefix, host.folder);
      return document;
    });
  };

  private itemsFor(name: string): GivenItem[] | undefined {
    const items = this.act.given?.items ?? {};
    return Object.hasOwn(items, name) ? items[name] : undefined;
  }

  /** How the test spells a route, if it asks about it. */
  private expectedAs(processor: string, relationship: string): string | undefined {
    return Object.keys(this.act.expect?.routes ?? {}).find(
      (key) => key.startsWith(`${processor}.`) && relationshipNamed(key.slice(processor.length + 1), [relationship]),
    );
  }

  private feeder(items: GivenItem[], relationship: string): Worker {
    return {
      poll: (step) => {
        for (const { content = '', from, attributes } of items) {
          const bytes = from === undefined ? content : readFileSync(this.stage.inProject(from));
          step.send(step.create(undefined, attributes, Content.of(bytes)), relationship);
        }
      },
    };
  }

  /** The processor as it runs in the test, after its feeder and before its probes. */
  private rewritten(written: ProcessorPlan, prefix: string, isFed: boolean): ProcessorPlan[] {
    const name = prefix + written.name;
    const items = this.itemsFor(name);
    const plan = { ...written, routes: new Map(written.routes) };
    const probes = [...plan.routes].flatMap(([relationship, routes]) => {
      const route = this.expectedAs(name, relationship);
      if (routes === 'dead' || route === undefined) return [];
      const probe = added(route, {
        each: (item, step) => {
          this.note(route, item);
          step.drop(item);
        },
      });
      plan.routes.set(relationship, [...routes, routeTo(probe.name)]);
      return probe;
    });
    if (isSource(plan)) {
      const runs = !items && (this.casting.isReal(name) || (!isFed && isContained(plan.declaration)));
      return [runs ? plan : replaced(plan, this.feeder(items ?? [], usualRoute(plan))), ...probes];
    }
    const feeders = items ? [added(name, this.feeder(items, 'given'), new Map([['given', [routeTo(plan.name)]]]))] : [];
    return [...feeders, this.cast(plan, name), ...probes];
  }

  private cast(plan: ProcessorPlan, name: string): ProcessorPlan {
    const { declaration } = plan;
    const standIn = this.casting.standInFor(name, declaration.kind, isContained(declaration));
    if (standIn) {
      const worker = acting(plan, standIn);
      // One that needs no input makes an item of its own, if nothing leads to it.
      const poll: Worker['poll'] = (step) => worker.each?.(step.create(undefined), step);
      return replaced(plan, declaration.input === 'optional' ? { ...worker, poll } : worker);
    }
    if (declaration.kind !== 'put_email') return plan;
    const connection = () => this.stage.mailbox.connection;
    const create: Processor['create'] = (options, context) =>
      declaration.create({ ...Object(options), connection: 'mailbox' }, { ...context, connection });
    return { ...plan, declaration: { ...declaration, create } };
  }

  private guard(service: ServicePlan, prefix: string): void {
    const [name, { kind }] = [prefix + service.name, service.declaration];
    if (isContained(service.declaration) || this.casting.isReal(name)) return;
    service.declaration = { ...service.declaration, create: () => this.casting.refuse(name, kind, false) };
  }

  private note(route: string, item: Item): void {
    if (!this.seen.routes.get(route)?.push(foundOf(item))) this.seen.routes.set(route, [foundOf(item)]);
  }

  /** No probe can stand on an unrouted failure, so its items are read from the dead-letter queue. */
  private collectDeadLetters(plan: FlowPlan, prefix: string, folder: string): void {
    const view = new FlowView(folder);
    try {
      const dead = Array.from(view.items({ dead: true }), ([item]) => item);
      this.seen.deadLetters = dead.map(foundOf);
      for (const { name, routes } of plan.processors) {
        const unrouted = [...routes].filter(([, to]) => to === 'dead').map(([relationship]) => relationship);
        for (const item of dead.filter((each) => each.get('error.processor') === name)) {
          const [relationship] = [
            ...unrouted.filter((each) => item.get('error.message')?.includes(`"${each}"`)),
            ...unrouted,
          ];
          const route = relationship && this.expectedAs(prefix + name, relationship);
          if (route) this.note(route, item);
        }
      }
    } finally {
      view.close();
    }
  }
}
