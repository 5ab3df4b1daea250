import * as z from 'zod';
import { time } from '../documents.ts';
import { route } from '../route.ts';

const iso = (at: number): string => new Date(at).toISOString();

const work = z.object({
  run: z.string(),
  workflow: z.string(),
  task: z.string(),
  isPart: z.boolean().meta({ description: 'A table or a range of keys, for a task that may be on another worker.' }),
  startedAt: time,
  rows: z.number().nullable(),
});

const worker = z.object({
  id: z.string().meta({ description: 'New at each start.' }),
  name: z.string(),
  pid: z.number(),
  version: z.string(),
  state: z.enum(['ready', 'draining', 'silent']).meta({ description: 'A silent one is listed for an hour.' }),
  labels: z.array(z.string()),
  slots: z.number(),
  startedAt: time,
  lastSeen: time,
  running: z.array(work),
  flows: z.array(z.string()),
});

export const workerRoutes = [
  route({
    id: 'listWorkers',
    method: 'GET',
    path: '/workers',
    summary: "The cluster's workers, and what each is running.",
    role: 'viewer',
    answer: z.object({ isCluster: z.boolean(), workers: z.array(worker) }),
    async handle({ service: { cluster } }) {
      const workers = ((await cluster?.workers()) ?? []).map(
        ({ id, name, pid, version, labels, slots, isAlive, isDraining, ...rest }): z.infer<typeof worker> => ({
          ...{ id, name, pid, version, labels, slots },
          state: isAlive ? (isDraining ? 'draining' : 'ready') : 'silent',
          startedAt: iso(rest.startedAt),
          lastSeen: iso(rest.lastSeen),
          running: (isAlive ? rest.running : []).map(({ run, workflow, path, isPart, startedAt, progress }) => ({
            ...{ run, workflow, task: path, isPart },
            startedAt: iso(startedAt),
            rows: progress?.rows ?? null,
          })),
          flows: isAlive ? rest.flows : [],
        }),
      );
      return { isCluster: cluster !== undefined, workers };
    },
  }),
];
