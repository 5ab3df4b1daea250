import * as z from 'zod';
import { DURATION_FIX, parseDuration } from '../../common/duration.ts';
import { Failure } from '../../common/failure.ts';
import { text } from '../../definition/fields.ts';
import { expression } from '../../definition/language-fields.ts';
import { instantOf } from '../../language/expression/index.ts';
import { mayHoldPlaceholders } from '../../language/placeholders.ts';
import type { Value } from '../../language/value.ts';
import { defineControlKind } from '../control-kind.ts';
import type { Node } from '../node.ts';
import { Scope } from '../scope.ts';

const delay = text.refine(
  (written) => mayHoldPlaceholders(written) || parseDuration(written) !== undefined,
  DURATION_FIX,
);

/** A date or a time of day as it is written, or else an expression. */
const WRITTEN_TIME = /^(\d{4}-\d\d-\d\d|\d\d?\/\d\d?\/\d{2,4}|\d\d?:\d\d)/;
const TIME_OF_DAY = /^\d\d?:\d\d(:\d\d)?$/;

const options = z.lazy(() =>
  z.union([
    delay.transform((written) => ({ for: written, since: undefined, until: undefined })),
    z
      .strictObject({
        for: delay.optional().meta({ description: 'A duration.' }),
        since: z
          .enum(['task', 'parent', 'workflow'])
          .optional()
          .meta({ description: 'Whose start it counts from. Default task.' }),
        until: text
          .transform((written) => (WRITTEN_TIME.test(written) ? `'${written}'` : written))
          .pipe(expression as z.ZodType<z.output<typeof expression>, string>)
          .optional()
          .meta({
            description: "A date and time, a time of today, or an expression that gives one, in the workflow's zone.",
          }),
      })
      .refine(
        (given) => (given.until ? given.for === undefined && !given.since : given.for !== undefined),
        'Give either "for", with or without "since", or "until".',
      ),
  ]),
);

type Options = z.output<typeof options>;

const TODAY = "TO_CHAR(SYSDATE, 'YYYY-MM-DD')";

function instantFor(value: Value, today: () => string | null, timeZone: string): number {
  const written = TIME_OF_DAY.test(value.text ?? '') ? `${today()} ${value.text?.replace(/^\d:/, '0$&')}` : value.text;
  const instant = instantOf({ ...value, text: written }, timeZone);
  if (instant === null) throw new Failure('The time to wait until is NULL.', 'Give its variable a value.');
  return Math.floor(instant / 1000) * 1000;
}

function deadlineOf({ for: written = '', since = 'task', until }: Options, task: Node): number {
  const { run } = task;
  const scope = new Scope(task);
  if (until) {
    const today = (): string | null => scope.evaluate(expression.parse(TODAY)).text;
    return instantFor(run.ports.reveal(scope.evaluate(until)), today, run.plan.timeZone);
  }
  const filled = scope.fill({ type: 'string', text: written }).text ?? '';
  const milliseconds = parseDuration(filled);
  if (milliseconds === undefined) throw new Failure(`"${filled}" is not a duration.`, DURATION_FIX);
  const starts = { task: run.now, parent: task.graph.state.startedAt, workflow: run.root.state.startedAt };
  return (starts[since] ?? run.now) + milliseconds;
}

export const timerKind = defineControlKind({
  kind: 'timer',
  summary: 'Waits for a duration or until a time. A time already past ends it at once.',
  options,
  example: { for: '10m', since: 'workflow' },
  check({ until }, checker) {
    if (!until) return;
    checker.formula(['until'], until);
    const [, written] = /^'([^'{]*)'$/.exec(until.text) ?? [];
    try {
      if (written !== undefined) instantFor({ type: 'string', text: written }, () => '2000-01-01', 'UTC');
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      checker.error(['until'], error.problem, error.fix ?? 'Write a date and time such as 2030-01-31 18:00.');
    }
  },
  begin(given, task) {
    // The deadline outlives a crash or a stop, but not a correction of the timer.
    const written = [given.for, given.since, given.until?.text].join();
    let kept = task.state.checkpoint as { written: string; until: number } | undefined;
    if (kept?.written !== written) kept = { written, until: deadlineOf(given, task) };
    task.edit().checkpoint = kept;
    if (kept.until > task.run.now) task.log(`Waiting until ${new Date(Math.min(kept.until, 8.64e15)).toISOString()}.`);
    return { type: 'sleep', until: kept.until };
  },
});
