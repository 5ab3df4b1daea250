// One attempt at a task's work: its context, its cancellation, and its end as an event for the machine.
import { BadCall, Failure, kindOf, messageOf } from '../common/failure.ts';
import { type Progress, type Spread, TAG_VARIABLE, type WorkContext } from '../connectors/connector.ts';
import type { Value } from '../language/value.ts';
import { workTasks } from '../tasks/list.ts';
import { ProcessFailure } from '../tasks/processes/run-process.ts';
import type { SessionOptions } from '../tasks/session.ts';
import { CountedFailure, type TaskContext } from '../tasks/task.ts';
import { taskDocument } from '../workflow/document.ts';
import type { Machine } from '../workflow/machine.ts';
import type { Scope } from '../workflow/scope.ts';
import type { Command, RunEvent, WorkResult } from '../workflow/state.ts';
import { statusOf } from '../workflow/task-variables.ts';
import { Binder } from './bind.ts';
import type { FlowCall } from './flows.ts';
import { captureLines } from './line-logger.ts';
import type { Loaded } from './load.ts';
import { newRunId, tagOf } from './run-id.ts';
import type { Workspace } from './workspace.ts';

const MOST_LOG_CHARACTERS = 256 * 1024 * 1024;

/** With `part`, only that part of the task. */
type Work = Omit<Extract<Command, { type: 'work' }>, 'type'> & { part?: unknown };

export type Ending =
  /** `answer` is a part's result. */
  | { type: 'succeeded'; result: WorkResult; answer?: unknown }
  | Omit<Extract<RunEvent, { type: 'failed' }>, 'at' | 'path'>;

/** What an attempt needs of the host that runs it. */
export interface AttemptHost {
  id: string;
  workspace: Workspace;
  plan: Loaded['plan'];
  machine: Machine;
  /** Reading `process.env` is slow, so it is copied once. */
  environment: NodeJS.ProcessEnv;
  spread?: Spread;
  log(path: string, attempt: number, text: string): void;
  progress(path: string, progress: Progress): void;
  track(tag: string, pid: number): void;
  keep(path: string, note: unknown): Promise<void>;
  readLog(path: string | undefined): AsyncIterable<string>;
  scratchPath(tag: string): string;
  runWorkflow(call: Parameters<TaskContext['runWorkflow']>[0], from: WorkContext): Promise<Map<string, Value>>;
  runFlow(call: FlowCall, from: TaskContext): ReturnType<TaskContext['runFlow']>;
}

export class Attempt {
  readonly ended: Promise<Ending>;
  private readonly asked = new AbortController();
  private readonly killed = new AbortController();
  private grace: NodeJS.Timeout | undefined;
  private logged = 0;

  constructor(
    private readonly work: Work,
    private readonly host: AttemptHost,
  ) {
    this.ended = this.run()
      .catch((error: unknown): Ending => {
        const errorCode = error instanceof ProcessFailure ? error.errorCode : undefined;
        const rows = error instanceof CountedFailure ? error.rows : undefined;
        return {
          type: 'failed',
          error: host.workspace.secrets.mask(messageOf(error)),
          errorCode,
          errorKind: kindOf(error),
          rows,
        };
      })
      .finally(() => clearTimeout(this.grace));
  }

  /** Asks the work to end, and after the grace period makes it. */
  cancel(kill: boolean): void {
    const reason = new Failure('It was cancelled.');
    if (kill) this.killed.abort(reason);
    else this.grace ??= setTimeout(() => this.killed.abort(reason), this.host.plan.stopGrace);
    this.asked.abort(reason);
  }

