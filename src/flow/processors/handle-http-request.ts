import { randomUUID } from 'node:crypto';
import { flag, text } from '../../definition/fields.ts';
import { regex } from '../expressions.ts';
import { whole } from '../fields.ts';
import { headersOf } from '../http/headers.ts';
import type { Exchange } from '../http/listener.ts';
import { checkListener, listenerOptions } from '../http/listener-options.ts';
import { contextMapRole, openRequests, USUAL_LIMITS } from '../http/open-requests.ts';
import { defineProcessor } from '../processor.ts';
import { tlsServices } from '../services/ssl-context.ts';
import { keep } from '../spool.ts';

const allow = (usually: boolean) => flag.default(usually).meta({ description: 'If not, the answer is 405.' });

function factsOf({ request, path, query }: Exchange): Record<string, string | undefined> {
  const { socket } = request;
  const parameters = new Map<string, string>();
  for (const [name, value] of new URLSearchParams(query)) parameters.set(`http.query.param.${name}`, value);
  return {
    ...Object.fromEntries(parameters),
    ...Object.fromEntries(
      Array.from(headersOf(request.rawHeaders), ([name, value]) => [`http.headers.${name}`, value]),
    ),
    'http.method': request.method,
    'http.request.uri': path,
    'http.request.url': `${'encrypted' in socket ? 'https' : 'http'}://${request.headers.host}${path}`,
    'http.query.string': query || undefined,
    'http.protocol': `HTTP/${request.httpVersion}`,
    'http.remote.host': socket.remoteAddress,
    'http.remote.addr': socket.remoteAddress,
    'http.server.port': String(socket.localPort),
  };
}

export const handleHttpRequest = defineProcessor({
  kind: 'handle_http_request',
  nifi: ['HandleHttpRequest'],
  summary: 'Makes an item of each request, and leaves it open for handle_http_response to answer.',
  example: { listening_port: 8081, allowed_paths: '/orders/.*' },
  options: listenerOptions.extend({
    http_context_map: text
      .optional()
      .meta({ description: 'A service that sets how long requests may wait. Default 1m.' }),
    allowed_paths: regex.optional().meta({ description: 'Any other path is answered with 404.' }),
    allow_get: allow(true),
    allow_post: allow(true),
    allow_put: allow(true),
    allow_delete: allow(true),
    allow_head: allow(false),
    allow_options: allow(false),
    additional_http_methods: text.default('').meta({ description: 'Others to allow, with commas between them.' }),
    container_queue_size: whole
      .default(50)
      .meta({ description: 'How many bodies may be arriving at once. More get 503.' }),
  }),
  services: { ...tlsServices, http_context_map: contextMapRole },
  check: (options, checker) => checkListener(options, checker),
  input: 'listener',
  relationships: ['success'],
  async create(options, context) {
    const { answer, httpListener, Refusal } = await import('../http/listener.ts');
    const limits = options.http_context_map
      ? await context.service(contextMapRole, options.http_context_map)
      : USUAL_LIMITS;
    const methods = new Set([
      ...Object.entries(options).flatMap(([name, isOn]) =>
        isOn === true ? name.replace('allow_', '').toUpperCase() : [],
      ),
      ...options.additional_http_methods.toUpperCase().split(/\s*,\s*/),
    ]);
    const waiting = new Set<Exchange['response']>();
    let arriving = 0;

    function leaveOpen({ response }: Exchange): string {
      const id = randomUUID();
      const expiry = setTimeout(
        () => answer(response, 503, 'The flow gave no answer in time.\n'),
        limits.request_expiration,
      );
      openRequests.set(id, response);
      waiting.add(response);
      response.once('close', () => {
        clearTimeout(expiry);
        openRequests.delete(id);
        waiting.delete(response);
      });
      return id;
    }

    const listener = await httpListener(options, context, async (exchange) => {
      if (!methods.has(exchange.request.method ?? '')) throw new Refusal(405);
      if (options.allowed_paths?.matches(exchange.path) === false) throw new Refusal(404);
      if (arriving >= options.container_queue_size || waiting.size >= limits.maximum_outstanding_requests)
        throw new Refusal(503);
      const facts = { ...factsOf(exchange), 'http.context.identifier': leaveOpen(exchange) };
      arriving++;
      const received = await exchange.parts().finally(() => arriving--);
      await context.receive(async (step) => {
        for (const { content, mimeType, attributes } of received) {
          const item = step.create(
            undefined,
            { ...facts, ...attributes, 'mime.type': mimeType },
            await keep(content, step),
          );
          step.record('RECEIVE', item, `${exchange.request.method} ${exchange.path}`);
          step.send(item, 'success');
        }
      });
    });
    return {
      ...listener,
      close() {
        for (const response of waiting) answer(response, 503, 'The flow is stopping.\n');
        return listener.close?.();
      },
    };
  },
});
