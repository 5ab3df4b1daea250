// Does a task's work in a test: really, where that stays within the test, or by its stand-in.
import { rmSync } from 'node:fs';
import { Failure } from '../../common/failure.ts';
import { CompleteFiles } from '../../connectors/local/complete-files.ts';
import { FilePattern } from '../../connectors/local/file-pattern.ts';
import { isTemplate } from '../../definition/options.ts';
import { renderText } from '../../language/render.ts';
import type { Value } from '../../language/value.ts';
import type { TaskContext, TaskResult, WorkTask } from '../../tasks/task.ts';
import { writeFiles } from '../files.ts';
import type { Outcome } from '../schema.ts';
import type { Stage } from '../stage.ts';
import type { Casting } from './casting.ts';

const valuesOf = (written: Record<string, string | null> = {}): [string, Value][] =>
  Object.entries(written).map(([name, text]) => [name, { type: 'untyped', text }]);

/** Each option's text by its path, as `json.id`. A list is also there whole, as lines. */
function flattened(value: unknown, path: string): [string, string][] {
  if (isTemplate(value)) return [[path, renderText(value.parts)]];
  if (typeof value !== 'object' || value === null) return value === undefined ? [] : [[path, String(value)]];
  if ('$expression' in value) return [[path, String(Reflect.get(value, 'text'))]];
  if ('$numeral' in value) return [[path, String(value.$numeral)]];
  const inner = Object.entries(value).flatMap(([key, each]) => flattened(each, path ? `${path}.${key}` : key));
  return Array.isArray(value) ? [[path, inner.map(([, text]) => text).join('\n')], ...inner] : inner;
}

export class TaskStandIns {
  /** What each task was last called with. */
  readonly options = new Map<string, Record<string, string>>();
  /** The workflows that tasks are running now. */
  readonly children: string[] = [];

  /** `workflow` is the one under test, whose tasks go by their plain names. */
  constructor(
    private readonly stage: Stage,
    private readonly casting: Casting,
    private readonly workflow: string | undefined,
  ) {}

  perform = (task: WorkTask, options: unknown, context: TaskContext): Promise<TaskResult> => {
    const { clock, mailbox } = this.stage;
    const name = context.run.workflow === this.workflow ? context.path : `${context.run.workflow}/${context.path}`;
    this.options.set(name, Object.fromEntries(flattened(options, '')));
    const standIn = this.casting.standInFor(name, task.kind, task.isContained === true);
    if (standIn) return this.act(standIn(), context);
    if (task.kind === 'wait') return this.waitForFile(options as { file: string; delete?: boolean }, context);
    const connection = task.kind === 'email' ? () => mailbox.connection : context.connection;
    const runWorkflow: TaskContext['runWorkflow'] = (call) => {
      this.children.push(call.name);
      return clock
        .rest(() => context.runWorkflow(call))
        .finally(() => this.children.splice(this.children.indexOf(call.name), 1));
    };
    const runFlow: TaskContext['runFlow'] = (...call) => clock.rest(() => context.runFlow(...call));
    return clock.work(() => task.run(options, { ...context, connection, runWorkflow, runFlow }));
  };

  private async act(outcome: Outcome, { signal }: TaskContext): Promise<TaskResult> {
    const { clock } = this.stage;
    if (outcome.takes) await clock.until(clock.now + outcome.takes, signal);
    writeFiles(this.stage, outcome.files);
    clock.stir();
    if (outcome.fails !== undefined) throw new Failure(outcome.fails);
    return {
      outputs: valuesOf(outcome.outputs),
      returned: valuesOf(outcome.variables),
      rowsRead: outcome.rows_read,
      rowsWritten: outcome.rows_written,
      rowsRejected: outcome.rows_rejected,
    };
  }

  /** The real task sleeps on the folder, which would hold the clock. */
  private async waitForFile(
    options: { file: string; delete?: boolean },
    { root, signal }: TaskContext,
  ): Promise<TaskResult> {
    const pattern = new FilePattern(root, options.file);
    const oldest = (): string | undefined =>
      new CompleteFiles(0)
        .judge(pattern.list(() => undefined))
        .complete.sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs || (a.path < b.path ? -1 : 1))[0]?.path;
    let path = oldest();
    for (; path === undefined; path = oldest()) await this.stage.clock.when(() => oldest() !== undefined, signal);
    if (options.delete) rmSync(path);
    return { outputs: [['file', { type: 'string', text: this.stage.asWritten(path) }]] };
  }
}
