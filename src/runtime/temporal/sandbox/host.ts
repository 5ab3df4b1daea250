// The cluster's host: feeds events to the machine, has what it decides stored, then carries that out.
import { ApplicationFailure, condition, defineSignal, setHandler, workflowInfo } from '@temporalio/workflow';
import type { WorkflowPlan } from '../../../definition/plan.ts';
import { Masks, type Spelling } from '../../../language/masks.ts';
import { Machine } from '../../../workflow/machine.ts';
import { type Command, hasEnded, type RunEvent, type TaskState, type Untimed } from '../../../workflow/state.ts';
import { eventOf, firstEvent, poolOf, type Request, turnOf, waitingFor } from '../../hosting.ts';
import { unpackPlan } from '../packed-plan.ts';
import {
  type Answer,
  type Carried,
  type Changes,
  type Hold,
  LOOK_SIGNAL,
  type News,
  type Opened,
  type Opening,
  type Parcel,
  type Stage,
  type Turn,
} from '../protocol.ts';
import { Alarms } from './alarms.ts';
import { Batch } from './batch.ts';
import { local, sinks } from './calls.ts';
import { Orders } from './orders.ts';
import { Wanted } from './wanted.ts';

/** Far below Temporal's limit of 51,200 events, so that a worker that takes over replays them in a second or two. */
const MOST_EVENTS = 4000;
const EVENTS_AN_ORDER = 8;
/** An execution that was costly to open lasts longer, so that opening stays a fixed share of a large run's work. */
const [EVENTS_A_STATE, MOST_EVENTS_FOR_STATES] = [0.5, 20_000];
/** Between pauses. Temporal takes a workflow that computes for seconds on end for a stuck one. */
const MOST_STEPS = 400;
/** In mid-step it commits no more often. */
const STATES_A_COMMIT = 3000;

export class TemporalHost {
  private readonly masks = new Masks();
  private readonly plan: WorkflowPlan;
  private readonly machine: Machine;
  private readonly root: TaskState;
  private readonly orders: Orders;
  private readonly alarms: Alarms;
  private readonly wanted: Wanted;
  /** Each with the number of the request that it comes from, if any. */
  private events: (Untimed<RunEvent> & { request?: number })[] = [];
  private readonly answers: [path: string, answer: Answer][] = [];
  private lastRequest: number;
  private batch = new Batch();
  private stage: Stage;
  private sequence: number;
  private isAwake = true;
  private isInMidStep = false;
  private mustLook = true;
  private hasSaidItWaits: boolean;

  constructor(
    private readonly hold: Hold,
    private readonly opening: Opening,
    secrets: Spelling[] = [],
  ) {
    const { facts, states, snapshot, environment, orders = [], wanted = [], stage = 'waiting' } = opening;
    const { reveal, conceal } = this.masks;
    const values = new Map(Object.entries(environment));
    const environmentOf = (name: string): string | undefined =>
      reveal(values.get(name) ?? { type: 'untyped', text: null }).text ?? undefined;
    this.masks.learn(secrets);
    this.plan = unpackPlan(opening.plan);
    this.machine = new Machine(this.plan, facts, states, {
      reveal,
      conceal,
      environment: environmentOf,
      random: () => Math.random(),
    });
    if (snapshot) this.machine.restore(snapshot);
    this.root = this.machine.task('').state;
    this.lastRequest = opening.lastRequest ?? 0;
    this.stage = stage;
    this.sequence = opening.sequence;
    this.hasSaidItWaits = snapshot !== undefined;
    this.wanted = new Wanted(wanted);
    this.alarms = new Alarms(new Map(opening.alarms), this.wake);
    this.orders = new Orders(hold, this.machine, (path, answer) => {
      if (answer) this.answers.push([path, answer]);
      this.wake();
    });
    for (const order of orders) this.orders.add(order);
  }

