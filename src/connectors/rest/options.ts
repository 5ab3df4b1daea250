// How an API's endpoints are declared as tables, on an https:// connection.
import * as z from 'zod';
import { duration, oneOrMore, text } from '../../definition/fields.ts';
import { jsonOptions } from '../formats/json/format.ts';

const number = (least: number) => z.coerce.number<string | number>().int().min(least);
const place = (what: string) => text.meta({ description: `Where a reply has ${what}, such as meta.next.` });
const ending = {
  has_more: place('a flag that is false on the last page').optional(),
  total: place('the number of rows in all').optional(),
};
const sizing = (parameter: string) => ({
  size: number(1).optional().meta({ description: 'How many rows to ask for at a time.' }),
  size_parameter: text.default(parameter).meta({ description: 'The parameter that takes size.' }),
  in: z.enum(['query', 'body']).default('query').meta({ description: 'Where the parameters go.' }),
});

const pagingKinds = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('none') }),
  z.strictObject({ type: z.literal('link'), next: place("the next page's URL").optional(), ...ending }),
  z.strictObject({
    type: z.literal('page'),
    parameter: text.default('page'),
    start: number(0).default(1),
    total_pages: place('the number of pages').optional(),
    ...sizing('per_page'),
    ...ending,
  }),
  z.strictObject({
    type: z.literal('offset'),
    parameter: text.default('offset'),
    start: number(0).default(0),
    ...sizing('limit'),
    ...ending,
  }),
  z
    .strictObject({
      type: z.literal('token'),
      parameter: text,
      next: place("the next page's token").optional(),
      header: text.optional().meta({ description: 'The header that holds the token.' }),
      last: text.optional().meta({ description: "The key of a page's last record whose value is the token." }),
      ...sizing('limit'),
      ...ending,
    })
    .refine(
      ({ next, header, last }) => [next, header, last].filter(Boolean).length === 1,
      'Say where the token is with one of "next", "header" and "last".',
    ),
]);

const paging = z
  .preprocess((written) => (typeof written === 'string' ? { type: written } : written), pagingKinds)
  .optional()
  .meta({
    description: 'How to ask for the next page: link, page, offset, token or none. By default links are followed.',
  });

const endpoint = z.strictObject({
  path: text.optional().meta({ description: "Under the connection's URL. By default the table's name." }),
  query: z.record(z.string(), oneOrMore(text)).optional(),
  method: z.enum(['GET', 'POST']).optional().meta({ description: 'Default POST with a body, and otherwise GET.' }),
  body: z.record(z.string(), z.unknown()).optional().meta({ description: 'Sent as JSON.' }),
  records: jsonOptions.shape.records,
  types: jsonOptions.shape.types,
  date_format: jsonOptions.shape.date_format,
  key: oneOrMore(text).optional().meta({ description: 'The columns that identify a row.' }),
  paging,
  cursor: z
    .strictObject({
      column: text,
      parameter: text.meta({ description: 'Takes the lowest value that is wanted. It must include that value.' }),
      in: z.enum(['query', 'body']).default('query'),
      format: z.enum(['iso', 'date', 'unix', 'unix_ms']).default('iso').meta({ description: 'How a time is written.' }),
      start: text.optional().meta({ description: 'What to send when nothing has been loaded yet.' }),
    })
    .optional(),
});

export const restFields = {
  oauth: z
    .strictObject({
      token_url: text,
      client_id: text,
      client_secret: text,
      scope: oneOrMore(text).optional(),
      parameters: z
        .record(z.string(), text)
        .optional()
        .meta({ description: 'More for the token request, such as audience.' }),
      credentials_in: z.enum(['header', 'body']).default('header'),
    })
    .optional()
    .meta({
      description: 'OAuth 2 client credentials for reading tables: {token_url, client_id, client_secret, scope}.',
    }),
  tables: z
    .record(z.string(), endpoint.nullable())
    .optional()
    .meta({ description: 'Endpoints that give JSON, by table name. Without any, the URL itself is one table.' }),
  records: jsonOptions.shape.records,
  paging,
  retries: number(0).optional().meta({
    description:
      "How often a table's page is asked for again after a passing fault. Default 5, and 8 after a 429, which outlasts a minute.",
  }),
  max_wait: duration.optional().meta({ description: 'How long Retry-After may hold up one page. Default 1h.' }),
};

export type RestOptions = z.output<z.ZodObject<typeof restFields>>;
export type Endpoint = z.output<typeof endpoint>;
export type Paging = z.output<typeof pagingKinds>;
