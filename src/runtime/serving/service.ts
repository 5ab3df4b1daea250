// All that a server does by itself. The API is one more caller of these parts.

import { setMaxListeners } from 'node:events';
import { BadCall, messageOf } from '../../common/failure.ts';
import { ClockJumps } from '../../connectors/local/clocks.ts';
import { formatProblem } from '../../definition/problems.ts';
import type { ServerSettings } from '../../definition/serving.ts';
import type { Store } from '../../store/store.ts';
import { keepDoing } from '../duty.ts';
import type { Cluster } from '../temporal/cluster.ts';
import { ClusterFlows } from '../temporal/flows/keeping.ts';
import type { Workspace } from '../workspace.ts';
import { ClusterDispatcher } from './cluster-dispatcher.ts';
import { Definitions } from './definitions.ts';
import { Dispatcher } from './dispatcher.ts';
import type { Dispatching } from './dispatching.ts';
import { FileWatchers } from './file-watchers.ts';
import { FlowKeeper } from './flow-keeper.ts';
import { FlowProcesses } from './flow-processes.ts';
import { Notices } from './notices.ts';
import { Reactions } from './reactions.ts';
import { Scheduler } from './scheduler.ts';
import { Servers } from './servers.ts';
import { Starter } from './starter.ts';

const KEEP_FOR = 90 * 86_400_000;
const KEEP_MB = 5000;
const REST_AFTER_FAULT = 2000;

export class Service {
  readonly definitions: Definitions;
  readonly dispatcher: Dispatching;
  readonly notices: Notices;
  readonly starter: Starter;
  readonly scheduler: Scheduler;
  readonly reactions: Reactions;
  readonly flows: FlowKeeper;
  private readonly closer = new AbortController();
  readonly closing: AbortSignal = this.closer.signal;
  private readonly duties = new Set<Promise<void>>();
  private readonly fileWatchers: FileWatchers = new FileWatchers(this);
  private loggedErrors = new Set<string>();
  private readonly jumps = new ClockJumps();
  private setAhead = 0;
  private isOutOfDate = true;
  private readonly servers: Servers;
  /** Whether another server was there when this one started. */
  private hasCompany = false;
  /** The oldest server looks for runs that Temporal has lost or, with no cluster, runs the flows. */
  private isOldest = true;

  constructor(
    readonly workspace: Workspace,
    readonly store: Store,
    readonly cluster: Cluster | undefined,
    readonly settings: ServerSettings,
    readonly log: (line: string) => void,
  ) {
    setMaxListeners(0, this.closing);
    this.servers = new Servers(store);
    this.definitions = new Definitions(workspace, store);
    this.notices = new Notices(workspace, this.definitions, this.closing, log);
    this.dispatcher = cluster
      ? new ClusterDispatcher(workspace, cluster, log)
      : new Dispatcher(workspace, store, settings.max_processes ?? 16, this.notices, log);
    this.starter = new Starter(store, this.definitions, this.dispatcher, this.notices, log);
    this.flows = new FlowKeeper(
      store,
      this.definitions,
      cluster ? new ClusterFlows(workspace, cluster) : new FlowProcesses(workspace, log, () => !this.isOldest),
    );
    this.scheduler = new Scheduler(store, this.starter);
    this.reactions = new Reactions(store, this.definitions, this.starter, this.notices, this.servers);
  }

  /** What is older than this is pruned. */
  get keptSince(): number {
    // A clock that is set far ahead by mistake must not cost the history.
    const now = Date.now();
    this.setAhead = Math.max(0, this.setAhead + this.jumps.take(now));
    return now - this.setAhead - (this.settings.keep_for ?? KEEP_FOR);
  }

  /** Reads what it needs, and starts nothing. */
  async open(): Promise<void> {
    this.hasCompany = (await this.servers.join()).length > 0;
    if (this.hasCompany && !this.workspace.storeUrl) {
      throw new BadCall(
        'Another server is serving this project and environment.',
        'Stop that one first, or give both a shared store with MILLRACE_STORE.',
      );
    }
    this.isOldest = !this.hasCompany;
    await this.starter.refresh();
    this.definitions.on('changed', () => this.logNewErrors());
    await this.definitions.reload();
    await this.flows.open();
  }

  async start(url: string): Promise<void> {
    const { definitions, dispatcher, reactions, scheduler, store } = this;
    this.notices.url = url;
    definitions.on('changed', () => {
      this.isOutOfDate = true;
    });
    await dispatcher.adoptInterrupted();
    await reactions.open();
    await Promise.all([this.keepTime(), this.flows.tend()]);
    const mostBytes = (this.settings.keep_mb ?? KEEP_MB) * 1024 * 1024;
    this.repeat(
      () => this.keepTime(),
      () => Math.min(250, scheduler.nextDue - Date.now()),
    );
    this.repeat(() => this.flows.tend(), 250);
    this.repeat(() => definitions.follow(this.closing), 0);
    this.repeat(() => reactions.follow(), 100);
    this.repeat(() => reactions.checkDeadlines(Date.now()), 1000);
    this.repeat(() => dispatcher.adoptInterrupted(), 2000);
    if (this.cluster) this.repeat(() => this.isOldest && this.cluster?.keepAllGoing(this.closing), 60_000);
    if (this.workspace.storeUrl) this.repeat(() => this.keepInStep(), 500);
    this.repeat(() => store.prune({ endedBefore: this.keptSince, mostBytes }, this.closing), 60_000);
  }

  /** Takes in the secrets that other machines have stored. */
  async refreshSecrets(): Promise<void> {
    if (await this.workspace.refreshSecrets()) await this.definitions.reload();
  }

  /** Does `work` again and again until `signal` fires. A fault is logged, and never ends the server. */
  repeat(work: () => unknown, rest: number | (() => number), signal: AbortSignal = this.closing): void {
    const restAfter = (hasFailed: boolean): number =>
      hasFailed ? REST_AFTER_FAULT : Math.max(1, typeof rest === 'number' ? rest : rest());
    const report = (error: unknown): void => {
      if (!signal.aborted) this.log(messageOf(error));
    };
    const duty = keepDoing(work, restAfter, signal, report).finally(() => this.duties.delete(duty));
    this.duties.add(duty);
  }

  async close(deadline: AbortSignal): Promise<void> {
    this.closer.abort();
    this.definitions.close();
    await Promise.all([this.dispatcher.drain(deadline), this.flows.close(deadline), ...this.duties]);
    try {
      if (this.notices.url !== '') await this.reactions.close();
      await this.servers.leave();
    } catch (error) {
      this.log(messageOf(error));
    }
  }

  /** Takes in what other servers have done, and what those that have gone have left. */
  private async keepInStep(): Promise<void> {
    this.isOldest = (await this.servers.living())[0] === this.store.owner;
    await this.starter.refresh();
    await this.flows.refresh();
    await this.refreshSecrets();
    await this.reactions.takeOverNotices();
  }

  private logNewErrors(): void {
    const errors = new Set(this.definitions.errors.map(formatProblem));
    for (const error of errors) if (!this.loggedErrors.has(error)) this.log(error);
    this.loggedErrors = errors;
  }

  private async keepTime(): Promise<void> {
    if (this.isOutOfDate) {
      this.isOutOfDate = false;
      const plans = Array.from(this.definitions.served.values(), ({ plan }) => plan);
      await this.scheduler.use(plans, Date.now(), this.hasCompany).catch((error: unknown) => {
        this.isOutOfDate = true;
        throw error;
      });
      this.fileWatchers.use(plans);
    }
    await this.scheduler.tick(Date.now());
  }
}
