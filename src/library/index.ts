// The package's entry. Every export spells out its type, as the declarations are made without a type check.
import type * as z from 'zod';
import * as own from '../definition/fields.ts';
import type {
  Component,
  ConnectorPlugin,
  FunctionPlugin,
  ProcessorPlugin,
  TaskPlugin,
  Values,
} from './plugin-types.ts';
import type { Project } from './project-types.ts';

export * as z from 'zod';
export { BadCall, Failure } from '../common/failure.ts';
export type * from './plugin-types.ts';
export type * from './project-types.ts';

type Scalar = string | number | boolean;

/** Options that take values as people type them in YAML, where `0123` and `19.90` are text and `123` is a number. */
export const fields: {
  text: z.ZodType<string, Scalar>;
  number: z.ZodType<number, Scalar>;
  flag: z.ZodType<boolean, boolean | string>;
  /** Such as `30s`, in milliseconds. */
  duration: z.ZodType<number, Scalar>;
  /** One item or a list of them, as a list. */
  oneOrMore<Out, In>(item: z.ZodType<Out, In>): z.ZodType<Out[], In | In[]>;
} = {
  text: own.text,
  number: own.text
    .refine((written) => written.trim() !== '' && Number.isFinite(Number(written)), 'Write a number.')
    .transform(Number),
  flag: own.flag,
  duration: own.duration,
  oneOrMore: own.oneOrMore,
};

export function defineTask<Options extends z.ZodType>(task: TaskPlugin<Options>): Component {
  return { ...task, is: 'task' };
}

export function defineProcessor<Options extends z.ZodType>(processor: ProcessorPlugin<Options>): Component {
  return { ...processor, is: 'processor' };
}

/** A function for the expressions of workflows and mappings. */
export function defineFunction<const Takes extends readonly (keyof Values)[], Gives extends keyof Values>(
  declaration: FunctionPlugin<Takes, Gives>,
): Component {
  return { ...(declaration as unknown as FunctionPlugin), is: 'function' };
}

export function defineConnector<Options extends z.ZodType>(connector: ConnectorPlugin<Options>): Component {
  return { ...connector, is: 'connector' };
}

/** Opens the project that holds this folder, with the history that the command line uses. */
export async function openProject(folder = '.', options: { env?: string } = {}): Promise<Project> {
  return (await import('./project.ts')).projectIn(folder, options.env);
}
