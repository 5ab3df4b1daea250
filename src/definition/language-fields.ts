// Fields that hold names and expressions.
import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import { parseExpression } from '../language/expression/index.ts';
import { text } from './fields.ts';
import type { Formula } from './plan.ts';

export const TASK_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_-]*$/u;
export const VARIABLE_NAME = /^[\p{L}_][\p{L}\p{N}_]*$/u;

export const plainName: z.ZodString = z
  .string()
  .refine((name) => TASK_NAME.test(name), 'Use letters, digits, "_" and "-".');

/** PowerCenter's habit of writing `$$` before it is accepted. */
export const variableName: z.ZodString = z
  .string()
  .refine((name) => VARIABLE_NAME.test(bareName(name)), 'Use letters, digits and "_", and start with a letter.');

export function bareName(name: string): string {
  return name.startsWith('$$') ? name.slice(2) : name;
}

function formula(whenEmpty?: 'TRUE'): z.ZodType<Formula, string | number | boolean> {
  return text.transform((written, context) => {
    try {
      return { $expression: parseExpression(written, { whenEmpty }), text: written };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      context.addIssue(error.message);
      return z.NEVER;
    }
  });
}

export const expression = formula();

/** As in PowerCenter, an empty one is true. */
export const condition = formula('TRUE');

/** Receiving names, each with the expression that gives its value, in order. */
export const assignments: z.ZodType<Record<string, Formula>> = z.lazy(() =>
  z.record(variableName, z.union([expression, z.null().transform(() => expression.parse('NULL'))])),
);

/** A section of a task's body that the definition reader reads itself. */
export function section(holds: 'tasks' | 'variables', description: string): z.ZodType<true> {
  return z
    .record(z.string(), z.unknown())
    .meta({ holds, description })
    .transform(() => true);
}
