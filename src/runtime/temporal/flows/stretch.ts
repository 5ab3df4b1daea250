// One stretch of a flow on one disk, in a process of its own under a worker.
import { setTimeout as sleep } from 'node:timers/promises';
import { BadCall, messageOf } from '../../../common/failure.ts';
import { recordedSources } from '../../../definition/sources.ts';
import type { FlowPlan } from '../../../flow/definition/plan.ts';
import type { FlowDocument } from '../../../flow/engine/host.ts';
import { countItems } from '../../flow-questions.ts';
import { flowFolder, loadFlow, startFlow } from '../../flows.ts';
import type { FlowLogLine } from '../../serving/flow-host.ts';
import { LONGEST_PAUSE } from '../../serving/flow-pauses.ts';
import type { Workspace } from '../../workspace.ts';
import type { WorkerReport } from '../reports.ts';
import { workplaceOf } from '../workplace.ts';
import { Mailbox } from './mailbox.ts';
import { Memory, sourcesOf } from './memory.ts';
import { betterDisk } from './placement.ts';
import { type FlowRecords, type Order, type Outcome, type Place, recordOutcome } from './records.ts';

const LOOK_EVERY = 500;
const SAVE_EVERY = 10_000;
/** The store counts a process that it cannot reach as alive for longer than this. */
const LONGEST_CUT_OFF = 8000;
const LONGEST_DRAIN = 60_000;
const [MOST_LINES, LONGEST_LINE, MOST_UNSENT_LINES] = [200, 1000, 100_000];

export interface Setting {
  workspace: Workspace;
  records: FlowRecords;
  order: Order;
  disk: string;
  worker: string;
  ticket: number;
  workers(): Promise<WorkerReport[]>;
  /** Fires when its worker is leaving, or has gone. */
  leaving: AbortSignal;
}

export class Stretch {
  private readonly halted = new AbortController();
  private readonly aborted = new AbortController();
  private readonly moving = new AbortController();
  /** Another worker may soon be given the flow, and two must not read its sources. */
  private readonly cutOff = new AbortController();
  private readonly ended = new AbortController();
  private readonly mailbox: Mailbox<FlowLogLine[]>;
  private readonly folder: string;
  private readonly startedAt = Date.now();
  private counts: (() => FlowDocument) | undefined;
  private lines: FlowLogLine[] = [];
  private remembered: number | undefined;
  private savedAt = 0;
  private next: string | undefined;

  constructor(private readonly setting: Setting) {
    this.mailbox = new Mailbox(setting.records.store, setting.order.id, setting.ticket);
    this.folder = flowFolder(setting.workspace, setting.records.name);
  }

  async run(): Promise<void> {
    const { workspace: own, records, order, disk, leaving } = this.setting;
    const workspace = workplaceOf(own, order.root, false);
    let memory: Memory | undefined;
    let looking: Promise<void> | undefined;
    let ending: Pick<Outcome, 'document' | 'error' | 'isBadCall'>;
    try {
      await workspace.refreshSecrets();
      const plan = this.load(workspace);
      const fresh = new Memory(records.store, plan, order.files[0]?.text ?? '', this.folder);
      if ((await records.place()).disk !== disk) await fresh.fetch();
      memory = fresh;
      await this.report(memory, (place) => Object.assign(place, { disk, next: undefined, home: place.home ?? disk }));
      looking = this.keepLooking(memory);
      const document = await this.drive(workspace, plan);
      ending = { document, error: document.error };
    } catch (error) {
      ending = { error: workspace.secrets.mask(messageOf(error)), isBadCall: error instanceof BadCall };
    }
    this.ended.abort();
    this.counts = undefined;
    await looking;
    if (!(await this.hasTurn())) return;

    const isCutShort = this.cutOff.signal.aborted || this.next !== undefined || leaving.aborted;
    const isOver =
      this.halted.signal.aborted || !isCutShort || (!order.isWatching && ending.document?.status === 'SUCCEEDED');
    const conclude = (place: Place): void => {
      if (isOver) recordOutcome(place, order.id, ending, Date.now() - this.startedAt < LONGEST_PAUSE);
    };
    if (!memory) return void (await records.changePlace(conclude));
    this.remembered = await memory.save();
    const mayMove = this.mayMove(memory);
    await this.report(memory, (place) => {
      Object.assign(place.stocks[disk] ?? {}, { isOpen: false, leftAt: Date.now() });
      Object.assign(place, { mayMove, next: this.next });
      conclude(place);
    });
  }

