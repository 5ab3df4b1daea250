// What execute_stream_command and execute_process share.
import { resolve } from 'node:path';
import * as z from 'zod';
import { text } from '../definition/fields.ts';
import type { Template } from '../language/template.ts';
import { type Expression, expression } from './expressions.ts';
import type { Item } from './item.ts';
import type { ProgramCall } from './programs.ts';

const NUMBERED = /^command\.argument\.(\d+)$/;

export function commandFields(delimiter: string) {
  return {
    command_arguments: z
      .union([z.array(expression), expression])
      .optional()
      .meta({ description: 'A list, or one text that the delimiter divides. There is no shell.' }),
    argument_delimiter: text
      .refine((sign) => sign.length === 1, 'Write one character.')
      .prefault(delimiter)
      .meta({
        description: "What divides the arguments, outside double quotes. It never divides an attribute's value.",
      }),
    working_directory: expression.optional().meta({ description: "By default the project's folder." }),
    properties: z
      .record(z.string(), expression)
      .default({})
      .meta({ description: 'Environment variables, and `command.argument.N` for arguments one by one.' }),
  };
}

type CommandOptions = z.output<z.ZodObject<ReturnType<typeof commandFields>>>;

/** Only the author's own text is looked at for delimiters and quotes. */
function divide(parts: Template['parts'], delimiter: string): string[] {
  const args: string[] = [];
  let current: string | undefined;
  let inQuotes = false;
  for (const part of parts) {
    if (typeof part !== 'string') current = (current ?? '') + (part.value.text ?? '');
    else
      for (const sign of part) {
        if (sign === delimiter && !inQuotes) {
          if (current !== undefined) args.push(current);
          current = undefined;
        } else current = (current ?? '') + (sign === '"' ? '' : sign);
        if (sign === '"') inQuotes = !inQuotes;
      }
  }
  return current === undefined ? args : [...args, current];
}

export function callOf(
  program: Expression,
  options: CommandOptions,
  item: Item | undefined,
  root: string,
): ProgramCall {
  const { command_arguments: given = [], working_directory: folder } = options;
  const properties = Object.entries(options.properties).map(([name, value]) => ({
    name,
    value: value.evaluate(item),
    place: Number(NUMBERED.exec(name)?.[1] ?? -1),
  }));
  const args = Array.isArray(given)
    ? given.map((one) => one.evaluate(item))
    : divide(given.parts(item), options.argument_delimiter);
  const numbered = properties.filter(({ place }) => place >= 0).sort((a, b) => a.place - b.place);
  return {
    program: program.evaluate(item),
    args: [...args, ...numbered.map(({ value }) => value)],
    cwd: resolve(root, folder?.evaluate(item) ?? ''),
    env: Object.fromEntries(properties.flatMap(({ name, value, place }) => (place < 0 ? [[name, value]] : []))),
  };
}
