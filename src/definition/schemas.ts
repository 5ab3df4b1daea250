// The keys of each kind of file. Task kinds and connectors bring their own.
import * as z from 'zod';
import { count, duration, flag, oneOrMore, text } from './fields.ts';
import { expression, plainName } from './language-fields.ts';
import { notify, schedule, server, triggers } from './serving.ts';

const description = text.meta({ description: 'What it is for.' });

const retry = z.lazy(() =>
  z.union([
    count.transform((attempts) => ({ attempts, delay: 0, backoff: 1 })),
    z.strictObject({
      attempts: count.meta({ description: 'How many tries in all, the first included.' }),
      delay: duration.prefault('0s').meta({ description: 'The wait before the second try.' }),
      backoff: z.coerce.number().min(1).default(1).meta({ description: 'Multiplies the wait after each try.' }),
      max_delay: duration.optional().meta({ description: 'The longest wait.' }),
    }),
  ]),
);

export const hookFields = {
  description,
  use: text.meta({ description: 'A reusable task. The keys beside it override its own, and maps merge.' }),
  on_error: z.enum(['fail', 'stop', 'continue']).meta({ description: 'What a failure does to the run.' }),
  retry: retry.meta({ description: 'Tries again after a failure.' }),
  timeout: duration.meta({ description: 'Cancels and fails an attempt that takes longer.' }),
  disabled: flag.meta({ description: 'Skips it. The tasks after it still run.' }),
  runs_on: plainName.meta({ description: 'On a cluster, only a worker with this label runs it and all within it.' }),
};

export const taskFields = {
  ...hookFields,
  join: z.enum(['all', 'any']).meta({ description: 'Whether every link must hold, or only the first.' }),
  must_run: flag.meta({ description: 'Fails the parent if this task never ran.' }),
  pool: plainName.meta({ description: 'Waits for a place in this pool, which all runs share.' }),
};

export const afterField = z
  .lazy(() => z.union([oneOrMore(text), z.record(z.string(), text)]))
  .meta({ description: 'Tasks that must succeed first, or a map from task to condition.' });

const timezone = text
  .refine((zone) => zone === 'UTC' || isTimeZone(zone), 'Write a zone such as UTC, Europe/Paris or America/New_York.')
  .meta({ description: 'The zone in which schedules and expressions read dates. Default UTC.' });

/** Making a format takes longer than checking the rest of a small workflow. */
const knownZones = new Set<string>();

function isTimeZone(timeZone: string): boolean {
  try {
    if (!knownZones.has(timeZone)) new Intl.DateTimeFormat('en', { timeZone });
    knownZones.add(timeZone);
    return true;
  } catch {
    return false;
  }
}

/** What `millrace.yaml` sets for every workflow, and a workflow for itself. */
export const defaultFields = {
  description,
  timezone,
  max_parallel: count.meta({ description: 'How many tasks of a run may work at once. Default 32.' }),
  stop_grace: duration.meta({
    description: 'How long a stopped task may take to end before it is killed. Default 5s.',
  }),
  pools: z
    .lazy(() => z.record(plainName, count))
    .meta({ description: 'How many tasks each pool lets run at once. Default 1.' }),
  runs_on: plainName.meta({ description: 'On a cluster, the label of the workers for tasks that name none.' }),
  notify,
};

const plugins = oneOrMore(text).meta({
  description: 'Modules that declare tasks, processors, functions or connectors: paths from the root, or packages.',
});

export const projectFields = { ...defaultFields, server, plugins };

export const workflowFields = {
  ...defaultFields,
  folder: text.meta({ description: 'The folder that headings in a parameter file must name, if they name one.' }),
  overlap: z.enum(['queue', 'refuse', 'allow']).meta({ description: 'What a start does while another run is live.' }),
  timeout: duration.meta({ description: 'Cancels and fails a run that takes longer.' }),
  suspend_on_error: flag.meta({ description: 'A failed task halts its path and suspends the run, to be resumed.' }),
  parameter_file: text.meta({ description: 'A PowerCenter parameter file. --param-file replaces it.' }),
  schedule,
  triggers,
  deadline: duration.meta({
    description: 'The server sends a notice if a run has not ended this long after it was due.',
  }),
};

export const workletFields = { description };

export const variableFields = {
  description,
  type: z
    .enum(['string', 'integer', 'bigint', 'decimal', 'double', 'date', 'datetime', 'identifier', 'sql', 'shell'])
    .meta({ description: 'Values of another type are refused.' }),
  default: text.meta({ description: 'The value when nothing else gives one.' }),
  expr: expression.meta({ description: 'A default that is evaluated once, at the start.' }),
  required: flag.meta({ description: 'The run does not start without a value.' }),
  persistent: flag.meta({ description: 'Keeps the value from one good run to the next.' }),
};
