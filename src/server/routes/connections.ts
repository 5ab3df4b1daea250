import * as z from 'zod';
import { Failure, NotFound } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import type { DeclaredConnection } from '../../definition/connections.ts';
import { Problems } from '../../definition/problems.ts';
import { connectionsOf } from '../../definition/project.ts';
import { withoutPassword } from '../../runtime/bind.ts';
import type { Service } from '../../runtime/serving/service.ts';
import { callProgram } from '../call-program.ts';
import { type Exchange, route } from '../route.ts';

function declared({ workspace }: Service): Map<string, DeclaredConnection> {
  const problems = new Problems();
  return connectionsOf(workspace.project(problems), undefined, problems);
}

/** Below an editor, nobody can name a URL or a path of their own. */
async function ask(exchange: Pick<Exchange, 'service' | 'reply'>, command: string, name: string, ...more: string[]) {
  const connections = declared(exchange.service);
  if (!connections.has(name))
    throw new NotFound(`There is no connection "${name}".`, suggest(name, connections.keys()));
  return JSON.parse(await callProgram(exchange, [command, '--json'], [name, ...more]));
}

export const connectionRoutes = [
  route({
    id: 'listConnections',
    method: 'GET',
    path: '/connections',
    summary: "The project's connections, without their passwords and options.",
    role: 'viewer',
    answer: z.object({
      connections: z.array(
        z.object({
          name: z.string(),
          url: z.string(),
          connector: z.string().optional(),
          capabilities: z.array(z.string()),
        }),
      ),
    }),
    handle: ({ service }) => ({
      connections: Array.from(declared(service), ([name, { url, connector }]) => ({
        name,
        url: withoutPassword(url).replace(/\?.*/s, ''),
        connector: connector?.name,
        capabilities: connector?.capabilities ?? [],
      })),
    }),
  }),
  route({
    id: 'testConnection',
    method: 'POST',
    path: '/connections/:name/test',
    summary: 'Connects and signs in, and changes nothing.',
    role: 'operator',
    isUnaudited: true,
    answer: z.object({ works: z.boolean(), message: z.string() }),
    async handle(exchange) {
      try {
        return { works: true, ...(await ask(exchange, 'connect', exchange.params.name)) };
      } catch (error) {
        if (!(error instanceof Failure) || error instanceof NotFound) throw error;
        return { works: false, message: error.message };
      }
    },
  }),
  route({
    id: 'listTables',
    method: 'GET',
    path: '/connections/:name/tables',
    summary: "A connection's tables.",
    role: 'operator',
    answer: z.object({ tables: z.array(z.string()) }),
    handle: (exchange) => ask(exchange, 'tables', exchange.params.name),
  }),
  route({
    id: 'readTable',
    method: 'GET',
    path: '/connections/:name/tables/:table',
    summary: "A table's columns and its first rows, as text.",
    role: 'operator',
    answer: z.object({
      columns: z.array(z.object({ name: z.string(), type: z.string(), isKey: z.boolean() })),
      rows: z.array(z.array(z.string().nullable())),
    }),
    handle: (exchange) => ask(exchange, 'tables', exchange.params.name, exchange.params.table),
  }),
  route({
    id: 'query',
    method: 'POST',
    path: '/query',
    summary: 'As "millrace query --json".',
    role: 'editor',
    body: z.strictObject({ connection: z.string(), sql: z.string() }),
    answer: 'application/json',
    handle: (exchange) => callProgram(exchange, ['query', '--json'], [exchange.body.connection, exchange.body.sql]),
  }),
  route({
    id: 'copy',
    method: 'POST',
    path: '/copy',
    summary: 'As "millrace copy". It answers when the copy has ended, and is rolled back if the caller goes away.',
    role: 'editor',
    body: z.strictObject({
      from: z.string(),
      to: z.string(),
      table: z.array(z.string()).optional(),
      ...Object.fromEntries(['query', 'mode', 'cursor', 'key', 'format'].map((name) => [name, z.string().optional()])),
    }),
    async handle(exchange) {
      const { from, to, ...options } = exchange.body;
      const flags = Object.entries(options).flatMap(([name, given]) =>
        [given].flat().map((value) => `--${name}=${value}`),
      );
      await callProgram(exchange, ['copy', ...flags], [from, to]);
    },
  }),
];
