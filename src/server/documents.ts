// The shapes that several routes answer with.
import * as z from 'zod';
import { FAILURE_KINDS } from '../common/failure.ts';
import type { TaskPlan } from '../definition/plan.ts';
import { STATUS_CODES } from '../language/expression/index.ts';
import type { RunSummary } from '../store/store.ts';
import type { Status } from '../workflow/state.ts';

export const status = z.enum(Object.keys(STATUS_CODES) as Status[]);
export const time = z.string().meta({ format: 'date-time' });
export const plain = z.union([z.string(), z.number(), z.null()]);
export const pageSize = z.coerce.number().int().min(1).max(1000).default(50);
export const cursor = z.coerce.number().int().optional().meta({ description: 'The "next" of the page before.' });

export const isoTime = (at: number | null | undefined): string | null => (at ? new Date(at).toISOString() : null);

export const problem = z.object({
  severity: z.enum(['error', 'warning']),
  at: z.object({ file: z.string(), line: z.number(), column: z.number() }),
  cause: z.string(),
  fix: z.string(),
});

const ending = { status, startedAt: time.nullable(), endedAt: time.nullable(), error: z.string().nullable() };
const identity = { id: z.string(), workflow: z.string(), interrupted: z.boolean() };

const taskDocument = z.object({
  ...ending,
  kind: z.string(),
  attempts: z.number(),
  rowsRead: z.number(),
  rowsWritten: z.number(),
  rowsRejected: z.number(),
  outputs: z.record(z.string(), plain),
  errorCode: z.number().optional().meta({ description: "A failed command's exit status." }),
  errorKind: z.enum(FAILURE_KINDS).optional(),
});

export const runDocument = z.object({
  ...identity,
  ...ending,
  instance: z.string().optional().meta({ description: 'The name that its start gave it.' }),
  variables: z.record(z.string(), plain),
  tasks: z.record(z.string(), taskDocument),
  hooks: z.record(z.string(), taskDocument),
});

export const runSummary = z.object({
  ...identity,
  ...ending,
  live: z.boolean(),
  trigger: z.string().meta({ description: 'cli, api, schedule, backfill, webhook, file or workflow.' }),
  createdAt: time,
});

export function summaryOf(run: RunSummary): z.infer<typeof runSummary> {
  const { id, workflow, interrupted, live, error } = run;
  return {
    id,
    workflow,
    status: interrupted ? 'FAILED' : (run.status as Status),
    interrupted,
    live,
    trigger: run.trigger ?? 'cli',
    createdAt: new Date(run.createdAt).toISOString(),
    startedAt: isoTime(run.startedAt),
    endedAt: isoTime(run.endedAt),
    error: interrupted ? 'It was interrupted.' : error,
  };
}

export const graphNode = z.object({
  path: z.string().meta({ description: 'As in a run, but without the [n] of a for_each.' }),
  name: z.string(),
  parent: z.string().meta({ description: 'The path of the worklet or loop that holds it, or empty.' }),
  kind: z.string(),
  description: z.string().optional(),
  after: z.array(z.object({ from: z.string(), condition: z.string().optional() })),
  join: z.enum(['all', 'any']),
  disabled: z.boolean(),
});

export function graphOf(owner: TaskPlan, parent = ''): z.infer<typeof graphNode>[] {
  return (owner.graph?.tasks ?? []).flatMap((task) => {
    const { name, kind, description, join, disabled } = task;
    const path = parent ? `${parent}.${name}` : name;
    const after = task.after.map(({ from, when }) => ({
      from,
      condition: when === 'succeeded' ? undefined : when === 'always' ? when : when.text,
    }));
    return [{ path, name, parent, kind, description, after, join, disabled }, ...graphOf(task, path)];
  });
}
