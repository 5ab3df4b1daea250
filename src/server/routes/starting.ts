// The routes that start runs.
import { createHmac } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import * as z from 'zod';
import { asBadCall, BadCall, Conflict } from '../../common/failure.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import { jsonMembers } from '../../language/json-members.ts';
import { isSpliced, type Value } from '../../language/value.ts';
import { dryRunOf } from '../../runtime/dry-run.ts';
import type { Asked } from '../../runtime/serving/definitions.ts';
import type { Caller } from '../../store/access-store.ts';
import { paramKey } from '../../workflow/parameters.ts';
import { graphNode, graphOf, plain, time } from '../documents.ts';
import { bearerOf, isAtLeast, sameSecret } from '../gate.ts';
import { Denied, route } from '../route.ts';

const exactNumber = z
  .number()
  .refine((number) => String(number).replace(/e.*|^[-0.]+|\./g, '').length <= 15, 'Send a number this long as text');
const params = z
  .record(z.string(), z.union([z.string(), exactNumber, z.boolean()], 'Send text, a number, true or false'))
  .default({})
  .meta({
    description: 'Variables by name. Session parameters, and variables of the types sql and shell, need an editor.',
  });

/** It can be read in SQL and paths, so it is a single word. */
const label = z
  .string()
  .regex(/^[\p{L}\p{N}_]+(-[\p{L}\p{N}_]+)*$/u, 'Send a plain name')
  .optional();

const call = z.strictObject({
  params,
  task: z.string().optional().meta({ description: 'Runs only this task.' }),
  from: z.string().optional().meta({ description: 'Runs this task and those after it.' }),
  for: z.string().optional().meta({ description: 'The value of scheduledfor.' }),
  paramFile: z
    .string()
    .optional()
    .meta({ description: "A parameter file on the server, from the project's root. It needs an editor." }),
  paramFileText: z
    .string()
    .optional()
    .meta({ description: "The content of paramFile, if it is on the caller's machine." }),
  folder: label.meta({ description: "Picks a parameter file's headings, if the workflow declares no folder." }),
  service: label.meta({ description: "Picks a parameter file's [Service:name] headings." }),
  instance: label.meta({ description: 'A name for the run, which it reads as $PMWorkflowRunInstanceName.' }),
});

const started = z.object({ id: z.string() });

/** A variable's value travels as data. What can reach code or a path travels as --param does, and is an editor's to give. */
function askedBy(caller: Caller, plan: WorkflowPlan, given: Partial<z.output<typeof call>>): Asked {
  const spliced = new Set(
    plan.root.graph.variables.filter(({ type }) => isSpliced(type)).map(({ name }) => `$$${name.toLowerCase()}`),
  );
  const entries = Object.entries(given.params ?? {}).map(([name, value]): [string, string] => [name, String(value)]);
  const isData = ([name]: [string, string]): boolean => paramKey(name).startsWith('$$') && !spliced.has(paramKey(name));
  const code = entries.filter((entry) => !isData(entry));
  const guarded = code[0]?.[0] ?? (given.paramFile && 'paramFile');
  if (guarded && !isAtLeast(caller, 'editor')) throw new Denied(403, `Setting "${guarded}" needs the role editor.`);
  if (given.task !== undefined && given.from !== undefined) throw new BadCall('Give either "task" or "from".');
  if (given.paramFileText !== undefined && !given.paramFile)
    throw new BadCall('"paramFileText" needs a name in "paramFile".');
  const path = given.task ?? given.from;
  return {
    params: code,
    passed: entries.filter(isData).map(([name, text]) => [name.replace(/^\$\$/, ''), { type: 'untyped', text }]),
    paramFile: given.paramFile,
    paramFileText: given.paramFileText,
    folder: given.folder,
    service: given.service,
    instance: given.instance,
    scheduledFor: given.for,
    selection: path === undefined ? undefined : { mode: given.task === undefined ? 'from' : 'only', path },
  };
}

function keyOf({ headers }: FastifyRequest, ...scope: string[]): string | undefined {
  const key = headers['idempotency-key'];
  if (key && key.length > 255) throw new BadCall('The Idempotency-Key is longer than 255 characters.');
  return key ? JSON.stringify([...scope, key]) : undefined;
}