  /** Runs to the end, or until the history is long. Then it gives what the next execution needs. */
  async drive(): Promise<Carried | undefined> {
    setHandler(defineSignal(LOOK_SIGNAL), () => {
      this.mustLook = true;
      this.wake();
    });
    if (this.stage === 'waiting' && this.plan.overlap === 'allow') await this.begin();
    else if (this.stage === 'waiting') this.acquire({ path: '', ...turnOf(this.plan) });
    for (;;) {
      this.isAwake = false;
      for (const [path, answer] of this.answers.splice(0)) this.takeAnswer(path, answer);
      for (const path of this.alarms.takeDue(Date.now())) this.send({ type: 'alarm', path });
      this.work();
      const { finish, states } = this.batch;
      if (this.isInMidStep && !finish && states.size < STATES_A_COMMIT) {
        // It asks for nothing, and lets the SDK tell Temporal that the workflow is well.
        await local.sync({ ...this.hold, lines: [] });
        continue;
      }
      const news = this.mustLook || this.isInMidStep || !this.batch.isEmpty ? await this.sync() : undefined;
      if (finish) return undefined;
      // The next execution hears the same news.
      if (!this.isInMidStep && this.isHistoryLong()) return this.carried();
      if (news) await this.hear(news);
      if (this.isInMidStep || this.events.length > 0 || !this.batch.isEmpty) continue;
      this.orders.send();
      this.alarms.wind(Date.now());
      await condition(() => this.isAwake);
    }
  }

  private readonly wake = (): void => {
    this.isAwake = true;
  };

  private async begin(): Promise<void> {
    const needsSaved = this.root.attempts.length === 0 && this.opening.plan.includes('"persistent":true');
    const parcel = needsSaved ? await local.readSaved(this.hold, this.plan.name) : undefined;
    const saved = parcel ? this.unwrap(parcel).content : {};
    this.stage = 'running';
    this.send(firstEvent(this.root, saved, this.opening.retry));
  }

  private send(event: Untimed<RunEvent>): void {
    this.events.push(event);
  }

  /** Gives the machine the events that wait, until it must pause. */
  private work(): void {
    const { batch, machine } = this;
    const at = Date.now();
    let left = MOST_STEPS;
    while (left > 0 && !batch.finish) {
      const event = this.isInMidStep ? undefined : this.events.shift();
      if (!event && !this.isInMidStep) return;
      // A task that has joined its line anew since then has lost that turn.
      if (event?.type === 'granted' && (batch.acquired.has(event.path) || !this.wanted.delete(event.path))) continue;
      const { changed, commands, steps } = event ? machine.step({ ...event, at }, left) : machine.goOn(left);
      if (event?.request !== undefined) batch.answered.push(event.request);
      left -= steps + 1;
      this.isInMidStep = left <= 0;
      for (const state of changed) batch.states.add(state);
      for (const command of commands) this.note(command, at);
    }
  }

  private note(command: Command, at: number): void {
    const { batch } = this;
    if (command.type === 'work' || command.type === 'cancel') batch.commands.push(command);
    else if (command.type === 'finish') batch.finish = { saved: command.saved };
    else if (command.type === 'alarm') this.alarms.set(command.path, command.at);
    else if (command.type === 'log')
      batch.logs.push({ task: command.path, attempt: command.attempt, at, text: command.text });
    else if (command.type === 'acquire') this.acquire({ path: command.path, ...poolOf(this.plan, command.pool) });
    else {
      this.wanted.delete(command.path);
      batch.acquired.delete(command.path);
      batch.released.set(command.path, { path: command.path, ...poolOf(this.plan, command.pool) });
    }
  }

  private acquire(turn: Turn): void {
    this.wanted.add(turn);
    this.batch.acquired.set(turn.path, turn);
  }

