import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../common/failure.ts';
import type { RunDocument, TaskDocument } from '../../workflow/document.ts';
import { print } from '../output.ts';
import { Exit } from './exit.ts';
import type { Flags } from './flags.ts';
import { clock, fields, rowLines, runHeading, runLines, taskLines, warn } from './lines.ts';
import type { Listed, Service } from './service.ts';

const MOST_RUNS_SEARCHED = 1000;
const [FIRST_POLL, LONGEST_POLL] = [25, 1000];

async function liveRuns(service: Service, workflow?: string): Promise<Listed[]> {
  const statuses = ['STARTED', 'NOTSTARTED'] as const;
  const lists = statuses.map((status) => service.runs({ limit: MOST_RUNS_SEARCHED, workflow, status }));
  return (await Promise.all(lists)).flat().filter(({ live }) => live);
}

export async function showService(service: Service, { running, scheduled, all }: Flags): Promise<void> {
  const [runs, schedules] = await Promise.all([liveRuns(service), service.schedules()]);
  print(
    ...fields({
      'Integration Service status': 'Running',
      'Number of scheduled workflows on this Integration Service': schedules.length,
      'Number of active workflows': runs.length,
    }),
  );
  for (const { id } of all || running || !scheduled ? runs : []) print('', ...runLines(await service.read(id)));
  for (const { name, nextAt } of all || scheduled || !running ? schedules : []) {
    print('', ...fields({ Workflow: name, 'Workflow run status': 'Scheduled', 'Next start time': clock(nextAt) }));
  }
}

/** What pmcmd does to a workflow, or to one task of it. */
export class Actions {
  constructor(
    private readonly service: Service,
    private readonly flags: Flags,
    private readonly workflow: string,
    private readonly task: string | undefined,
    private readonly declaredFolder: string | undefined,
  ) {}

  private get folder(): string | undefined {
    return this.declaredFolder ?? this.flags.folder;
  }

  async start(): Promise<void> {
    const { startfrom: from, paramfile, localparamfile: localParamFile, service, runinsname: instance } = this.flags;
    const [last] = this.flags.recovery ? await this.runs(1) : [];
    if (last && !last.live && (await this.service.read(last.id)).status !== 'SUCCEEDED') return this.recover();
    const folder = this.declaredFolder ? undefined : this.flags.folder;
    const paramFile = paramfile?.replace(/^\$PMRootDir[\\/]/i, '');
    const start = { task: this.task, from, paramFile, localParamFile, folder, service, instance };
    await this.follow(await this.service.start(this.workflow, start));
  }

  async recover(): Promise<void> {
    const [{ id, live }] = await this.history(1);
    if (live) throw new Exit('notRecoverable', `The run ${id} is still running.`);
    if ((await this.service.read(id)).status === 'SUCCEEDED')
      throw new Exit('notRecoverable', `The run ${id} has succeeded, so there is nothing to recover.`);
    if (this.flags.paramfile ?? this.flags.localparamfile) warn('The run keeps the parameters that it started with.');
    await this.service.resume(id);
    await this.follow(id);
  }

  async halt(verb: 'stop' | 'abort'): Promise<void> {
    const id = await this.liveRun();
    if (id === undefined) throw new Exit('failed', `"${this.workflow}" is not running.`);
    if (this.task !== undefined) this.taskOf(await this.service.read(id));
    this.report(await this.service.halt(id, verb, this.task));
  }

  async wait(): Promise<void> {
    const id = (await this.liveRun()) ?? (await this.latest()).id;
    this.conclude(await this.ended(id, this.task));
  }

  async show(hasRows = false): Promise<void> {
    const run = await this.latest();
    this.report(run);
    if (hasRows) print(...rowLines(this.taskOf(run)));
  }

  async schedule(isScheduled: boolean): Promise<void> {
    await this.service.setScheduled(this.workflow, isScheduled);
    print(`Workflow [${this.workflow}] is ${isScheduled ? 'scheduled' : 'unscheduled'}.`);
  }

