import * as z from 'zod';
import type { Components } from './component.ts';
import { oneOrMore, text } from './fields.ts';
import {
  afterField,
  hookFields,
  projectFields,
  taskFields,
  variableFields,
  workflowFields,
  workletFields,
} from './schemas.ts';

function shapeOf(schema: z.core.$ZodType): z.ZodRawShape {
  if (schema instanceof z.ZodLazy) return shapeOf(schema.unwrap());
  return schema instanceof z.ZodObject ? schema.shape : {};
}

/** One JSON Schema for every file of a project, for editors. */
export function jsonSchema({ tasks, connectors }: Components, flowFile: z.ZodObject, otherFiles: z.ZodType[]): object {
  const optional = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject => z.strictObject(shape).partial();
  const named = (id: string, schema: z.ZodType): z.ZodType => schema.meta({ id });
  const kinds = Object.fromEntries(
    tasks.map(({ kind, options, summary, example }) => [
      kind,
      // Beside "use", a body may give only the keys that it overrides.
      named(`${kind}_body`, z.union([options]).meta({ description: summary, examples: [example] })),
    ]),
  );
  const overrides = { ...Object.fromEntries(tasks.map(({ kind }) => [kind, z.unknown()])), use: hookFields.use };
  const taskWith = (shape: z.ZodRawShape): z.ZodType =>
    z.union([optional({ ...shape, ...kinds }), optional({ ...shape, ...overrides }).required({ use: true })]);

  const hook = oneOrMore(named('hook', taskWith(hookFields)));
  const stages = { before: hook, success: hook, failure: hook };
  const hooks = optional({ ...stages, suspend: hook });
  const task = named('task', taskWith({ ...taskFields, after: afterField, hooks: optional(stages) }));
  const taskMap = z.record(z.string(), task);
  const variables = named('variables', z.record(z.string(), z.union([text, z.null(), optional(variableFields)])));
  const connection = z.union([
    text.meta({ examples: connectors.map(({ example }) => example) }),
    ...connectors.map(({ options, summary }) =>
      z.strictObject({ url: text, ...shapeOf(options) }).meta({ description: summary }),
    ),
  ]);
  const connections = named('connections', z.record(z.string(), connection));
  const environments = z.record(z.string(), optional({ connections, variables }));

  const file = z.union([
    optional({ ...workflowFields, connections, variables, hooks }).extend({ workflow: text, tasks: taskMap }),
    optional({ ...workletFields, variables }).extend({ worklet: text, tasks: taskMap }),
    optional({ ...taskFields, ...kinds, connections, hooks: optional(stages) }).extend({ task: text }),
    ...otherFiles,
    flowFile.extend({ connections: connections.optional() }),
    optional({ ...projectFields, connections, variables, hooks, environments }),
  ]);
  return z.toJSONSchema(file.meta({ title: 'Millrace definition' }), {
    io: 'input',
    target: 'draft-7',
    override: ({ jsonSchema: part }) => {
      // Kinds that hold tasks mark the place, as their own schemas cannot know every other kind.
      if (part.holds === 'tasks') part.additionalProperties = { $ref: '#/definitions/task' };
      if (part.holds === 'variables') part.allOf = [{ $ref: '#/definitions/variables' }];
      delete part.holds;
    },
  });
}