  private load(workspace: Workspace): FlowPlan {
    const { files, params, stopped } = this.setting.order;
    const given = params.map(([name, value]): [string, string] => [name, workspace.secrets.reveal(value).text ?? '']);
    const plan = loadFlow(workspace, { target: { file: files[0]?.path ?? '' }, params: given }, recordedSources(files));
    for (const processor of plan.processors) processor.disabled ||= stopped.includes(processor.name);
    return plan;
  }

  /** Before it leaves for another disk, it works off what it has, with its sources stopped. */
  private async drive(workspace: Workspace, plan: FlowPlan): Promise<FlowDocument> {
    const { order, leaving } = this.setting;
    const start = (isWatching: boolean, also: AbortSignal): Promise<FlowDocument> =>
      startFlow(workspace, plan, {
        folder: this.folder,
        isWatching,
        callers: order.callers,
        stop: AbortSignal.any([this.halted.signal, this.cutOff.signal, leaving, also]),
        abort: this.aborted.signal,
        started: (counts) => {
          this.counts = counts;
        },
        log: (processor, text) => {
          if (this.lines.length < MOST_UNSENT_LINES) this.lines.push({ at: new Date().toISOString(), processor, text });
        },
      });
    const document = await start(order.isWatching, this.moving.signal);
    this.counts = undefined;
    if (this.next === undefined || document.queued === 0) return document;
    for (const source of sourcesOf(plan)) source.disabled = true;
    await start(false, AbortSignal.timeout(LONGEST_DRAIN));
    return document;
  }

  private async keepLooking(memory: Memory): Promise<void> {
    const { signal } = this.ended;
    let heardAt = Date.now();
    const heard = (): void => {
      heardAt = Date.now();
    };
    const watchdog = setInterval(() => Date.now() > heardAt + LONGEST_CUT_OFF && this.cutOff.abort(), LOOK_EVERY);
    for (; !signal.aborted; await sleep(LOOK_EVERY, 0, { signal }).catch(() => undefined)) {
      try {
        if (await this.hasTurn()) await this.look(memory, heard);
        else for (const each of [this.cutOff, this.aborted]) each.abort();
      } catch {
        // The watchdog ends the flow if this goes on.
      }
    }
    clearInterval(watchdog);
  }

  private async look(memory: Memory, heard: () => void): Promise<void> {
    const { records, order, disk, workers } = this.setting;
    const latest = await records.order();
    if (latest?.id !== order.id || latest.halt || !(await records.stands(order))) this.halted.abort();
    if (latest?.id === order.id && latest.halt === 'abort') this.aborted.abort();
    heard();
    if (this.remembered === 0 || Date.now() > this.savedAt + SAVE_EVERY) {
      this.remembered = await memory.save();
      this.savedAt = Date.now();
      heard();
    }
    const place = await this.report(memory);
    heard();
    const hasOthers = Object.keys(place.stocks).some((each) => each !== disk);
    if (!order.isWatching || !hasOthers || !this.mayMove(memory)) return;
    this.next ??= betterDisk(order, place, await workers(), Date.now());
    if (this.next !== undefined) this.moving.abort();
  }

  /** Once it has stopped. */
  private mayMove({ isLocal }: Memory): boolean {
    return this.remembered !== undefined && (!isLocal || this.setting.order.label !== undefined);
  }

  private async hasTurn(): Promise<boolean> {
    const { store, turn } = this.setting.records;
    return (await store.ticketHolders(turn))[0] === store.owner;
  }

  private async report({ isForgetful }: Memory, also?: (place: Place) => unknown): Promise<Place> {
    const { records, order, disk, worker } = this.setting;
    const lines = this.lines.splice(0);
    if (order.follower !== undefined && lines.length > 0) await this.mailbox.send(lines);
    const kept = lines.slice(-MOST_LINES).map((line) => ({ ...line, text: line.text.slice(0, LONGEST_LINE) }));
    const items = countItems(this.folder);
    const processors = this.counts?.().processors;
    return records.changePlace((place) => {
      place.stocks[disk] = { ...items, worker, isOpen: true, leftAt: this.startedAt };
      place.running = processors && { order: order.id, worker, processors };
      place.lines = [...place.lines, ...kept].slice(-MOST_LINES);
      place.mayMove = isForgetful && !this.remembered;
      also?.(place);
    });
  }
}
