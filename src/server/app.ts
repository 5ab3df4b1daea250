// Puts the declared routes on Fastify, behind the gate.
import fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import type * as z from 'zod';
import { BadCall, Conflict, Failure, kindOf, messageOf, NotFound, Overloaded } from '../common/failure.ts';
import { type Caller, ROLES } from '../store/access-store.ts';
import { isAtLeast } from './gate.ts';
import { Denied, type Route, type Server, urlOf } from './route.ts';

const MOST_BODY_BYTES = 8 * 1024 * 1024;
const MOST_PUBLIC_BODY_BYTES = 1024 * 1024;
const NOBODY: Caller = { name: '', role: 'viewer' };

const HEADERS = {
  'content-security-policy':
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

function statusOf(error: unknown): number {
  if (error instanceof Denied) return error.status;
  if (error instanceof NotFound) return 404;
  if (error instanceof Conflict) return 409;
  if (error instanceof BadCall) return 400;
  if (error instanceof Overloaded) return 503;
  if (error instanceof Failure) return 422;
  return (error as { statusCode?: number }).statusCode ?? 500;
}

function checked<Value>(schema: z.ZodType<Value>, given: unknown, part: string): Value {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${[part, ...path].join('.')}: ${message}.`);
  throw new BadCall(faults.join(' '), '/api/v1/openapi.json describes each route.');
}

function jsonOf(bytes: unknown): unknown {
  try {
    return Buffer.isBuffer(bytes) && bytes.length > 0 ? JSON.parse(bytes.toString()) : {};
  } catch (error) {
    throw new BadCall(`The body is not JSON: ${messageOf(error)}.`);
  }
}

async function admit({ role }: Route, { gate }: Server, request: FastifyRequest): Promise<void> {
  if (role === 'public') return;
  request.caller = (await gate.identify(request)) ?? null;
  if (!request.caller)
    throw new Denied(401, 'Sign in, or send a token.', 'Add the header "Authorization: Bearer <token>".');
  if (!isAtLeast(request.caller, role))
    throw new Denied(403, `That needs the role ${role}, and you have ${request.caller.role}.`);
}

async function answer(declared: Route, server: Server, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
  const { query, body } = declared;
  const result = await declared.handle({
    ...server,
    params: request.params as Record<string, string>,
    query: query && checked(query, request.query, 'query'),
    body: body && body !== 'bytes' ? checked(body, jsonOf(request.body), 'body') : undefined,
    caller: request.caller ?? NOBODY,
    request,
    reply,
  });
  if (typeof declared.answer === 'string')
    return result === undefined ? reply : reply.type(declared.answer).send(result);
  return declared.answer ? result : reply.code(204).send();
}

async function record(
  declared: Route,
  { gate, metrics }: Server,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<void> {
  metrics.countRequest(declared.id, reply.statusCode, reply.elapsedTime);
  const isChange = declared.method !== 'GET' && !declared.isUnaudited;
  if (!request.caller || !(isChange || reply.statusCode === 403)) return;
  const { path } = request.query as { path?: unknown };
  const target = [...Object.values(request.params as object), path ?? ''].join(' ').trim().slice(0, 300);
  const entry = {
    who: request.caller.name,
    action: declared.id,
    target,
    status: reply.statusCode,
    address: request.ip,
  };
  if (declared.method === 'PUT' || declared.method === 'DELETE') for (const recheck of gate.onRevoked) recheck();
  await gate.access.audit({ at: Date.now(), ...entry });
}

export function createApp(server: Server): FastifyInstance {
  const { service, gate } = server;
  const app = fastify({ forceCloseConnections: true, requestTimeout: 60_000, routerOptions: { maxParamLength: 500 } });
  app.decorateRequest('caller', null);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, bytes, done) => done(null, bytes));
  app.addHook('onRequest', (request, reply, done) => {
    reply.headers(HEADERS);
    gate.checkSource(request);
    done();
  });
  app.setNotFoundHandler((_request, reply) =>
    reply.code(404).send({ error: 'There is no such route. /api/v1/openapi.json lists them.' }),
  );
  app.setErrorHandler((error, request, reply) => {
    const status = statusOf(error);
    const { secrets } = service.workspace;
    if (status === 500) service.log(`${request.method} ${request.routeOptions.url}: ${(error as Error).stack}`);
    if (status === 401) reply.header('www-authenticate', 'Bearer');
    if (status === 429 || status === 503) reply.header('retry-after', '10');
    reply
      .code(status)
      .type('application/json')
      .send({
        error: status === 500 ? 'The server failed. Its log says why.' : secrets.mask(messageOf(error)),
        kind: kindOf(error),
      });
  });

  for (const declared of server.routes) {
    if (declared.role !== 'public' && !ROLES.includes(declared.role))
      throw new Error(`The route ${declared.id} declares no permission.`);
    app.route({
      method: declared.method,
      url: urlOf(declared),
      bodyLimit: declared.role === 'public' ? MOST_PUBLIC_BODY_BYTES : MOST_BODY_BYTES,
      onRequest: (request) => admit(declared, server, request),
      handler: (request, reply) => answer(declared, server, request, reply),
      onResponse: (request, reply) =>
        record(declared, server, request, reply).catch((error: unknown) => service.log(messageOf(error))),
    });
  }
  return app;
}
