import { Readable } from 'node:stream';
import * as z from 'zod';
import { logLines } from '../../runtime/history.ts';
import type { LogFilter } from '../../store/store.ts';
import { isoTime, time } from '../documents.ts';
import { route } from '../route.ts';
import { runOf } from './runs.ts';

const logOf = z.object({
  task: z.string().optional().meta({ description: 'Only this task, with its hooks and the tasks within it.' }),
});

export const logRoutes = [
  route({
    id: 'readLog',
    method: 'GET',
    path: '/runs/:id/log',
    summary: 'A page of the log: after an entry, before one, or with neither the last. An entry may hold many lines.',
    role: 'viewer',
    query: logOf.extend({ after: z.coerce.number().int().optional(), before: z.coerce.number().int().optional() }),
    answer: z.object({
      entries: z.array(
        z.object({ number: z.number(), task: z.string(), attempt: z.number(), at: time.nullable(), text: z.string() }),
      ),
      hasEarlier: z.boolean(),
      hasLater: z.boolean(),
    }),
    async handle({ service, params, query }) {
      const before = query.before ?? (query.after === undefined ? Number.MAX_SAFE_INTEGER : undefined);
      const { id } = await runOf(service, params.id);
      const entries = await service.store.readLogs(id, { ...query, before });
      const hasAny = async (beyond: LogFilter): Promise<boolean> =>
        entries.length > 0 && (await service.store.readLogs(id, { task: query.task, ...beyond })).length > 0;
      return {
        entries: entries.map((entry) => ({ ...entry, at: isoTime(entry.at) })),
        hasEarlier: await hasAny({ before: entries[0]?.number }),
        hasLater: await hasAny({ after: entries.at(-1)?.number }),
      };
    },
  }),
  route({
    id: 'downloadLog',
    method: 'GET',
    path: '/runs/:id/log.txt',
    summary: 'The whole log as text. With follow, until the run ends.',
    role: 'viewer',
    query: logOf.extend({ follow: z.stringbool().optional() }),
    answer: 'text/plain; charset=utf-8',
    async handle({ service, params, query, gate, request, reply }) {
      const { id } = await runOf(service, params.id);
      const isLive = async (): Promise<boolean> =>
        !reply.raw.destroyed && (await gate.identify(request)) !== undefined && (await runOf(service, id)).live;
      return Readable.from(logLines(service.store, id, query.task, query.follow ? isLive : undefined), {
        highWaterMark: 1,
      });
    },
  }),
];
