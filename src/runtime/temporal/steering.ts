// The local activities: all that the workflow asks of the store.
import { randomUUID } from 'node:crypto';
import { Failure, Overloaded } from '../../common/failure.ts';
import type { Value } from '../../language/value.ts';
import type { RunFacts, TaskState } from '../../workflow/state.ts';
import { hasEnded } from '../../workflow/state.ts';
import type { Request } from '../hosting.ts';
import { postRequest } from '../run-control.ts';
import { applyChanges } from './changes.ts';
import type { Cluster, Start } from './cluster.ts';
import type { Mirror, Mirrors } from './mirrors.ts';
import { packPlan } from './packed-plan.ts';
import { answerOf, LOST, parcelAt } from './parcels.ts';
import {
  type Carried,
  type Hold,
  type LocalActivities,
  type News,
  type Opening,
  type Parcel,
  SILENCE,
  type Sync,
} from './protocol.ts';
import { salvage } from './salvage.ts';

/** A run that breaks its workflow this often is left for a person. */
const MOST_EXECUTIONS = 4;

export function steering(cluster: Cluster, mirrors: Mirrors, worker: string): LocalActivities {
  const { holds, parcels, store } = cluster;

  /** A space in its key tells it from the record of a piece of work. */
  async function send<Content>(hold: Hold, key: `${string} ${string}`, content: Content): Promise<Parcel<Content>> {
    await parcels.close({ ...hold, key }, JSON.stringify(content));
    return parcelAt(hold, key);
  }

  async function giveUp({ run, hold }: Hold, sequence: number, error: string): Promise<undefined> {
    const now = Date.now();
    const stored = await store.readStates<TaskState>(run);
    const root = stored.find(({ path }) => path === '') ?? { path: '', kind: '', attempts: [], startedAt: now };
    const ended = { status: 'FAILED', endedAt: now, phase: undefined, outcome: { status: 'FAILED', error } } as const;
    const cutOff = stored.filter((state) => state !== root && state.status === 'STARTED');
    await holds.commit({
      run,
      hold,
      summary: { status: 'FAILED', startedAt: root.startedAt, endedAt: now, error },
      states: [root, ...cutOff].map((state) => ({ ...state, ...ended })),
      logs: [{ task: '', attempt: 1, at: now, text: error }],
      processes: [],
      answered: [],
      finish: { saved: {} },
      sequence: sequence + 1,
    });
    return undefined;
  }

  /** Work that an earlier execution had out is cut off, as by a crash. */
  async function afresh({ run, hold }: Hold, start: Start): Promise<Pick<Opening, 'states' | 'retry'>> {
    const earlier = await salvage(cluster, { run, hold });
    const states = await store.readStates<TaskState>(run);
    const root = states.find(({ path }) => path === '');
    return { states, retry: (root !== undefined && hasEnded(root)) || (earlier === 0 && !start.unattended) };
  }

  async function takeUp({ hold }: Hold, carried: Carried): Promise<Carried> {
    const keys = carried.orders.map(({ key }) => key);
    const begun = new Set(await parcels.begun(hold, keys));
    return { ...carried, orders: carried.orders.map((order) => ({ ...order, isBegun: begun.has(order.key) })) };
  }

  async function lookAtLines({ run, lines }: Sync): Promise<Omit<News, 'requests'>> {
    const front = lines.length > 0 ? await holds.front(lines, run) : [];
    const due = new Map(
      front.flatMap((each) => (each.hold && !each.granted && each.run !== run ? [[each.run, each.hold]] : [])),
    );
    // A nudge that is lost is made up for by the workers' rounds.
    for (const [other, hold] of due) cluster.nudge(other, hold).catch(() => undefined);
    const own = lines.find(({ path }) => path === '')?.resource;
    return {
      granted: front.filter((each) => each.run === run).map(({ task }) => task),
      ahead: front.find((each) => each.resource === own && each.run !== run)?.run,
    };
  }

  return {
    async open(hold, { id, attempt, carried }) {
      const key = `opening ${id}` as const;
      const [held, earlier] = await Promise.all([holds.find<Start>(hold.run), parcels.read({ ...hold, key })]);
      if (held?.hold !== hold.hold) return undefined;
      if (earlier) return parcelAt(hold, key);
      if (!(await holds.handOver(hold.run, hold.hold, held.start.from))) return undefined;
      if (attempt > MOST_EXECUTIONS)
        return giveUp(
          hold,
          held.sequence,
          `Its workflow in Temporal failed ${MOST_EXECUTIONS} times. The workers' output says why.`,
        );
      let mirror: Mirror | undefined;
      try {
        mirror = await mirrors.get(hold);
      } catch (error) {
        if (!(error instanceof Failure) || error instanceof Overloaded) throw error;
        return giveUp(hold, held.sequence, `The worker ${worker} cannot load its definition: ${error.message}`);
      }
      if (!mirror) return undefined;
      const left = carried && (await parcels.read({ ...hold, key: carried }))?.result;
      const position = left
        ? { ...(await takeUp(hold, JSON.parse(left))), retry: !held.start.unattended }
        : await afresh(hold, held.start);
      const opening = await send<Opening>(hold, key, { ...definitionOf(mirror), ...position, sequence: held.sequence });
      if (left) await parcels.dropOlder({ ...hold, key });
      return opening;
    },

    async sync(sync) {
      if (sync.changes) await applyChanges(cluster, mirrors, sync.changes);
      const { run, requestsAfter } = sync;
      const [requests, lines] = await Promise.all([
        requestsAfter === undefined ? [] : holds.requestsAfter<Request>(run, requestsAfter),
        lookAtLines(sync),
      ]);
      return { requests, ...lines };
    },

    async readSaved(hold, workflow) {
      const saved = await store.readSaved<Value>(workflow);
      return Object.keys(saved).length === 0 ? undefined : send(hold, `saved ${randomUUID()}`, saved);
    },

    carry: async (hold, carried) => (await send(hold, `carried ${randomUUID()}`, carried)).$parcel.key,

    async abandon(order) {
      const stored = await parcels.closeIfSilent(order, LOST, SILENCE);
      if (stored?.result === null) return undefined;
      const mirror = await mirrors.get(order).catch(() => undefined);
      await mirror?.refresh();
      const { kind, halt, checkpoint } = mirror?.machine.stateOf(order.path) ?? {};
      // No worker is left to pass a stop on to the run that the task started.
      const child = kind === 'workflow' && halt && (stored?.note ? JSON.parse(stored.note) : checkpoint);
      const [run] = typeof child === 'string' ? await store.listRuns({ limit: 1, id: child }) : [];
      if (mirror && run?.live)
        await postRequest(mirror.workspace, run, {
          type: 'halt',
          status: halt?.status === 'ABORTED' ? 'ABORTED' : 'STOPPED',
        });
      return answerOf(order, stored);
    },
  };
}

/** Expressions that steer read the environment of the worker that opens the run, as it is then. */
function definitionOf({
  plan,
  facts,
  workspace,
}: Mirror): { facts: RunFacts } & Pick<Opening, 'plan' | 'secrets' | 'environment'> {
  const packed = packPlan(plan);
  const environment = Array.from(packed.matchAll(/\{env: *([^\s{}]+) *\}/gi), ([, name = '']) => {
    const text = workspace.ports.environment(name) ?? null;
    return [name, workspace.secrets.conceal({ type: 'untyped', text })];
  });
  const secrets = workspace.secrets.spellings.map(([reference]) => `{secret:${reference}}`);
  return { plan: packed, facts, secrets, environment: Object.fromEntries(environment) };
}
