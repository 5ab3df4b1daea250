import * as z from 'zod';
import { version } from '../../package.json';
import { type Route, urlOf } from './route.ts';

const JSON_TYPE = 'application/json';
const ERROR = { type: 'object', properties: { error: { type: 'string' } }, required: ['error'] };

function operationOf(declared: Route, components: Record<string, unknown>): object {
  const { id, summary, role, query, body, answer, isIdempotent } = declared;
  const schemaOf = (schema: z.ZodType): z.core.JSONSchema.JSONSchema => {
    const text = JSON.stringify(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }));
    const { $schema, $defs, ...rest } = JSON.parse(text.replaceAll('#/$defs/', '#/components/schemas/'));
    Object.assign(components, $defs);
    return rest;
  };
  const { properties = {}, required = [] } = query ? schemaOf(query) : {};
  const parameters = [
    ...Array.from(declared.path.matchAll(/:(\w+)/g), ([, name]) => ({
      name,
      in: 'path',
      required: true,
      schema: { type: 'string' },
    })),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: 'query',
      required: required.includes(name),
      schema,
    })),
    ...(isIdempotent ? [{ name: 'Idempotency-Key', in: 'header', schema: { type: 'string' } }] : []),
  ];
  const content =
    typeof answer === 'string' ? { [answer]: {} } : answer && { [JSON_TYPE]: { schema: schemaOf(answer) } };
  return {
    operationId: id,
    summary,
    'x-role': role,
    security: role === 'public' ? [] : [{ token: [] }],
    parameters,
    requestBody: body && { content: body === 'bytes' ? { '*/*': {} } : { [JSON_TYPE]: { schema: schemaOf(body) } } },
    responses: {
      [answer ? 200 : 204]: { description: 'Done.', content },
      default: { description: 'What is wrong, and how to mend it.', content: { [JSON_TYPE]: { schema: ERROR } } },
    },
  };
}

export function openApi(routes: Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  const schemas = {};
  for (const declared of routes) {
    const path = urlOf(declared).replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [declared.method.toLowerCase()]: operationOf(declared, schemas) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Millrace', version },
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  };
}
