import * as z from 'zod';
import { NotFound } from '../../common/failure.ts';
import { originOf } from '../../runtime/dry-run.ts';
import { readDocument } from '../../runtime/history.ts';
import { loadRecorded } from '../../runtime/load.ts';
import { haltRun, haltTask, raiseEvent } from '../../runtime/run-control.ts';
import type { Service } from '../../runtime/serving/service.ts';
import type { RunSummary } from '../../store/store.ts';
import { joinVariables } from '../../workflow/annexes.ts';
import { plainValue } from '../../workflow/document.ts';
import type { RunFacts, TaskState } from '../../workflow/state.ts';
import {
  cursor,
  graphNode,
  graphOf,
  isoTime,
  pageSize,
  plain,
  runDocument,
  runSummary,
  status,
  summaryOf,
  time,
} from '../documents.ts';
import { route } from '../route.ts';

const moment = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()])
  .transform(Date.parse)
  .optional();

/** As on the command line, `id` may be "last". */
export async function runOf({ store }: Service, id: string): Promise<RunSummary> {
  const [run] = await store.listRuns(id === 'last' ? { limit: 1 } : { limit: 1, id });
  if (!run) throw new NotFound(`There is no run "${id}".`, 'Give its whole id.');
  return run;
}

const halting = <Verb extends 'stop' | 'abort'>(verb: Verb, summary: string) =>
  route({
    id: `${verb}Run` as const,
    method: 'POST',
    path: `/runs/:id/${verb}` as '/runs/:id/stop',
    summary,
    role: 'operator',
    query: z.object({ task: z.string().optional().meta({ description: 'Ends only this running task.' }) }),
    answer: runDocument,
    async handle({ service, params, query: { task } }) {
      const run = await runOf(service, params.id);
      const ending = verb === 'stop' ? 'STOPPED' : 'ABORTED';
      return task === undefined
        ? haltRun(service.workspace, service.store, run, ending)
        : haltTask(service.workspace, service.store, run, task, ending);
    },
  });

export const runRoutes = [
  route({
    id: 'listRuns',
    method: 'GET',
    path: '/runs',
    summary: 'Runs, the newest first.',
    role: 'viewer',
    query: z.object({
      id: z.string().optional(),
      workflow: z.string().optional(),
      status: status.optional(),
      since: moment,
      until: moment,
      limit: pageSize,
      cursor,
    }),
    answer: z.object({ runs: z.array(runSummary), next: z.number().nullable() }),
    async handle({ service, query: { cursor: before, limit, ...filter } }) {
      const { store } = service;
      // A run that was interrupted is stored as unfinished, and shown as failed.
      const unfinished = filter.status === 'FAILED' ? ['STARTED', 'NOTSTARTED'] : [];
      const lists = [{}, ...unfinished.map((each) => ({ status: each, notHeldBy: service.dispatcher.holder }))].map(
        (more) => store.listRuns({ ...filter, ...more, before, limit: limit + 1 }),
      );
      const found = (await Promise.all(lists)).flat().sort((a, b) => b.number - a.number);
      const page = found.slice(0, limit);
      const runs = page.map(summaryOf).filter((run) => run.status === (filter.status ?? run.status));
      return { runs, next: found.length > limit ? (page.at(-1)?.number ?? null) : null };
    },
  }),
  route({
    id: 'getRun',
    method: 'GET',
    path: '/runs/:id',
    summary: 'A run, as "millrace run --json" prints it.',
    role: 'viewer',
    answer: runDocument,
    handle: async ({ service, params }) => readDocument(service.store, await runOf(service, params.id)),
  }),
  route({
    id: 'getRunDetails',
    method: 'GET',
    path: '/runs/:id/details',
    summary: "The graph that a run started with, each task's attempts, and its variables with their origins.",
    role: 'viewer',
    answer: z.object({
      summary: runSummary,
      file: z.string(),
      graph: z.array(graphNode),
      events: z.array(z.string()).meta({ description: 'The events that its tasks wait for.' }),
      attempts: z.record(
        z.string(),
        z.array(
          z.object({ status, startedAt: time.nullable(), endedAt: time.nullable(), error: z.string().optional() }),
        ),
      ),
      variables: z.array(
        z.object({ task: z.string(), name: z.string(), type: z.string(), value: plain, origin: z.string() }),
      ),
    }),
    async handle({ service, params }) {
      const run = await runOf(service, params.id);
      const { definition, facts } = await service.store.readStart<RunFacts>(run.id);
      const loaded = loadRecorded(service.workspace, definition, facts, false);
      const states = joinVariables(await service.store.readStates<TaskState>(run.id));
      const attempts = states.map((state) => [
        state.path,
        state.attempts.map((each) => ({ ...each, startedAt: isoTime(each.startedAt), endedAt: isoTime(each.endedAt) })),
      ]);
      const variables = states.flatMap(({ path, variables: own = [] }) =>
        own.map((each) => ({
          task: path,
          name: each.name,
          type: each.type,
          value: each.value ? plainValue(each.value) : null,
          origin: originOf(each, loaded),
        })),
      );
      const { root, file } = loaded.plan;
      return {
        summary: summaryOf(run),
        file,
        graph: graphOf(root),
        events: root.awaits,
        attempts: Object.fromEntries(attempts),
        variables,
      };
    },
  }),
  halting('stop', "Asks a run's tasks to end, and answers when they have."),
  halting('abort', "Kills a run's tasks, and answers when they have ended."),
  route({
    id: 'resumeRun',
    method: 'POST',
    path: '/runs/:id/resume',
    summary: 'Goes on with a run that was interrupted, or that failed, stopped or was suspended.',
    role: 'operator',
    body: z.strictObject({
      corrected: z.boolean().optional().meta({ description: 'Uses the definition as it is now.' }),
    }),
    answer: z.object({ id: z.string() }),
    async handle({ service, params, body }) {
      const run = await runOf(service, params.id);
      await service.dispatcher.resume(run, body);
      return { id: run.id };
    },
  }),
  route({
    id: 'raiseEvent',
    method: 'POST',
    path: '/runs/:id/events/:event',
    summary: 'Raises an event that a task of the run waits for.',
    role: 'operator',
    handle: async ({ service, params }) =>
      raiseEvent(service.workspace, service.store, await runOf(service, params.id), params.event),
  }),
];
