import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, extname, join } from 'node:path';
import type { FastifyReply } from 'fastify';
import * as z from 'zod';
import { NotFound } from '../../common/failure.ts';
import { callProgram } from '../call-program.ts';
import { openApi } from '../openapi.ts';
import { route } from '../route.ts';

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};

/** Only a name that the folder lists is read, so no request can spell a path. */
function sendAppFile(reply: FastifyReply, folder: string, name: string): void {
  const path = join(dirname(createRequire(import.meta.url).resolve('#dist/packs.json')), 'web', folder);
  const type = MEDIA_TYPES[extname(name)];
  if (!type || !existsSync(path) || !readdirSync(path).includes(name)) throw new NotFound('There is no such file.');
  reply.type(type).send(readFileSync(join(path, name)));
}

const health = (atRoot: boolean) =>
  route({
    id: atRoot ? 'checkHealth' : 'checkApiHealth',
    method: 'GET',
    path: '/healthz',
    atRoot,
    summary: 'Whether the server takes runs. While it drains, the status is 503.',
    role: 'public',
    answer: z.object({ status: z.enum(['ok', 'draining']) }),
    handle({ service, reply }) {
      if (service.closing.aborted) reply.code(503);
      return { status: service.closing.aborted ? ('draining' as const) : ('ok' as const) };
    },
  });

export const systemRoutes = [
  health(true),
  health(false),
  route({
    id: 'getOpenApi',
    method: 'GET',
    path: '/openapi.json',
    summary: 'This description.',
    role: 'public',
    answer: 'application/json',
    handle: ({ routes }) => JSON.stringify(openApi(routes)),
  }),
  route({
    id: 'getSchema',
    method: 'GET',
    path: '/schema.json',
    summary: 'The JSON Schema of definition files.',
    role: 'viewer',
    answer: 'application/json',
    handle: (exchange) => callProgram(exchange, ['schema'], []),
  }),
  route({
    id: 'getMetrics',
    method: 'GET',
    path: '/metrics',
    summary: 'Metrics for Prometheus.',
    role: 'viewer',
    answer: 'text/plain; version=0.0.4; charset=utf-8',
    handle: ({ metrics }) => metrics.text(),
  }),
  route({
    id: 'getApp',
    method: 'GET',
    path: '/',
    atRoot: true,
    summary: 'The web app.',
    role: 'public',
    answer: 'text/html',
    handle: ({ reply }) => sendAppFile(reply, '.', 'index.html'),
  }),
  route({
    id: 'getAppFile',
    method: 'GET',
    path: '/assets/:name',
    atRoot: true,
    summary: "The web app's scripts and styles.",
    role: 'public',
    answer: '*/*',
    handle: ({ reply, params }) =>
      sendAppFile(reply.header('cache-control', 'max-age=31536000, immutable'), 'assets', params.name),
  }),
];
