import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { regex } from '../expressions.ts';
import { whole } from '../fields.ts';
import { headersOf } from '../http/headers.ts';
import { checkListener, listenerOptions } from '../http/listener-options.ts';
import { defineProcessor } from '../processor.ts';
import { tlsServices } from '../services/ssl-context.ts';
import { keep } from '../spool.ts';

export const listenHttp = defineProcessor({
  kind: 'listen_http',
  nifi: ['ListenHTTP'],
  summary: 'Makes an item of each POST, or of each part of a form. It answers once the item is on disk.',
  example: { listening_port: 8081, base_path: 'orders' },
  options: listenerOptions.extend({
    base_path: text.default('contentListener').meta({ description: 'The path to post to. Below it is /healthcheck.' }),
    return_code: whole
      .pipe(z.number().min(200).max(599))
      .prefault(200)
      .meta({ description: 'The status of the answer.' }),
    http_headers_for_attributes: regex.optional().meta({ description: 'The headers that become attributes.' }),
  }),
  services: tlsServices,
  check: (options, checker) => checkListener(options, checker),
  input: 'listener',
  relationships: ['success'],
  async create(options, context) {
    const { answer, httpListener, Refusal } = await import('../http/listener.ts');
    const trimmed = (path: string) => path.split('/').filter(Boolean).join('/');
    const [base, health] = [trimmed(options.base_path), trimmed(`${options.base_path}/healthcheck`)];
    const wanted = options.http_headers_for_attributes;
    return httpListener(options, context, async ({ request, response, path, parts }) => {
      if (trimmed(path) === health && request.method === 'GET') return answer(response, 200, 'OK');
      if (trimmed(path) !== base) throw new Refusal(404);
      if (request.method !== 'POST') throw new Refusal(405);
      const headers = [...headersOf(request.rawHeaders)];
      const named = headers.find(([name]) => name.toLowerCase() === 'filename')?.[1];
      const client = request.socket.remoteAddress ?? '';
      const facts = {
        ...Object.fromEntries(headers.filter(([name]) => wanted?.matches(name) || wanted?.matches(name.toLowerCase()))),
        'restlistener.remote.source.host': client,
        'restlistener.request.uri': path,
      };
      const received = await parts();
      await context.receive(async (step) => {
        for (const { content, mimeType, attributes, filename = named } of received) {
          const changes = { ...facts, ...attributes, 'mime.type': mimeType, filename: filename || undefined };
          const item = step.create(undefined, changes, await keep(content, step));
          step.record('RECEIVE', item, client);
          step.send(item, 'success');
        }
      });
      answer(response, options.return_code);
    });
  },
});
