import * as z from 'zod';
import type { FlowKeeper } from '../../runtime/serving/flow-keeper.ts';
import { callProgram, callProgramForBytes } from '../call-program.ts';
import { pageSize, time } from '../documents.ts';
import { type Exchange, route } from '../route.ts';

const flowSummary = z.object({
  name: z.string(),
  file: z.string(),
  description: z.string().nullable(),
  state: z.enum(['running', 'starting', 'stopped', 'failing']),
  error: z.string().nullable(),
  stale: z.boolean().meta({ description: 'Its files have errors, so its last good version is served.' }),
  worker: z.string().nullable().meta({ description: 'On a cluster, where it is running.' }),
  queued: z.number(),
  deadLetters: z.number(),
});

const items = z.object({
  items: z.array(
    z.object({
      id: z.string(),
      size: z.number(),
      waitsFor: z.string().optional(),
      attributes: z.record(z.string(), z.string()),
    }),
  ),
});
const running = z.strictObject({ running: z.boolean() });

function summaryOf(status: Awaited<ReturnType<FlowKeeper['status']>>): z.infer<typeof flowSummary> {
  const { files, plan, isStale, isWanted, processors, queues, deadLetters, error = null, worker = null } = status;
  const state = processors ? 'running' : !isWanted ? 'stopped' : error ? 'failing' : 'starting';
  const queued = queues.reduce((sum, { count }) => sum + count, 0);
  const about = { name: plan.name, file: files[0]?.path ?? '', description: plan.description ?? null, stale: isStale };
  return { ...about, state, error, worker, queued, deadLetters };
}

type FlowExchange = Pick<Exchange<'/:name'>, 'service' | 'reply' | 'params'>;

const fileOf = ({ service, params }: FlowExchange): string => service.flows.get(params.name).files[0]?.path ?? '';

async function ask(exchange: FlowExchange, command: string[], ...operands: string[]) {
  return JSON.parse(await callProgram(exchange, ['flow', ...command, '--json'], [fileOf(exchange), ...operands]));
}

const mending = <Action extends 'replay' | 'drop'>(action: Action, summary: string) =>
  route({
    id: `${action}DeadLetters` as const,
    method: 'POST',
    path: `/flows/:name/dead-letters/${action}` as '/flows/:name/dead-letters/replay',
    summary,
    role: 'operator',
    body: z.union([
      z.strictObject({ ids: z.array(z.string()).min(1).max(1000) }),
      z.strictObject({ all: z.literal(true) }),
    ]),
    answer: z.object({ count: z.number() }),
    handle: (exchange) =>
      'ids' in exchange.body ? ask(exchange, [action], ...exchange.body.ids) : ask(exchange, [action, '--all']),
  });

export const flowRoutes = [
  route({
    id: 'listFlows',
    method: 'GET',
    path: '/flows',
    summary: 'The flows, and how they are.',
    role: 'viewer',
    answer: z.object({ flows: z.array(flowSummary) }),
    handle: async ({ service }) => ({
      flows: await Promise.all(
        Array.from(service.definitions.flows.keys(), async (name) => summaryOf(await service.flows.status(name))),
      ),
    }),
  }),
  route({
    id: 'getFlow',
    method: 'GET',
    path: '/flows/:name',
    summary:
      "A flow's processors with their counts since it last started, its routes with their queues, and its latest log lines.",
    role: 'viewer',
    answer: flowSummary.extend({
      processors: z.array(
        z.object({
          name: z.string(),
          kind: z.string(),
          description: z.string().optional(),
          state: z.enum(['running', 'stopped', 'disabled']),
          in: z.number(),
          out: z.record(z.string(), z.number()),
        }),
      ),
      routes: z.array(
        z.object({
          from: z.string(),
          relationship: z.string(),
          to: z.string(),
          count: z.number(),
          bytes: z.number(),
          limit: z.number(),
        }),
      ),
      log: z.array(z.object({ at: time, processor: z.string(), text: z.string() })),
    }),
    async handle({ service, params }) {
      const status = await service.flows.status(params.name);
      const { plan, processors: counts, stopped, lines, queues } = status;
      const processors = plan.processors.map(({ name, declaration, description, disabled }) => ({
        name,
        kind: declaration.kind,
        description,
        state: disabled ? ('disabled' as const) : stopped.includes(name) ? ('stopped' as const) : ('running' as const),
        ...(counts?.[name] ?? { in: 0, out: {} }),
      }));
      const routes = plan.processors.flatMap(({ name: from, routes: byRelationship }) =>
        [...byRelationship].flatMap(([relationship, leads]) =>
          (leads === 'dead' ? [] : leads).map(({ to, backPressure }) => {
            const { count = 0, bytes = 0 } =
              queues.find((each) => each.from === from && each.relationship === relationship && each.to === to) ?? {};
            return { from, relationship, to, count, bytes, limit: backPressure.count };
          }),
        ),
      );
      return { ...summaryOf(status), processors, routes, log: lines };
    },
  }),
  route({
    id: 'setFlowRunning',
    method: 'PUT',
    path: '/flows/:name/running',
    summary: 'Starts or stops a flow. It stays so over a restart.',
    role: 'operator',
    body: running,
    handle: ({ service, params, body }) => service.flows.setRunning(params.name, undefined, body.running),
  }),
  route({
    id: 'setProcessorRunning',
    method: 'PUT',
    path: '/flows/:name/processors/:processor/running',
    summary: 'Starts or stops one processor. Items wait in front of a stopped one.',
    role: 'operator',
    body: running,
    handle: ({ service, params, body }) => service.flows.setRunning(params.name, params.processor, body.running),
  }),
  route({
    id: 'listQueuedItems',
    method: 'GET',
    path: '/flows/:name/processors/:processor/items',
    summary: 'The first items that wait for a processor.',
    role: 'operator',
    query: z.object({ limit: pageSize }),
    answer: items,
    handle: async (exchange) => ({
      items: await ask(exchange, ['queues', `--limit=${exchange.query.limit}`], exchange.params.processor),
    }),
  }),
  route({
    id: 'listDeadLetters',
    method: 'GET',
    path: '/flows/:name/dead-letters',
    summary: 'The first dead letters.',
    role: 'operator',
    query: z.object({ limit: pageSize }),
    answer: items,
    handle: async (exchange) => ({ items: await ask(exchange, ['dead', `--limit=${exchange.query.limit}`]) }),
  }),
  mending('replay', 'Queues dead letters again where they failed.'),
  mending('drop', 'Deletes dead letters.'),
  route({
    id: 'traceItem',
    method: 'GET',
    path: '/flows/:name/items/:item/trace',
    summary: 'What has happened to the items with this id or file name.',
    role: 'operator',
    answer: z.object({
      traces: z.array(
        z.object({
          id: z.string(),
          events: z.array(
            z.object({
              at: time,
              processor: z.string(),
              type: z.string(),
              relationship: z.string().optional(),
              detail: z.string().optional(),
            }),
          ),
        }),
      ),
    }),
    handle: async (exchange) => ({ traces: await ask(exchange, ['trace'], exchange.params.item) }),
  }),
  route({
    id: 'downloadItem',
    method: 'GET',
    path: '/flows/:name/items/:item/content',
    summary: 'The content of a queued item or a dead letter, up to 32 MB.',
    role: 'operator',
    answer: 'application/octet-stream',
    handle(exchange) {
      exchange.reply.header('content-disposition', 'attachment');
      return callProgramForBytes(exchange, ['flow', 'content'], [fileOf(exchange), exchange.params.item]);
    },
  }),
];
