// Each job and each transformation becomes a workflow, and each of its statements a task.
import { BadCall } from '../../common/failure.ts';
import { type Draft, type Export, freshName, type Imported, plainName, type Yaml } from '../draft.ts';
import { urlOf } from './connections.ts';
import { type Entity, queryOf } from './entity.ts';
import { type Contents, readContents } from './exports.ts';
import { optionsOf } from './options.ts';
import { readScript } from './scripts.ts';
import { statementsOf } from './statements.ts';

/** These say nothing of what a run does to the data. */
const IDLE =
  /@|Id$|^(Can(Update|Remove|Execute)|Creat|Updated|Modified|Last|Next|Status|Workspace|License|RowVersion|Verbosity|BatchSize|UseGmt|ReplicateInterval)/i;

function chained(steps: [name: string, body: Yaml][], order: 'on success' | 'always' | 'none'): Yaml {
  const taken = new Set(['start']);
  const names = steps.map(([name]) => freshName(plainName(name), taken));
  const link = (previous: string | undefined): unknown =>
    !previous || order === 'none' ? undefined : order === 'always' ? { [previous]: 'always' } : previous;
  return Object.fromEntries(steps.map(([, body], at) => [names[at], { after: link(names[at - 1]), ...body }]));
}

const retryOf = (entity: Entity): Yaml | undefined => (entity.flag('AutomaticJobRetry') ? { attempts: 2 } : undefined);

/** What a task says of its job. Version 2 of the API lists a job's tasks without naming the job. */
function markOf(task: Entity): string {
  const [name, id] = [task.text('JobName', 'TransformationName'), task.text('JobId', 'TransformationId')];
  return name ? `name ${name}` : id ? `id ${id}` : '';
}

class CDataImport {
  private readonly workflowOf = new Map<string, string>();
  private readonly tasksByMark = new Map<string, [place: number, task: Entity][]>();

  constructor(
    private readonly contents: Contents,
    private readonly draft: Draft,
  ) {}

  run(): void {
    const { jobs, tasks, transformations } = this.contents;
    for (const entry of tasks.entries()) {
      const mark = markOf(entry[1]);
      if (!this.tasksByMark.get(mark)?.push(entry)) this.tasksByMark.set(mark, [entry]);
    }
    const owned = new Set([...jobs, ...transformations].flatMap((owner) => this.marksOf(owner)));
    const orphan = tasks.find((task) => !owned.has(markOf(task)));
    if (orphan) {
      const name = orphan.text('JobName', 'JobId');
      throw name
        ? new BadCall(
            `${orphan.place} has a task of the job ${name}, which no file holds.`,
            'Add the export of the jobs.',
          )
        : new BadCall(
            `${orphan.place} does not say whose tasks it holds.`,
            'Import it with its one job, or give each task a JobName.',
          );
    }
    for (const job of jobs) this.add(job, job.text('JobName', 'Name') || 'job', (workflow) => this.job(job, workflow));
    for (const each of transformations)
      this.add(each, each.text('TransformationName'), (workflow) => this.transformation(each, workflow));
  }

  private marksOf(owner: Entity): string[] {
    const { jobs } = this.contents;
    const [name, id] = [
      owner.text('JobName', 'TransformationName', 'Name'),
      owner.text('JobId', 'TransformationId', 'Id'),
    ];
    return [`name ${name}`, `id ${id}`, ...(jobs.length === 1 && owner === jobs[0] ? [''] : [])];
  }

  private queriesOf(owner: Entity): string[] {
    const listed = this.marksOf(owner)
      .flatMap((mark) => this.tasksByMark.get(mark) ?? [])
      .sort(([a], [b]) => a - b)
      .map(([, task]) => task)
      .sort((a, b) => Number(a.text('Index')) - Number(b.text('Index')));
    const own = owner.queries();
    return listed.length > 0 ? listed.map(queryOf) : own;
  }

  private add(entity: Entity, name: string, bodyOf: (workflow: Imported) => Yaml): void {
    const workflow = this.draft.add('workflow', name);
    if (!this.workflowOf.has(name)) this.workflowOf.set(name, workflow.name);
    const cron = entity.text('ScheduledCron', 'TriggerScheduledCron');
    const isScheduled = entity.flag('Scheduled', /^(Scheduled|)$/i.test(entity.text('TransformationTriggerMode')));
    if (cron && isScheduled)
      workflow.notes.add('Its schedule is switched off, and is in UTC until you set "timezone".');
    if (/[1-7]/.test(cron.split(/\s+/)[4] ?? ''))
      workflow.notes.add('In its cron, 0 and 7 are Sunday. Check the days.');
    const { variables, assign } = readScript(entity.text('PreJob'), `${entity.place} (pre-job)`, workflow, this.draft);
    const afterwards = readScript(entity.text('PostJob'), `${entity.place} (post-job)`, workflow, this.draft);
    if (Object.keys(afterwards.variables).length > 0)
      workflow.notes.add('Its post-job script sets values that nothing reads.');
    workflow.body = {
      description: entity.text('Description') || undefined,
      overlap: 'refuse',
      schedule:
        cron && isScheduled
          ? { enabled: false, cron: cron.toUpperCase().replaceAll('?', '*'), missed: 'skip' }
          : undefined,
      variables,
      hooks: { before: { assign }, ...this.mail(entity, name) },
      ...bodyOf(workflow),
    };
    for (const field of entity.unasked().filter((each) => !IDLE.test(each.replace(/[-_]/g, ''))))
      workflow.reasons.add(`${entity.place}: the setting ${field} of ${name} did not carry over.`);
  }

