import * as z from 'zod';
import type { Value } from '../../language/value.ts';
import { inventory } from '../../runtime/inventory.ts';
import type { Served } from '../../runtime/serving/definitions.ts';
import type { Service } from '../../runtime/serving/service.ts';
import { describeSchedule } from '../../runtime/serving/slots.ts';
import { plainValue } from '../../workflow/document.ts';
import { callProgram } from '../call-program.ts';
import { graphNode, graphOf, isoTime, plain, problem, runSummary, summaryOf, time } from '../documents.ts';
import { route } from '../route.ts';

export const workflowSummary = z.object({
  name: z.string(),
  file: z.string(),
  folder: z.string().nullable(),
  description: z.string().nullable(),
  timeZone: z.string(),
  schedule: z.string().nullable().meta({ description: 'In a few words.' }),
  triggers: z.array(z.string()),
  nextAt: time.nullable(),
  paused: z.boolean(),
  stale: z.boolean().meta({ description: 'Its files have errors, so its last good version is served.' }),
  refusal: z.string().nullable().meta({ description: 'Why its schedule or trigger last failed to start it.' }),
  lastRun: runSummary.nullable(),
});

async function summarise(
  { store, scheduler, starter }: Service,
  { plan, isStale }: Served,
): Promise<z.infer<typeof workflowSummary>> {
  const { name, file, timeZone, schedule, triggers } = plan;
  const [last] = await store.listRuns({ limit: 1, workflow: name });
  return {
    name,
    file,
    folder: plan.folder ?? null,
    description: plan.root.description ?? null,
    timeZone,
    schedule: schedule ? describeSchedule(schedule) : null,
    triggers: Object.keys(triggers ?? {}),
    nextAt: isoTime(scheduler.nextOf(name)),
    paused: starter.isPaused(name),
    stale: isStale,
    refusal: starter.refusals.get(name) ?? null,
    lastRun: last ? summaryOf(last) : null,
  };
}

export async function workflowsOf(service: Service): Promise<z.infer<typeof workflowSummary>[]> {
  await service.starter.refresh();
  const workflows = [...service.definitions.served.values()].filter(({ plan }) => plan.kind === 'workflow');
  return Promise.all(workflows.map((served) => summarise(service, served)));
}

export const workflowRoutes = [
  route({
    id: 'listWorkflows',
    method: 'GET',
    path: '/workflows',
    summary: 'The workflows that can be run.',
    role: 'viewer',
    answer: z.object({ workflows: z.array(workflowSummary) }),
    handle: async ({ service }) => ({ workflows: await workflowsOf(service) }),
  }),
  route({
    id: 'getWorkflow',
    method: 'GET',
    path: '/workflows/:name',
    summary: "A workflow's or a reusable task's graph, variables and problems.",
    role: 'viewer',
    answer: workflowSummary.extend({
      graph: z.array(graphNode),
      variables: z.array(
        z.object({
          name: z.string(),
          type: z.string(),
          description: z.string().optional(),
          default: z.string().nullable().meta({ description: 'Its value or its expression, as declared.' }),
          required: z.boolean(),
          persistent: z.boolean(),
        }),
      ),
      problems: z.array(problem),
    }),
    async handle({ service, params }) {
      const served = service.definitions.get(params.name);
      const { root, file } = served.plan;
      const variables = root.graph.variables.map(({ name, type, description, required, persistent, ...start }) => {
        const declared = start.environmentValue?.text ?? start.value?.text ?? start.expression?.text ?? null;
        return { name, type, description, default: declared, required, persistent };
      });
      return {
        ...(await summarise(service, served)),
        graph: graphOf(root),
        variables,
        problems: service.definitions.problems.get(file) ?? [],
      };
    },
  }),
  route({
    id: 'setPaused',
    method: 'PUT',
    path: '/workflows/:name/paused',
    summary: "Pauses a workflow's schedule and triggers, or lets them start it again.",
    role: 'operator',
    body: z.strictObject({ paused: z.boolean() }),
    handle: ({ service, params, body }) =>
      service.starter.setPaused(service.definitions.get(params.name).plan.name, body.paused),
  }),
  route({
    id: 'getSavedVariables',
    method: 'GET',
    path: '/workflows/:name/variables',
    summary: 'The values that good runs have saved.',
    role: 'viewer',
    answer: z.record(z.string(), plain),
    async handle({ service, params }) {
      const saved = await service.store.readSaved<Value>(service.definitions.get(params.name).plan.name);
      return Object.fromEntries(Object.entries(saved).map(([name, value]) => [name, plainValue(value)]));
    },
  }),
  route({
    id: 'resetSavedVariables',
    method: 'DELETE',
    path: '/workflows/:name/variables',
    summary: 'Forgets one saved value, or all of them.',
    role: 'operator',
    query: z.object({ variable: z.string().optional() }),
    handle: ({ service, params, query: { variable } }) =>
      service.store.resetSaved(
        service.definitions.get(params.name).plan.name,
        variable ? [variable.toLowerCase()] : [],
      ),
  }),
  route({
    id: 'drawWorkflow',
    method: 'GET',
    path: '/workflows/:name/graph',
    summary: 'The text that "millrace graph" prints.',
    role: 'viewer',
    query: z.object({ format: z.enum(['mermaid', 'svg']).default('mermaid') }),
    answer: 'text/plain; charset=utf-8',
    handle: (exchange) =>
      callProgram(
        exchange,
        ['graph', '--format', exchange.query.format],
        [exchange.service.definitions.get(exchange.params.name).plan.file],
      ),
  }),
  route({
    id: 'listDefinitions',
    method: 'GET',
    path: '/definitions',
    summary: 'Every definition with where it is used, and every problem in the files.',
    role: 'viewer',
    answer: z.object({
      definitions: z.array(
        z.object({
          kind: z.string(),
          name: z.string(),
          file: z.string(),
          description: z.string().nullable(),
          usedBy: z.array(z.string()),
        }),
      ),
      unreadable: z.array(z.string()),
      problems: z.array(problem),
    }),
    async handle({ service: { workspace, definitions } }) {
      const isReadable = !definitions.errors.some(
        ({ at, cause }) => at.file === 'millrace.yaml' && cause.includes('YAML'),
      );
      const { entries, unreadable } = isReadable
        ? await inventory(workspace)
        : { entries: [], unreadable: ['millrace.yaml'] };
      return { definitions: entries, unreadable, problems: definitions.allProblems };
    },
  }),
];
