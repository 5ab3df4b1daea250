// The API's declarations as Markdown.
import * as z from 'zod';
import { type Route, urlOf } from '../../src/server/route.ts';
import { routes } from '../../src/server/routes/list.ts';
import { prose, table } from './markdown.ts';

function fieldsOf(place: string, schema: Route['body']): string[] {
  if (typeof schema !== 'object') return [];
  const { properties = {} } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  const names = Object.keys(properties).map((name) => `\`${name}\``);
  return names.length > 0 ? [`${place}: ${names.join(', ')}.`] : [];
}

export const routesTable = (): string =>
  table(
    ['Route', 'Role', 'Does', 'Takes'],
    routes.map((route) => [
      `\`${route.method} ${urlOf(route).replace(/:(\w+)/g, '{$1}')}\``,
      route.role,
      prose(route.summary),
      [...fieldsOf('Query', route.query), ...fieldsOf('Body', route.body)].join(' '),
    ]),
  );
