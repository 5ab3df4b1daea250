import { validateHeaderName, validateHeaderValue } from 'node:http';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { text } from '../../definition/fields.ts';
import { expression, expressionOf, regex } from '../expressions.ts';
import { contextMapRole, openRequests } from '../http/open-requests.ts';
import { defineProcessor } from '../processor.ts';

const FRAMING = /^(content-length|transfer-encoding|connection)$/i;
/** A client that stops reading must not hold up the answers to the others for long. */
const STALLED_MS = 30_000;

function statusOf(written: string): number {
  if (/^\s*[2-5]\d\d\s*$/.test(written)) return Number(written);
  throw new Failure(`"${written}" is not an HTTP status.`, 'Write a number from 200 to 599.');
}

function header([name, value]: [string, string]): [string, string] {
  const latin1 = Buffer.from(value).toString('latin1');
  try {
    validateHeaderName(name);
    validateHeaderValue(name, latin1);
  } catch {
    throw new Failure(`The header "${name}" holds a character that a header cannot.`, 'Send it in the body.');
  }
  return [name, latin1];
}

export const handleHttpResponse = defineProcessor({
  kind: 'handle_http_response',
  nifi: ['HandleHttpResponse'],
  summary: 'Answers the request that an item came from, with its content.',
  example: { http_status_code: 200, properties: { 'Content-Type': 'application/json' } },
  options: z.strictObject({
    http_status_code: expressionOf(statusOf).meta({ description: 'The status.' }),
    http_context_map: text
      .optional()
      .meta({ description: 'The service that handle_http_request names, if it names one.' }),
    attributes_for_http_response: regex.optional().meta({ description: 'The attributes that are sent as headers.' }),
    properties: z.record(z.string(), expression).default({}).meta({ description: 'Response headers.' }),
  }),
  services: { http_context_map: contextMapRole },
  relationships: ['success', 'failure'],
  effects: true,
  batchSize: 100,
  isUrgent: true,
  create: (options) => ({
    async each(item, step) {
      const response = openRequests.get(item.get('http.context.identifier') ?? '');
      if (!response || response.headersSent)
        throw new Failure('Its request is not open: it was answered, waited too long, or its client has gone.');
      const pattern = options.attributes_for_http_response;
      const headers = [
        ...(pattern ? [...item.attributes()].filter(([name]) => pattern.matches(name)) : []),
        ...Object.entries(options.properties).map(([name, value]): [string, string] => [name, value.evaluate(item)]),
      ]
        .filter(([name, value]) => value !== '' && !FRAMING.test(name))
        .map(header);
      response.statusCode = options.http_status_code(item);
      // With no type, a browser would guess, and might take a user's text for a page.
      response.setHeader('X-Content-Type-Options', 'nosniff');
      for (const [name, value] of headers) response.setHeader(name, value);
      if (response.statusCode !== 204) response.setHeader('Content-Length', item.size);
      response.setTimeout(STALLED_MS).writeHead(response.statusCode);
      await pipeline(item.content.stream(), response).catch(() => {
        throw new Failure('Its client went away before the whole answer was sent.');
      });
      step.record('SEND', item, item.get('http.remote.addr') ?? '');
      step.send(item, 'success');
    },
  }),
});
