// The work of invoke_http.
import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { Failure } from '../../common/failure.ts';
import { type HttpReply, type HttpRequest, sendRequest } from '../../connectors/http/client.ts';
import { renderUrl } from '../../language/render.ts';
import type { Changes } from '../attributes.ts';
import { firstText } from '../first-text.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import type { InvokeOptions } from '../processors/invoke-http.ts';
import { tokenRole } from '../services/oauth2-access-token-provider.ts';
import { headersOf } from './headers.ts';
import { transportOf } from './transport.ts';

/** A server may not rename the item, or frame the next request that the item leads to. */
const NOT_FROM_HEADERS =
  /^(filename|path|absolute\.path|uuid|priority|sql\..*|fragment\..*|http\.context\.identifier)$/;
const NOT_TO_HEADERS =
  /^(invokehttp\..*|uuid|filename|path|host|content-length|content-encoding|transfer-encoding|connection)$/i;

function requestFor(options: InvokeOptions, item: Item | undefined): HttpRequest {
  const method = options.http_method.evaluate(item).trim().toUpperCase();
  if (!/^[A-Z-]+$/.test(method)) throw new Failure(`"${method}" is not an HTTP method.`, 'Correct "http_method".');
  // What the author has escaped is not escaped again.
  const parts = options.http_url
    .parts(item)
    .map((part) =>
      typeof part !== 'string' && /:urlEncode\(\)\s*}$/.test(part.source) ? (part.value.text ?? '') : part,
    );
  const headers = new Map<string, string>();
  const content = /^(POST|PUT|PATCH)$/.test(method) && options.request_body_enabled ? item?.content : undefined;
  const pattern = options.request_header_attributes_pattern;
  for (const [name, value] of (pattern && item?.attributes()) || [])
    if (pattern?.matches(name) && !NOT_TO_HEADERS.test(name)) headers.set(name, value);
  if (content)
    headers.set('content-type', options.request_content_type.evaluate(item).trim() || 'application/octet-stream');
  if (options.request_username !== undefined) {
    const login = `${options.request_username}:${options.request_password ?? ''}`;
    headers.set('authorization', `Basic ${Buffer.from(login).toString('base64')}`);
  }
  for (const [name, value] of Object.entries(options.properties)) headers.set(name, value.evaluate(item));
  return {
    method,
    url: renderUrl({ $syntax: 'url', parts }).trim(),
    headers: Object.fromEntries(headers),
    body: content && { size: content.size, open: () => content.stream() },
    followRedirects: options.response_redirects_enabled,
    mostBytes: options.maximum_response_size,
    timeout: options.socket_read_timeout,
    connectTimeout: options.connection_timeout,
  };
}

export async function httpInvoker(options: InvokeOptions, context: ProcessorContext): Promise<Worker> {
  const connection = options.connection === undefined ? undefined : context.connection(options.connection);
  const transport = await transportOf(options, context);
  const provider = options.request_oauth2_access_token_provider;
  const tokens = provider === undefined ? undefined : await context.service(tokenRole, provider);

  /** A token may have been revoked before its time, so a 401 is worth one more try. */
  async function send(request: HttpRequest, mayRenew = true): Promise<HttpReply> {
    const token = await tokens?.current();
    const headers = { ...request.headers, ...(token && { authorization: `Bearer ${token}` }) };
    const reply = await sendRequest({ ...request, ...transport, headers }, connection, context);
    if (!token || reply.status !== 401 || !mayRenew) return reply;
    for await (const _ of reply.body) break;
    tokens?.refused(token);
    return send(request, false);
  }

  async function route(reply: HttpReply, facts: Changes, item: Item | undefined, step: Step): Promise<void> {
    const isGood = reply.status >= 200 && reply.status < 300;
    const attribute = item && options.response_body_attribute_name?.evaluate(item);
    const makesItem = (isGood && !attribute) || options.response_generation_required;
    const content = makesItem ? await step.write(reply.body) : undefined;
    const name = attribute || (isGood ? undefined : 'invokehttp.response.body');
    const body = name && {
      [name]: await firstText(content?.stream() ?? reply.body, options.response_body_attribute_size),
    };
    const headers = Object.fromEntries([...headersOf(reply.rawHeaders)].filter(([key]) => !NOT_FROM_HEADERS.test(key)));
    if (content) {
      const response = step.create(
        item,
        { ...headers, ...facts, 'mime.type': reply.headers['content-type'] ?? null },
        content,
      );
      step.record(item ? 'FETCH' : 'RECEIVE', response, reply.url);
      step.send(response, 'Response');
    }
    if (isGood && !item) return;
    const changes = { ...(options.response_header_request_attributes_enabled ? headers : {}), ...facts, ...body };
    const original = item?.with(changes) ?? step.create(undefined, changes);
    const message = `${reply.url} answered ${reply.status} ${reply.statusText}.`;
    if (isGood) step.send(original, 'Original');
    else step.fail(original, message, reply.status >= 500 ? 'Retry' : 'No Retry');
  }

  async function invoke(item: Item | undefined, step: Step): Promise<void> {
    const started = Date.now();
    try {
      const request = requestFor(options, item);
      const memory = !item && options.skip_unchanged ? step.state : undefined;
      const known = memory?.get<{ url: string; conditions: Record<string, string> }>('fetched');
      const conditions = known?.url === request.url ? known.conditions : {};
      const reply = await send({ ...request, headers: { ...conditions, ...request.headers } });
      if (memory && reply.status === 304) return void (await buffer(reply.body));
      if (reply.status === 200) {
        const { etag, 'last-modified': modified } = reply.headers;
        memory?.set('fetched', {
          url: request.url,
          conditions: { 'if-none-match': etag, 'if-modified-since': modified },
        });
      }
      if (item && request.body) step.record('SEND', item, reply.url);
      const facts = {
        'invokehttp.status.code': String(reply.status),
        'invokehttp.status.message': reply.statusText,
        'invokehttp.request.url': request.url.replace(/^(https?:\/\/)[^/?#]*@/i, '$1'),
        'invokehttp.response.url': reply.url,
        'invokehttp.request.duration': String(Date.now() - started),
        'invokehttp.tx.id': randomUUID(),
      };
      await route(reply, facts, item, step);
    } catch (error) {
      if (!(error instanceof Failure) || !item) throw error;
      const facts = {
        'invokehttp.java.exception.class': 'java.io.IOException',
        'invokehttp.java.exception.message': error.message,
      };
      step.fail(item.with(facts), error.message, 'Failure');
    }
  }

  return { each: invoke, poll: (step) => invoke(undefined, step) };
}
