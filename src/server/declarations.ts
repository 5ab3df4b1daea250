// What the designer's palettes and forms are made from. It loads every component, so import it only when it is needed.
import * as z from 'zod';
import type { Definition } from '../definition/catalog.ts';
import { text } from '../definition/fields.ts';
import { Problems } from '../definition/problems.ts';
import type { Project } from '../definition/project.ts';
import {
  hookFields,
  projectFields,
  taskFields,
  variableFields,
  workflowFields,
  workletFields,
} from '../definition/schemas.ts';
import { readFlow } from '../flow/definition/read-flow.ts';
import { flowFields, groupFields, longRoute, parameterFields, processorFields } from '../flow/definition/schemas.ts';
import { processors } from '../flow/processors/list.ts';
import { services } from '../flow/services/list.ts';
import { readMapping } from '../mapping/definition/read.ts';
import { keepsField, mappingFields, stepFields } from '../mapping/definition/schema.ts';
import { stepKinds } from '../mapping/steps/list.ts';
import { components } from '../runtime/components.ts';
import type { Declarations, Outputs } from './routes/components.ts';

function asJson(schema: z.ZodType): Record<string, unknown> {
  return z.toJSONSchema(schema, {
    io: 'input',
    // Zod leaves out the choices and the default of an option that takes several spellings. A form wants them.
    override({ zodSchema: part, jsonSchema }) {
      if (part instanceof z.ZodPipe && part.out instanceof z.ZodEnum) jsonSchema.enum = part.out.options;
      if (part instanceof z.ZodDefault && /string|boolean/.test(typeof part.def.defaultValue))
        jsonSchema.default = part.def.defaultValue;
    },
  });
}

const optional = (shape: z.ZodRawShape): z.ZodObject => z.strictObject(shape).partial();
const named = (value: z.ZodType, description: string): z.ZodType => z.record(z.string(), value).meta({ description });
const declared = (shape: z.ZodRawShape): z.ZodType => z.union([text, optional(shape)]);
/** A value whose form depends on its kind. */
const oneOf = (holds: 'task' | 'service' | 'connection'): z.ZodType => z.unknown().meta({ holds });

function hooksAt(stages: Record<string, string>): z.ZodType {
  const bodies = (description: string): z.ZodType =>
    z.union([z.array(oneOf('task')), oneOf('task')]).meta({ description });
  const shape = Object.fromEntries(Object.entries(stages).map(([stage, when]) => [stage, bodies(when)]));
  return optional(shape).meta({ description: 'Tasks that run around it.' });
}

function keys(): Declarations['keys'] {
  const stages = { before: 'Before it starts.', success: 'After it has succeeded.', failure: 'After it has failed.' };
  const hooks = hooksAt({ ...stages, suspend: 'When the run is suspended.' });
  const variables = named(declared(variableFields), 'Read as {pipeline:name} in text, and $$name in expressions.');
  const connections = named(oneOf('connection'), 'The databases, folders and servers that tasks can name.');
  const { persistent: _, ...ofMappings } = variableFields;
  const inGroups = {
    parameters: named(declared(parameterFields), 'Read as #{name} in any option.'),
    services: named(oneOf('service'), 'The record readers, writers and lookups that processors can name.'),
  };
  const environments = named(optional({ connections, variables }), 'What --env NAME overrides.');
  const of = (shape: z.ZodRawShape): Record<string, unknown> => asJson(optional(shape));
  return {
    project: of({ connections, variables, ...projectFields, hooks, environments }),
    workflow: of({ ...workflowFields, variables, hooks, connections }),
    worklet: of({ ...workletFields, variables }),
    task: of({ ...taskFields, hooks: hooksAt(stages) }),
    hook: of(hookFields),
    mapping: of({
      ...mappingFields,
      parameters: named(declared(ofMappings), 'Given by the session, and read as $$name.'),
      variables: named(declared({ ...ofMappings, keeps: keepsField }), 'Kept from one good run to the next.'),
    }),
    step: of({ description: stepFields.description }),
    flow: of({ ...flowFields, ...inGroups, connections }),
    group: of({ ...groupFields, ...inGroups }),
    processor: of(processorFields),
    route: asJson(longRoute.omit({ to: true })),
    variables: asJson(variables),
  };
}

function described({
  kind,
  summary,
  example,
  options,
}: {
  kind: string;
  summary: string;
  example: unknown;
  options: z.ZodType;
}) {
  return { kind, summary, example, options: asJson(options) };
}

function ofFlows(declaration: (typeof processors | typeof services)[number]): Declarations['services'][number] {
  const roles = Object.entries(declaration.services ?? {}).map(([option, { name }]) => [option, name]);
  return { ...described(declaration), connections: declaration.connections, services: Object.fromEntries(roles) };
}

/** Plug-ins may have joined the lists since the last call. */
export const declarations = (): Declarations => ({
  tasks: components.tasks.map(described),
  steps: stepKinds.map((step) => ({
    ...described(step),
    mostInputs: Number.isFinite(step.inputs[1]) ? step.inputs[1] : undefined,
    hasGroups: step.groups !== undefined || step.kind === 'mapplet',
  })),
  processors: processors.map((processor) => ({
    ...ofFlows(processor),
    mostInputs: processor.input === 'none' || processor.input === 'listener' ? 0 : undefined,
    relationships: Array.isArray(processor.relationships) ? processor.relationships : undefined,
  })),
  services: services.map((service) => ({ ...ofFlows(service), role: service.role.name })),
  connectors: components.connectors.map(({ name, schemes, ...rest }) => ({
    ...described({ ...rest, kind: name }),
    schemes,
  })),
  keys: keys(),
});

/** As far as a draft that has problems can tell. */
export function outputsOf(project: Project, definition: Definition): Outputs {
  if (definition.kind === 'flow') {
    return readFlow(project, definition, new Problems()).processors.flatMap(({ name, routes, failures }) =>
      Array.from(routes.keys(), (output) => ({ of: name, output, isFailure: failures.includes(output) })),
    );
  }
  if (definition.kind !== 'mapping') return [];
  return readMapping(definition, project.catalog, new Problems()).steps.flatMap(({ name, prefix, kind, options }) => {
    if (prefix && kind?.kind === 'output')
      return { of: prefix.slice(0, -1), output: name.slice(prefix.length), isFailure: false };
    return (kind?.groups?.(options) ?? []).map((output) => ({ of: name, output, isFailure: false }));
  });
}