  private async run(): Promise<Ending> {
    const { host, work } = this;
    const { secrets, rehearsal } = host.workspace;
    const { plan, state, scope } = host.machine.task(work.path);
    const task = workTasks.find(({ kind }) => kind === plan.kind);
    if (!task) throw new BadCall(`A "${plan.kind}" task cannot run here.`);
    if (state.halt) throw new Failure('It was cancelled.');
    // A password may have been mended since the attempt before.
    if (work.attempt > 1) secrets.forget();

    const binder = new Binder(() => scope, host.workspace, host.plan.connections);
    const owner = scope.node.role === 'hook' ? scope.node.parent : undefined;
    const ownFile = owner?.plan.kind === 'session' && (owner.plan.options as SessionOptions).parameter_file;
    if (owner && ownFile) {
      const { lendParameterFile } = await import('./session-ports.ts');
      lendParameterFile(scope.node, owner, () => binder.options(ownFile) as string, host.workspace);
    }
    const [options, context] = [binder.options(plan.options), this.context(scope, binder, state.checkpoint)];
    if (work.part !== undefined)
      return { type: 'succeeded', result: {}, answer: await task.runPart?.(options, work.part, context) };
    const result = await (rehearsal ? rehearsal.perform(task, options, context) : task.run(options, context));
    const outputs = result.outputs?.map(([name, value]): [string, Value] => [
      secrets.mask(name),
      secrets.conceal(value),
    ]);
    return { type: 'succeeded', result: { ...result, outputs } };
  }

  private log(text: string): void {
    const { path, attempt } = this.work;
    if (this.logged > MOST_LOG_CHARACTERS) return;
    this.logged += text.length + 1;
    const isFull = this.logged > MOST_LOG_CHARACTERS;
    this.host.log(
      path,
      attempt,
      isFull ? 'The log has reached 256 MB, and the rest is not kept. Send large output to a file.' : text,
    );
  }

  private context(scope: Scope, binder: Binder, kept: unknown): TaskContext {
    const { host, work } = this;
    const { id, plan } = host;
    const { root, secrets, environment } = host.workspace;
    const { path, attempt, followsCrash } = work;
    const tag = tagOf(id, path);
    const context: TaskContext = {
      root,
      signal: this.asked.signal,
      kill: this.killed.signal,
      tag,
      followsCrash,
      spread: host.spread,
      run: { id, workflow: plan.name, folder: plan.folder, environment, timeZone: plan.timeZone },
      path,
      attempt,
      kept,
      watches: host.workspace.watches,
      log: (line) => this.log(secrets.mask(line)),
      capture: () => captureLines(secrets, (text) => this.log(text)),
      progress: (progress) =>
        host.progress(path, { ...progress, label: progress.label && secrets.mask(progress.label) }),
      connection: binder.connection,
      template(text, syntax) {
        secrets.watch(text);
        return binder.template(text, syntax);
      },
      variables: () => new Map(Array.from(scope.visible(), ([name, value]) => [name, secrets.reveal(value)])),
      evaluate: (formula, read) => secrets.conceal(scope.evaluate(formula, read)),
      owner() {
        const state = scope.subject()?.state;
        if (!state) return undefined;
        return {
          ...taskDocument({ endedAt: Date.now(), ...state, status: statusOf(state) }, false),
          path: state.path,
          options: scope.subject()?.plan.options,
          readLog: () => host.readLog(state.path || undefined),
        };
      },
      sureFollowers() {
        const { followers, plan: own } = scope.node;
        const isSure = followers.every(
          ({ link, target }) =>
            link.when === 'succeeded' &&
            target.links.length === 1 &&
            !target.plan.disabled &&
            !target.plan.hooks.before,
        );
        return isSure && !host.spread && !own.hooks.success ? followers.map(({ target }) => target.plan) : [];
      },
      readLog(name) {
        const task = scope.task(name);
        if (name !== '' && !task) throw new Failure(`There is no task "${name}" whose log could be read.`);
        return host.readLog(task?.path);
      },
      childEnvironment: () => ({
        ...host.environment,
        [TAG_VARIABLE]: tag,
        MILLRACE_RUN_ID: id,
        MILLRACE_WORKFLOW: plan.name,
        MILLRACE_TASK: path,
        MILLRACE_ATTEMPT: String(attempt),
      }),
      track: (pid) => host.track(tag, pid),
      scratchPath: () => host.scratchPath(tag),
      keep: (note) => host.keep(path, note),
      runWorkflow: (call) => host.runWorkflow(call, context),
      runFlow: (name, params) => host.runFlow({ target: { name }, params }, context),
      newRunId,
      session: async (...asked) =>
        (await import('./session-ports.ts')).sessionPorts(scope, host.workspace, context, ...asked),
    };
    return context;
  }
}
