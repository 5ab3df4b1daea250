import * as z from 'zod';
import { flag, oneOrMore, template, text } from '../definition/fields.ts';
import { variableName } from '../definition/language-fields.ts';
import { structure } from './structure.ts';
import { defineTask } from './task.ts';

const matching = (pattern: RegExp, fix: string): typeof text => text.refine((written) => pattern.test(written), fix);
const pairs = z.record(z.string(), oneOrMore(text)).optional();

const size = matching(/^\d+(\.\d+)? ?([KMG]?B)?$/i, 'Write a size such as 500KB, 20MB or 1GB.').transform((written) => {
  const power = ['K', 'M', 'G'].findIndex((unit) => written.toUpperCase().includes(unit)) + 1;
  return Math.round(Number.parseFloat(written) * 1024 ** power);
});

const longForm = z.lazy(() =>
  z
    .strictObject({
      connection: text.optional().meta({ description: 'An https:// or http:// connection.' }),
      method: matching(
        /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/i,
        'Write GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS.',
      )
        .optional()
        .meta({ description: 'Default GET, or POST when there is something to send.' }),
      url: template('url').optional().meta({ description: "A whole URL, or a path under the connection's." }),
      query: pairs.meta({ description: "Added to the URL's query. A list repeats the name." }),
      headers: z.record(z.string(), text).optional().meta({ description: "Added to the connection's." }),
      body: template('text').optional().meta({ description: 'Text to send. Values are escaped for its Content-Type.' }),
      json: structure.optional().meta({ description: 'Sent as JSON. A placeholder that stands alone keeps its type.' }),
      form: pairs.meta({ description: "Sent as a web form's fields." }),
      body_file: text.optional().meta({ description: 'A file to send.' }),
      expect: oneOrMore(matching(/^[1-5](\d\d|xx)$/i, 'Write a status such as 404, or a class such as 2xx.'))
        .optional()
        .meta({ description: 'The statuses that mean success. Default 2xx.' }),
      follow_redirects: flag.optional().meta({ description: 'Default true, unless "expect" names a redirect.' }),
      outputs: z
        .record(variableName, text)
        .optional()
        .meta({ description: 'Outputs, each from a JSON path such as items[0].id, or from header:Name.' }),
      save_to: text.optional().meta({ description: 'A file for the reply. It appears whole or not at all.' }),
      max_size: size.optional().meta({ description: 'The largest reply. Default 16MB, and no limit with "save_to".' }),
    })
    .refine(({ url, connection }) => url ?? connection, 'Give "url", "connection" or both.')
    .refine(
      ({ body, json, form, body_file }) =>
        [body, json, form, body_file].filter((each) => each !== undefined).length < 2,
      'Give only one of "body", "json", "form" and "body_file".',
    ),
);

export type HttpOptions = z.output<typeof longForm>;

export const httpTask = defineTask({
  kind: 'http',
  summary: 'Makes an HTTP request. Its outputs are status_code, body, and the fields that "outputs" picks.',
  options: z.union([template('url').transform((url): HttpOptions => ({ url })), longForm]),
  example: { url: 'https://api.example.com/jobs', json: { run: '{pipeline:runid}' }, outputs: { job: 'id' } },
  givesOutputs: true,
  check({ connection, url }, checker) {
    if (connection !== undefined) checker.connection(['connection'], connection, 'http');
    else if (!/^(https?:\/\/|[{$])/i.test(url?.parts.join('') ?? '')) {
      checker.error(['url'], 'The URL does not start with https:// or http://.', 'Give all of it, or a "connection".');
    }
  },
  run: async (options, context) => (await import('./http-run.ts')).runHttp(options, context),
});