  private async sync(): Promise<News | undefined> {
    const { batch } = this;
    const requestsAfter = this.mustLook ? this.lastRequest : undefined;
    this.batch = new Batch();
    this.mustLook = false;
    const own = batch.finish ? [{ path: '', ...turnOf(this.plan) }] : [];
    const turns = [...this.wanted.lines, ...batch.released.values(), ...own];
    const lines = [...new Map(turns.map((turn) => [turn.resource, turn])).values()];
    const changes = batch.isEmpty ? undefined : this.changesOf(batch);
    const needsNews = lines.length > 0 || requestsAfter !== undefined || this.isInMidStep;
    let news: News | undefined;
    if (needsNews || !changes) news = await local.sync({ ...this.hold, changes, lines, requestsAfter });
    else sinks.store.commit(changes);
    for (const command of batch.finish ? [] : batch.commands) {
      if (command.type === 'work') this.orders.order(command, this.sequence, !this.opening.retry);
      else this.orders.cancel(command.path);
    }
    return news;
  }

  private changesOf(batch: Batch): Changes {
    // A workflow task that is tried again has a later time, so its commit wins over the lost one's.
    const follows = this.sequence;
    this.sequence = Math.max(follows + 1, Date.now() * 1000);
    const commit = batch.commit(this.hold, this.machine, this.sequence);
    return { commit, follows, ...batch.effects(this.machine, this.orders.open) };
  }

  private async hear({ requests, granted, ahead }: News): Promise<void> {
    for (const [number, request] of requests) {
      this.lastRequest = number;
      this.takeRequest(request, number);
    }
    for (const path of granted) {
      if (path !== '' && this.wanted.has(path)) this.send({ type: 'granted', path });
      else if (this.wanted.delete(path) && this.stage === 'waiting') await this.begin();
    }
    // In mid-step, turns might be out of date before they are used. The next commit brings them again.
    if (this.isInMidStep) this.events = this.events.filter(({ type }) => type !== 'granted');
    if (ahead === undefined || this.hasSaidItWaits) return;
    this.hasSaidItWaits = true;
    this.batch.logs.push({ task: '', attempt: 1, at: Date.now(), text: waitingFor(ahead) });
  }

  private takeRequest(request: Request, number: number): void {
    const isUnbegun = request.type === 'halt' && this.stage === 'waiting';
    if (request.type === 'halt') this.stage = 'running';
    // A resume that is halted while it waits for its turn leaves the run as it was.
    if (isUnbegun && hasEnded(this.root)) this.batch.finish = { saved: {} };
    else this.events.push({ ...eventOf(request), request: number });
  }

  private takeAnswer(path: string, answer: Answer): void {
    const { content, checkpoint } = '$parcel' in answer ? this.unwrap(answer) : { content: answer };
    this.orders.open.delete(path);
    if (content.type === 'lost') this.orders.lost.add(path);
    if (checkpoint !== undefined) this.send({ type: 'checkpoint', path, checkpoint });
    this.send({ ...content, path });
  }

  private unwrap<Content>({ opened }: Parcel<Content>): Opened<Content> {
    if (!opened) throw ApplicationFailure.retryable('The store no longer has this run on the cluster.');
    this.masks.learn(opened.secrets ?? []);
    return opened;
  }

  private isHistoryLong(): boolean {
    const { historyLength, continueAsNewSuggested } = workflowInfo();
    if (historyLength < Math.min(this.opening.states.length * EVENTS_A_STATE, MOST_EVENTS_FOR_STATES)) return false;
    return (
      continueAsNewSuggested || historyLength > MOST_EVENTS + EVENTS_AN_ORDER * Math.min(this.orders.open.size, 1000)
    );
  }

  /** Work that is out goes on. The next execution orders it again under the same keys, and so hears of its end. */
  private carried(): Carried {
    return {
      ...this.machine.snapshot(),
      stage: this.stage,
      orders: [...this.orders.open.values()],
      alarms: [...this.alarms.times],
      wanted: this.wanted.all,
      lastRequest: this.lastRequest,
    };
  }
}
