// The options that every text format takes.
import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { parseDateFormat } from './inference/date-spelling.ts';
import { DECLARABLE_TYPES, parseDeclaredType } from './inference/declared-type.ts';

/** Text that `parse` turns into a value, or else is refused with `fix`. */
export function parsed<Value>(
  parse: (written: string) => Value | undefined,
  fix: string,
): z.ZodType<Value, string | number | boolean> {
  return text.transform((written, context) => {
    const value = parse(written);
    if (value === undefined) context.addIssue(`${JSON.stringify(written)} is not understood. ${fix}`);
    return value ?? z.NEVER;
  });
}

function encodingNamed(label: string): string | undefined {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    return undefined;
  }
}

const declaredType = parsed(
  parseDeclaredType,
  `Choose from: ${Object.keys(DECLARABLE_TYPES).join(', ')}, decimal(p,s).`,
);

export const textOptions = {
  encoding: parsed(encodingNamed, 'Name an encoding such as utf-8, windows-1252, shift_jis or utf-16le.')
    .optional()
    .meta({ description: 'The encoding of files that have no byte order mark. The default is UTF-8.' }),
  date_format: parsed(parseDateFormat, 'Write a format such as DD/MM/YYYY, MM/DD/YYYY, DD-MM-YY or excel.')
    .optional()
    .meta({ description: 'The order of day, month and year in dates that are not ISO 8601, such as DD/MM/YYYY.' }),
  types: z
    .union([
      declaredType,
      z
        .record(z.string(), declaredType)
        .transform((types) => new Map(Object.entries(types).map(([name, type]) => [name.toLowerCase(), type]))),
    ])
    .optional()
    .meta({ description: 'Types for columns, by name, in place of those that their values suggest; or one for all.' }),
};