function isSignedWith(secret: string, request: FastifyRequest, bytes: Buffer): boolean {
  const token = bearerOf(request);
  const signature = request.headers['x-hub-signature-256'];
  if (token !== undefined) return sameSecret(token, secret);
  return (
    typeof signature === 'string' &&
    sameSecret(signature, `sha256=${createHmac('sha256', secret).update(bytes).digest('hex')}`)
  );
}

/** The fields of a JSON object that name plain variables, with their numbers as written. "body" takes all the text. */
function webhookValues(plan: WorkflowPlan, bytes: Buffer): [string, Value][] {
  const open = plan.root.graph.variables.filter(({ type, persistent }) => !persistent && !isSpliced(type));
  if (open.length === 0) return [];
  const text = bytes.toString();
  const members = text.trimStart().startsWith('{') ? jsonMembers(text.trim()) : [];
  const fields = new Map([
    ['body', text],
    ...members.map((member): [string, string | null] => [member.name.toLowerCase(), member.text]),
  ]);
  return open.flatMap(({ name, required }): [string, Value][] => {
    const field = fields.get(name.toLowerCase());
    return field === undefined || (field === null && required) ? [] : [[name, { type: 'untyped', text: field }]];
  });
}

export const startingRoutes = [
  route({
    id: 'startRun',
    method: 'POST',
    path: '/workflows/:name/runs',
    summary: 'Starts a workflow or a reusable task. It answers once the run is on disk.',
    role: 'operator',
    isIdempotent: true,
    body: call,
    answer: started,
    async handle({ service, params: { name }, body, caller, request }) {
      const asked = askedBy(caller, service.definitions.get(name).plan, body);
      return { id: await service.starter.start(name, asked, 'api', keyOf(request, caller.name, name)) };
    },
  }),
  route({
    id: 'planRun',
    method: 'POST',
    path: '/workflows/:name/dry-run',
    summary: 'The tasks that a run would have, and each value with where it came from.',
    role: 'operator',
    isUnaudited: true,
    body: call,
    answer: z.object({
      tasks: z.array(graphNode),
      values: z.array(
        z.object({ name: z.string(), task: z.string().optional(), value: plain.optional(), origin: z.string() }),
      ),
    }),
    async handle({ service: { definitions, workspace }, params: { name }, body, caller }) {
      const loaded = definitions.load(name, askedBy(caller, definitions.get(name).plan, body));
      const { skipped, values } = await dryRunOf(workspace, loaded);
      return { tasks: graphOf(loaded.plan.root).filter(({ path }) => !skipped.has(path)), values };
    },
  }),
  route({
    id: 'backfill',
    method: 'POST',
    path: '/workflows/:name/backfill',
    summary: "Queues a run for each of the schedule's slots in a range, each with its own scheduledfor.",
    role: 'operator',
    isIdempotent: true,
    body: z.strictObject({
      from: z.string().meta({ description: "A date or a time, in the workflow's zone." }),
      to: z.string().meta({ description: 'Likewise, and included.' }),
      params,
    }),
    answer: z.object({ runs: z.array(started.extend({ scheduledFor: time })) }),
    async handle({ service, params: { name }, body, caller, request }) {
      const asked = askedBy(caller, service.definitions.get(name).plan, { params: body.params });
      return { runs: await service.starter.backfill(name, body, asked, keyOf(request, caller.name, name)) };
    },
  }),
  route({
    id: 'callWebhook',
    method: 'POST',
    path: '/webhooks/:name',
    summary:
      "Starts a workflow that has a webhook. Send the webhook's secret as a bearer token, or sign the body in X-Hub-Signature-256.",
    role: 'public',
    isIdempotent: true,
    body: 'bytes',
    answer: started,
    async handle({ service: { definitions, workspace, starter }, params: { name }, request }) {
      const plan = definitions.served.get(name)?.plan;
      const secret = plan?.triggers?.webhook && workspace.secrets.resolve(plan.triggers.webhook.secret);
      const bytes = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
      if (!plan || !secret || !isSignedWith(secret, request, bytes)) {
        throw new Denied(401, 'There is no such webhook, its secret is not set, or the request does not carry it.');
      }
      await starter.refresh();
      if (starter.isPaused(name)) throw new Conflict(`"${name}" is paused.`);
      return {
        id: await starter.start(
          name,
          { passed: asBadCall(() => webhookValues(plan, bytes)) },
          'webhook',
          keyOf(request, 'webhook', name),
        ),
      };
    },
  }),
];
