// Declarations as Markdown.
import { dump } from 'js-yaml';
import * as z from 'zod';

type Schema = z.core.JSONSchema.JSONSchema;

const NOUNS = {
  string: 'text',
  integer: 'number',
  number: 'number',
  boolean: 'true or false',
  array: 'list',
  object: 'map',
};

export function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(header), `|${'---|'.repeat(header.length)}`, ...rows.map(line)].join('\n');
}

/** Prose that Markdown would otherwise read as a tag, emphasis or a formula. */
export const prose = (text = ''): string => text.replace(/[<*$\\]/g, '\\$&').replaceAll('\n', ' ');

const branches = (schema: Schema): Schema[] =>
  (schema.anyOf ?? schema.oneOf)?.flatMap((each) => branches(each as Schema)) ?? [schema];

function takes(schema: Schema): string {
  const forms = branches(schema);
  const words = forms.flatMap((form) => form.enum ?? (form.const === undefined ? [] : [form.const]));
  const types = forms
    .filter((form) => !form.enum && form.const === undefined && !form.pattern)
    .flatMap((form) => form.type ?? []);
  // Any scalar can be written where text is wanted.
  const shown = types.filter((type) => !types.includes('string') || ['string', 'array', 'object'].includes(type));
  const nouns = shown.flatMap((type) => NOUNS[type as keyof typeof NOUNS] ?? []);
  return [...new Set([...words.map((word) => `\`${word}\``), ...nouns])].join(', ') || 'text';
}

function optionRows(schema: Schema, prefix: string): string[][] {
  const rows = branches(schema).flatMap((form) => {
    const inner = [form.items, form.additionalProperties].find((each) => typeof each === 'object') as
      | Schema
      | undefined;
    const named = Object.entries((form.properties ?? {}) as Record<string, Schema>).flatMap(([name, option]) => {
      const fallback =
        option.default === undefined ? '' : `\`${JSON.stringify(option.default).replace(/^"(.+)"$/, '$1')}\``;
      const row = [
        `\`${prefix}${name}\``,
        takes(option),
        form.required?.includes(name) ? 'required' : fallback,
        prose(option.description),
      ];
      return [row, ...optionRows(option, `${prefix}${name}.`)];
    });
    return [...named, ...(inner ? optionRows(inner, form.items ? prefix : `${prefix}*.`) : [])];
  });
  return [...new Map(rows.map((row) => [row[0], row])).values()];
}

export function optionsTable(options: z.ZodType): string {
  const schema = z.toJSONSchema(options, { io: 'input', unrepresentable: 'any' });
  const rows = optionRows(schema, '');
  if (rows.length > 0) return table(['Option', 'Takes', 'Default', 'Meaning'], rows);
  return schema.enum ? `One of ${takes(schema)}.` : '';
}

export function section(name: string, summary: string, example: unknown, options: z.ZodType, more = ''): string {
  const written = `\`\`\`yaml\n${dump(example, { lineWidth: 110 })}\`\`\``;
  return [`## ${name}`, prose(summary), written, optionsTable(options), more].filter(Boolean).join('\n\n');
}
