// The keys of a flow's file. Processors and services bring their own.
import { Cron } from 'croner';
import * as z from 'zod';
import { messageOf } from '../../common/failure.ts';
import { count, flag, oneOrMore, text } from '../../definition/fields.ts';
import { plainName } from '../../definition/language-fields.ts';
import { defaultFields, variableFields } from '../../definition/schemas.ts';
import { choice, dataSize, period, whole } from '../fields.ts';

const { description, timezone, stop_grace } = defaultFields;

const cron = text.superRefine((pattern, context) => {
  try {
    if (!new Cron(pattern).nextRun()) context.addIssue(`"${pattern}" never fires. Check its day and month.`);
  } catch (error) {
    context.addIssue(`"${pattern}" is not a cron pattern: ${messageOf(error)}. Write one such as "0 2 * * *".`);
  }
});

const schedule = z.union([
  period.transform((every): { every?: number; cron?: string } => ({ every })),
  z
    .strictObject({
      every: period.optional().meta({ description: 'The wait from the end of one run to the next.' }),
      cron: cron.optional().meta({ description: 'Five fields, or six with seconds first.' }),
    })
    .refine(({ every, cron }) => (every === undefined) !== (cron === undefined), 'Give either "every" or "cron".'),
]);
export type Schedule = z.output<typeof schedule>;

const longRetry = z.strictObject({
  attempts: count.meta({ description: 'How many tries in all, the first included.' }),
  delay: period.prefault('1s').meta({ description: 'The wait before the second try.' }),
  backoff: z.coerce.number().min(1).default(2).meta({ description: 'Multiplies the wait after each try.' }),
  max_delay: period.prefault('10m').meta({ description: 'The longest wait.' }),
  on: oneOrMore(text).optional().meta({ description: 'The relationships that are tried again. Default: failures.' }),
});
export type Retry = z.output<typeof longRetry>;

const prioritizer = choice(['first_in_first_out', 'oldest_first', 'newest_first', 'priority_attribute'], {
  fifo: 'first_in_first_out',
  oldest: 'oldest_first',
  newest: 'newest_first',
  priority: 'priority_attribute',
  FirstInFirstOutPrioritizer: 'first_in_first_out',
  OldestFlowFileFirstPrioritizer: 'oldest_first',
  NewestFlowFileFirstPrioritizer: 'newest_first',
  PriorityAttributePrioritizer: 'priority_attribute',
});
export type Prioritizer = z.output<typeof prioritizer>;

const limits = z.strictObject({
  count: whole.prefault(10_000).meta({ description: 'The most items. 0 is no limit.' }),
  size: dataSize.prefault('1 GB').meta({ description: 'The most content. 0 is no limit.' }),
});

export const longRoute = z.strictObject({
  to: oneOrMore(text).meta({ description: 'A processor, a list of them, or "end".' }),
  back_pressure: z
    .union([
      text.transform((limit): unknown => (/^\d+$/.test(limit) ? { count: limit } : { size: limit })).pipe(limits),
      limits,
    ])
    .prefault({})
    .meta({ description: 'The count or size at which the processor before the queue rests.' }),
  prioritize: oneOrMore(prioritizer).default([]).meta({ description: 'Which items leave the queue first.' }),
  expire: period.prefault(0).meta({ description: 'Drops a queued item that entered the flow this long ago.' }),
});

export const processorFields = {
  description,
  schedule: schedule.meta({ description: 'When it runs, under --watch: an interval, {every} or {cron}.' }),
  concurrent_tasks: count.meta({ description: 'How many of its steps may run at once. Default 1.' }),
  retry: z
    .union([count.transform((attempts) => longRetry.parse({ attempts })), longRetry])
    .meta({ description: 'Tries an item again before it takes a failure route.' }),
  penalty: period.meta({ description: 'How long a failed item waits to loop back. Default 1s, doubling to 30s.' }),
  disabled: flag.meta({ description: 'It does not run, and items wait in front of it.' }),
};

export const parameterFields = {
  description,
  type: variableFields.type,
  default: variableFields.default,
  required: variableFields.required,
};

export const retention = z.strictObject({
  keep: period.prefault('30d').meta({ description: 'How long events are kept.' }),
  size: dataSize.prefault('256 MB').meta({ description: 'The most space that they take.' }),
});

export const groupFields = { description };

export const flowFields = {
  description,
  enabled: flag.meta({ description: 'Whether a server keeps it running. Default: yes, unless a workflow runs it.' }),
  runs_on: plainName.meta({ description: 'On a cluster, only a worker with this label runs it.' }),
  timezone,
  stop_grace,
  provenance: retention.meta({ description: "How much of the items' history is kept." }),
};
