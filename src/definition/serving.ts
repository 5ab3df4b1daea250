// The keys that `millrace serve` acts on. Their schemas are built when a file first uses them.
import { Cron } from 'croner';
import * as z from 'zod';
import { Failure, messageOf } from '../common/failure.ts';
import { instantOf } from '../language/expression/index.ts';
import { count, duration, flag, oneOrMore, text } from './fields.ts';

const WEEKDAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const ORDINALS = ['first', 'second', 'third', 'fourth'];

/** `nth` counts within the month, and -1 is the last. With no weekday it counts days. */
export interface CalendarDay {
  weekday?: number;
  nth?: number;
}

function calendarDay(written: string): CalendarDay | undefined {
  const [, ordinal, name] = /^(?:(first|second|third|fourth|last) *)?([a-z]{3,})?$/.exec(written.toLowerCase()) ?? [];
  if (/^([1-9]|[12]\d|3[01])$/.test(written)) return { nth: Number(written) };
  const nth = ordinal === undefined ? undefined : ORDINALS.indexOf(ordinal) + 1 || -1;
  if (name === undefined || name === 'day') return nth === undefined ? undefined : { nth };
  const weekday = WEEKDAYS.indexOf(name.slice(0, 3));
  return weekday < 0 ? undefined : { weekday, nth };
}

function faultIn(check: () => unknown): string | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    return error instanceof Failure ? error.problem : messageOf(error).replace(/^CronPattern: /, '');
  }
}

function scheduleSchema() {
  const moment = text.superRefine((written, context) => {
    const fault = faultIn(() => instantOf({ type: 'untyped', text: written }, 'UTC'));
    if (fault) context.addIssue(`${fault} Write a date and time such as 2030-01-31 18:00.`);
  });
  const cron = text.superRefine((written, context) => {
    const fault = written.includes(':') ? 'it holds a colon' : faultIn(() => new Cron(written, { utcOffset: 0 }));
    if (fault)
      context.addIssue(`This is not a cron line: ${fault.replace(/\.$/, '')}. Write "0 2 * * *" for 02:00 daily.`);
  });
  const interval = duration.refine((milliseconds) => milliseconds >= 1000, 'It must be at least 1s.');
  const timeOfDay = text
    .refine((written) => /^([01]?\d|2[0-3]):[0-5]\d$/.test(written), 'Write a time such as 02:30.')
    .transform((written) => written.split(':').reduce((minutes, part) => minutes * 60 + Number(part), 0) * 60_000);
  const day = text.transform((written, context) => {
    const parsed = calendarDay(written.trim());
    if (!parsed) context.addIssue(`"${written}" is not a day. Write mon, 15, last, or first mon.`);
    return parsed ?? {};
  });
  const calendar = z
    .strictObject({
      days: count.optional().meta({ description: 'Every so many days, counted from "start".' }),
      weeks: count.optional().meta({ description: 'Every so many weeks, which begin on Monday.' }),
      months: count.optional().meta({ description: 'Every so many months.' }),
      on: oneOrMore(day).optional().meta({ description: 'The days within those: mon, 15, last, first mon, last fri.' }),
      at: oneOrMore(timeOfDay).prefault('00:00').meta({ description: 'The times of day.' }),
      every: interval.optional().meta({ description: 'Repeats from the first of those times until midnight.' }),
    })
    .refine(
      ({ days, weeks, months }) => [days, weeks, months].filter(Boolean).length <= 1,
      'Give one of days, weeks and months.',
    )
    .refine(({ weeks, months, on }) => on || !(weeks || months), 'Add "on" to say which days.');
  return z
    .strictObject({
      cron: cron.optional().meta({ description: 'Five fields, or six with seconds first.' }),
      every: interval.optional().meta({ description: 'An interval, counted from "start" or else from 1970.' }),
      calendar: calendar.optional().meta({ description: "Days and times, as PowerCenter's customized repeat." }),
      once: moment.optional().meta({ description: 'One date and time.' }),
      continuous: flag.optional().meta({ description: 'Starts again whenever it has ended.' }),
      on_start: flag.optional().meta({ description: 'Also runs each time the server starts.' }),
      start: moment.optional().meta({ description: 'No run before this.' }),
      end: moment.optional().meta({ description: 'No run after this.' }),
      times: count.optional().meta({ description: 'No more runs than this.' }),
      missed: z
        .enum(['latest', 'skip', 'all'])
        .default('latest')
        .meta({ description: 'Which of the times that passed while the server was down are made up.' }),
      pause_on_failure: flag.optional().meta({ description: 'Pauses the workflow when a scheduled run fails.' }),
      enabled: flag.default(true).meta({ description: 'Whether the server acts on it.' }),
    })
    .refine((given) => {
      const forms = [given.cron, given.every, given.calendar, given.once, given.continuous].filter(Boolean).length;
      return forms === 1 || (forms === 0 && given.on_start);
    }, 'Give one of cron, every, calendar, once and continuous.');
}

