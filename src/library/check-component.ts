// A plug-in may be plain JavaScript, so what it declares is checked as any other input is.
import * as z from 'zod';
import { Failure, messageOf } from '../common/failure.ts';
import type { Component } from './plugin-types.ts';

const callable = z.custom((value) => typeof value === 'function', 'Give a function');
const schema = z.instanceof(z.ZodType, { error: 'Give a schema, such as z.object({})' });
const valueType = z.enum(['string', 'integer', 'bigint', 'double', 'decimal', 'datetime']);
const summary = z.string().min(1);
const flag = z.boolean().optional();
const worker = {
  kind: z.string().regex(/^[a-z][a-z\d_]*$/),
  summary,
  options: schema,
  example: z.unknown(),
  isContained: flag,
};

const declared = z.discriminatedUnion('is', [
  z.strictObject({ is: z.literal('task'), ...worker, isRepeatable: flag, run: callable }),
  z
    .strictObject({
      is: z.literal('processor'),
      ...worker,
      relationships: z.array(z.string().min(1)).optional(),
      effects: flag,
      process: callable.optional(),
      poll: callable.optional(),
    })
    .refine(({ process, poll }) => !process !== !poll, 'Give either "process" or "poll"'),
  z.strictObject({
    is: z.literal('function'),
    name: z.string().regex(/^[A-Z][A-Z\d_]*$/),
    summary,
    takes: z.array(valueType),
    gives: valueType,
    volatile: flag,
    run: callable,
  }),
  z.strictObject({
    is: z.literal('connector'),
    scheme: z.string().regex(/^[a-z][a-z\d+]+$/),
    summary,
    options: schema,
    example: z.string(),
    open: callable,
  }),
]);

export function isComponent(value: unknown): value is Component {
  // A loaded module seems to have the members of its default export, but not as its own.
  return (
    Object.hasOwn(Object(value), 'is') && ['task', 'processor', 'function', 'connector'].includes(Object(value).is)
  );
}

export function nameOf(component: Component): string {
  return component.is === 'function'
    ? component.name
    : component.is === 'connector'
      ? component.scheme
      : component.kind;
}

const faultsOf = ({ issues }: z.ZodError): string =>
  issues.map(({ path, message }) => [...path, message].join(': ')).join('; ');

/** With options that refuse unknown keys, as every built-in's do. */
export function checked(component: Component): Component {
  const title = `The ${component.is} "${nameOf(component)}"`;
  const { error } = declared.safeParse(component);
  if (error) throw new Failure(`${title} is not declared rightly (${faultsOf(error)}).`);
  if (component.is === 'function') return component;

  const given = component.options;
  const options = given instanceof z.ZodObject && !given.def.catchall ? given.strict() : given;
  const misfit = component.is === 'connector' ? undefined : options.safeParse(component.example).error;
  if (misfit) throw new Failure(`${title} has an example that does not fit its options (${faultsOf(misfit)}).`);
  try {
    z.toJSONSchema(options, { io: 'input' });
  } catch (fault) {
    throw new Failure(`${title} has options that YAML cannot give (${messageOf(fault)}).`);
  }
  return { ...component, options };
}
