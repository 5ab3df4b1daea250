import * as z from 'zod';
import { route } from '../route.ts';

const jsonSchema = z.record(z.string(), z.unknown());
const byOption = (description: string) => z.record(z.string(), z.string()).optional().meta({ description });

const declared = z.array(
  z.object({
    kind: z.string(),
    summary: z.string(),
    example: z.unknown(),
    options: jsonSchema,
    mostInputs: z.number().optional().meta({ description: 'How many links may lead to it, if there is a limit.' }),
    hasGroups: z.boolean().optional().meta({ description: 'Whether a step may have several outputs.' }),
    relationships: z.array(z.string()).optional().meta({ description: 'Unless they depend on its options.' }),
    connections: byOption('The options that name a connection, and what it must be able to do.'),
    services: byOption('The options that name a service, and the role that it must have.'),
    role: z.string().optional(),
    schemes: z.array(z.string()).optional(),
  }),
);

const places = z.enum([
  ...['project', 'workflow', 'worklet', 'task', 'hook', 'variables'],
  ...['mapping', 'step', 'flow', 'group', 'processor', 'route'],
] as const);

const declarations = z.object({
  tasks: declared,
  steps: declared,
  processors: declared,
  services: declared,
  connectors: declared,
  keys: z.record(places, jsonSchema).meta({ description: 'The keys of each place that do not depend on a kind.' }),
});
export type Declarations = z.output<typeof declarations>;

export const outputs = z.array(z.object({ of: z.string(), output: z.string(), isFailure: z.boolean() }));
export type Outputs = z.output<typeof outputs>;

export const componentRoutes = [
  route({
    id: 'listComponents',
    method: 'GET',
    path: '/components',
    summary: 'Every kind of task, step, processor, service and connector, with the JSON Schema of its options.',
    role: 'editor',
    answer: declarations,
    handle: async () => (await import('../declarations.ts')).declarations(),
  }),
];