function triggersSchema() {
  const ending = z.enum(['SUCCEEDED', 'FAILED', 'STOPPED', 'ABORTED', 'SUSPENDED']);
  const upstream = z.strictObject({
    name: text.meta({ description: 'A workflow of this project.' }),
    status: oneOrMore(ending).prefault('SUCCEEDED').meta({ description: 'How it must have ended.' }),
  });
  return z.strictObject({
    webhook: z
      .strictObject({
        secret: text
          .refine((written) => /^\{secret:\w+\}$/.test(written), 'Write "{secret:NAME}", so that it stays out of git.')
          .meta({ description: 'What callers send as a bearer token, or sign the body with.' }),
      })
      .optional()
      .meta({ description: 'Starts on POST /api/v1/webhooks/<workflow>.' }),
    file: text
      .optional()
      .meta({ description: 'Starts once for each whole file that matches, with its path in "file".' }),
    workflow: oneOrMore(z.union([text.transform((name) => upstream.parse({ name })), upstream]))
      .optional()
      .meta({ description: 'Starts when another workflow ends, with the id of that run in "upstream_run".' }),
  });
}

function notifySchema() {
  return z.strictObject({
    email: z
      .strictObject({
        connection: text.meta({ description: 'A mail connection.' }),
        to: oneOrMore(text).meta({ description: 'The recipients.' }),
      })
      .optional()
      .meta({ description: 'Sends a mail.' }),
    webhook: text.optional().meta({ description: 'Posts JSON to this URL.' }),
  });
}

function serverSchema() {
  const names = (description: string) => oneOrMore(text).optional().meta({ description });
  const role = (name: string) => names(`The addresses or groups that sign in as ${name}.`);
  return z.strictObject({
    url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .meta({ description: 'The address at which people reach it.' }),
    hosts: names('Other host names that requests may carry.'),
    max_processes: count.optional().meta({ description: 'How many runs that move data may go at once. Default 16.' }),
    keep_for: duration.optional().meta({ description: 'How long ended runs and the audit log are kept. Default 90d.' }),
    keep_mb: count.optional().meta({ description: 'The size past which the oldest runs go sooner. Default 5000.' }),
    oidc: z
      .strictObject({
        issuer: text.meta({ description: "The provider's URL." }),
        client_id: text.meta({ description: "Millrace's id there." }),
        client_secret: text.meta({ description: 'Its secret, as {secret:NAME}.' }),
        groups_claim: text.default('groups').meta({ description: "The ID token's list of groups." }),
        admin: role('admins'),
        editor: role('editors'),
        operator: role('operators'),
        viewer: role('viewers'),
      })
      .optional()
      .meta({ description: 'Sign-in through an OpenID Connect provider.' }),
  });
}

export const schedule = z.lazy(scheduleSchema).meta({ description: 'When the server starts it.' });
export const triggers = z.lazy(triggersSchema).meta({ description: 'What else makes the server start it.' });
export const notify = z
  .lazy(notifySchema)
  .meta({ description: 'Whom the server tells of a failure or a missed deadline.' });
export const server = z.lazy(serverSchema).meta({ description: 'Settings of "millrace serve", read when it starts.' });

export type Schedule = z.output<typeof schedule>;
export type Triggers = z.output<typeof triggers>;
export type Notify = z.output<typeof notify>;
export type ServerSettings = z.output<typeof server>;