  private mail(entity: Entity, name: string): Yaml {
    const [to, subject, isQuiet] = [
      entity.text('NotifyEmailTo'),
      entity.text('NotifyEmailSubject'),
      entity.flag('EmailErrorOnly'),
    ];
    if (!entity.flag('SendEmailNotification') || !to) return {};
    const connection = this.draft.mailConnection();
    const telling = (outcome: string): Yaml => ({
      on_error: 'continue',
      email: { connection, to, subject: subject || `${name} ${outcome}`, body: `The run {pipeline:runid} ${outcome}.` },
    });
    return { success: isQuiet ? undefined : telling('succeeded'), failure: telling('failed') };
  }

  private connection(name: string, { reasons }: Imported): string {
    const described = this.contents.connections.find((each) => each.text('Name', 'ConnectionName') === name);
    const url = urlOf(name, described, this.draft);
    if (!url)
      reasons.add(
        `${described?.place}: ${name} uses ${described?.text('ProviderName')}, which has no connector. Describe it as a REST connection.`,
      );
    return this.draft.connection(name, url ?? 'https://host.invalid/');
  }

  private job(job: Entity, workflow: Imported): Yaml {
    const [from, to] = ['Source', 'Destination'].map((end) => this.connection(job.text(end) || end, workflow));
    const type = job.text('Type', 'JobType');
    if (/^(3|10|LoadFolder|ReverseETL)$/i.test(type))
      workflow.reasons.add(
        `${job.place}: a job of the type ${type} keeps its settings outside the export. Check its task.`,
      );
    const own = this.queriesOf(job);
    const takesAll = /^(2|SyncAll|ReplicateAll)$/i.test(type);
    const queries = own.length === 0 && takesAll ? ['REPLICATE ALL'] : own;
    if (takesAll && queries[0] !== 'REPLICATE ALL')
      workflow.reasons.add(`${job.place}: it also takes new tables. Add a task with REPLICATE ALL EXCLUDE TABLES (…).`);
    const place = {
      to_schema: job.text('CacheSchema', 'DestinationSchema') || undefined,
      prefix: job.text('TableNamePrefix') || undefined,
    };
    const steps = statementsOf(queries, optionsOf(job, type)).map(({ name, text, kind }): [string, Yaml] => {
      if (kind === 'replicate') return [name, { replicate: { from, to, ...place, query: text } }];
      if (kind === 'sql') workflow.notes.add(`Its ${name.toUpperCase()} runs in the destination.`);
      else workflow.reasons.add(`${job.place}: "${text.split('\n')[0]}" is not a statement.`);
      return [name, { sql: { connection: to, query: text } }];
    });
    if (steps.length === 0)
      workflow.reasons.add(`${job.place}: it has no tasks here. Import the export of its tasks too.`);
    const [isParallel, workers, goesOn] = [
      job.flag('EnableParallelProcessing'),
      Number(job.text('WorkerPool')),
      job.flag('ContinueOnError', true),
    ];
    for (const [, body] of steps)
      Object.assign(body, { retry: retryOf(job), on_error: isParallel && !goesOn ? 'stop' : undefined });
    return {
      max_parallel: (isParallel && workers) || undefined,
      tasks: chained(steps, isParallel ? 'none' : goesOn ? 'always' : 'on success'),
    };
  }

  private transformation(entity: Entity, workflow: Imported): Yaml {
    const connection = this.connection(entity.text('Connection') || 'destination', workflow);
    const job = entity.text('TriggerAfterJob');
    const followsJob = /^AfterJob$/i.test(entity.text('TransformationTriggerMode'));
    if (entity.text('TriggerTasks') && followsJob)
      workflow.notes.add(`It waits for all of ${job}, and not for some tasks.`);
    if (followsJob && !this.workflowOf.has(job))
      workflow.reasons.add(`${entity.place}: the job ${job} is not in these files.`);
    if (/dbt/i.test(entity.text('Type')))
      workflow.reasons.add(`${entity.place}: it runs dbt. Write that as a command.`);
    const seconds = Number(entity.text('CommandTimeout'));
    const steps = this.queriesOf(entity).map((query, at): [string, Yaml] => [
      `query_${at + 1}`,
      { timeout: seconds > 0 ? `${seconds}s` : undefined, retry: retryOf(entity), sql: { connection, query } },
    ]);
    if (steps.length === 0)
      workflow.reasons.add(`${entity.place}: it has no queries here. Import the export of its tasks too.`);
    return {
      triggers: followsJob ? { workflow: { name: this.workflowOf.get(job) ?? job } } : undefined,
      tasks: chained(steps, 'on success'),
    };
  }
}

export function importCData(exports: Export[], draft: Draft): void {
  new CDataImport(readContents(exports), draft).run();
}
