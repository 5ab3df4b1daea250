// The kinds of field that components build their options from. They take values as YAML users type them.
import * as z from 'zod';
import { DURATION_FIX, parseDuration } from '../common/duration.ts';
import type { Syntax, Template } from '../language/template.ts';

/** Any scalar, as text. In a task, placeholders are filled in before the component sees it. */
export const text: z.ZodType<string, string | number | boolean> = z
  .union([z.string(), z.number(), z.boolean()])
  .transform(String);

export const flag: z.ZodType<boolean, boolean | string> = z.union([
  z.boolean(),
  z
    .string()
    .regex(/^(true|false|yes|no)$/i, 'Write true or false.')
    .transform((word) => /^(true|yes)$/i.test(word)),
]);

export const count: z.ZodNumber = z.number().int().min(1);

/** Milliseconds. */
export const duration: z.ZodType<number, string | number | boolean> = text.transform((written, context) => {
  const milliseconds = parseDuration(written);
  if (milliseconds === undefined) context.addIssue(`"${written}" is not a duration. ${DURATION_FIX}`);
  return milliseconds ?? 0;
});

/** Text in a language of its own. The component gets the text and the values apart, and escapes them. */
export function template(syntax: Syntax): z.ZodType<Template, string | number | boolean> {
  return text.transform((written): Template => ({ $syntax: syntax, parts: [written] }));
}

/** One item or a list of them, as a list. */
export function oneOrMore<Out, In>(item: z.ZodType<Out, In>): z.ZodType<Out[], In | In[]> {
  return z.union([z.array(item), item.transform((one) => [one])]);
}