  /** With -runinsname, only the runs of that name. */
  private async ofInstance(runs: Listed[], limit = Infinity): Promise<Listed[]> {
    const { runinsname } = this.flags;
    const found: Listed[] = [];
    for (const run of runs) {
      if (found.length >= limit) break;
      if (!runinsname || (await this.service.read(run.id)).instance === runinsname) found.push(run);
    }
    return found;
  }

  private async runs(limit: number): Promise<Listed[]> {
    const { wfrunid: id, runinsname } = this.flags;
    const filter = { limit: runinsname ? MOST_RUNS_SEARCHED : limit, workflow: this.workflow, id };
    return this.ofInstance(await this.service.runs(filter), limit);
  }

  private async history(limit: number): Promise<[Listed, ...Listed[]]> {
    const { workflow, flags } = this;
    const [first, ...rest] = await this.runs(limit);
    if (first) return [first, ...rest];
    if (flags.wfrunid) throw new Exit('notFound', `"${workflow}" has no run "${flags.wfrunid}".`);
    throw new Exit('noData', `"${workflow}" has not run yet.`);
  }

  /** The newest run. For a task, the newest in which it started, as starttask makes runs that leave others out. */
  private async latest(): Promise<RunDocument> {
    for (const { id, live } of await this.history(this.task === undefined ? 1 : MOST_RUNS_SEARCHED)) {
      const run = await this.service.read(id);
      if (this.task === undefined || live || this.taskOf(run).status !== 'NOTSTARTED') return run;
    }
    throw new Exit('noData', `The task "${this.task}" has not run yet.`);
  }

  private async liveRun(): Promise<string | undefined> {
    if (this.flags.wfrunid) return (await this.history(1))[0].id;
    let runs = await this.ofInstance(await liveRuns(this.service, this.workflow));
    // A resume that waits for its turn still has the status that it ended with.
    if (runs.length === 0) runs = (await this.runs(1)).filter(({ live }) => live);
    if (runs.length <= 1) return runs[0]?.id;
    const ids = runs.map(({ id }) => id).join(', ');
    throw new Exit(
      'notUnique',
      `"${this.workflow}" has several live runs: ${ids}.`,
      'Pick one with -wfrunid or -runinsname.',
    );
  }

  private taskOf({ tasks }: RunDocument): TaskDocument {
    const { task = '' } = this;
    if (Object.hasOwn(tasks, task) && tasks[task]) return tasks[task];
    throw new Exit('notFound', `"${this.workflow}" has no task "${task}".`);
  }

  private async follow(id: string): Promise<void> {
    const { workflow, flags } = this;
    print(
      `Workflow ${workflow} with run instance name [${flags.runinsname ?? ''}] and run id [${id}] started successfully.`,
    );
    if (flags.wait) this.conclude(await this.ended(id));
    else print(...runHeading({ id, workflow, instance: flags.runinsname }, this.folder));
  }

  /** Waits for the run, or only for a task of it. */
  private async ended(id: string, task?: string): Promise<RunDocument> {
    for (let pause = FIRST_POLL; ; pause = Math.min(pause * 1.1, LONGEST_POLL)) {
      const [listed] = await this.service.runs({ limit: 1, id });
      if (!listed?.live) return this.service.read(id);
      const run = task === undefined ? undefined : await this.service.read(id);
      // A run that is queued has no tasks yet.
      if (run?.status === 'STARTED' && this.taskOf(run).endedAt) return run;
      await sleep(pause);
    }
  }

  private report(run: RunDocument): void {
    const { task, folder } = this;
    print(...(task === undefined ? runLines(run, folder) : taskLines(run, task, this.taskOf(run), folder)));
  }

  private conclude(run: RunDocument): void {
    this.report(run);
    const { status, error } = this.task === undefined ? run : this.taskOf(run);
    const subject = this.task === undefined ? `Workflow [${this.workflow}]` : `Task [${this.task}]`;
    const tasks = this.task === undefined ? Object.values(run.tasks) : [this.taskOf(run)];
    const kind = tasks.find(({ errorKind }) => errorKind === 'no_session_parameter')?.errorKind;
    if (status !== 'SUCCEEDED')
      throw new Failure(`${subject} did not succeed.`, error ?? run.error ?? undefined).of(kind);
    print(`${subject} completed successfully.`);
  }
}
