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

/** An option that several forms of a value share is one row, which takes what any of them does. */
function optionRows(schema: Schema, prefix: string): string[][] {
  const forms = branches(schema);
  const maps = forms.filter((form) => form.properties);
  const named = [...new Set(maps.flatMap((form) => Object.keys(form.properties ?? {})))].flatMap((name) => {
    const options = maps.flatMap((form) => (form.properties?.[name] as Schema | undefined) ?? []);
    const [fallback, ...others] = new Set(options.map((option) => JSON.stringify(option.default)));
    const shown = fallback === undefined || others.length > 0 ? '' : `\`${fallback.replace(/^"(.+)"$/, '$1')}\``;
    const row = [
      `\`${prefix}${name}\``,
      takes({ anyOf: options }),
      maps.every((form) => form.required?.includes(name)) ? 'required' : shown,
      [...new Set(options.flatMap(({ description }) => description ?? []))].map(prose).join(' '),
    ];
    return [row, ...optionRows({ anyOf: options }, `${prefix}${name}.`)];
  });
  const inner = forms.flatMap((form) => {
    const entry = [form.items, form.additionalProperties].find((each) => typeof each === 'object');
    return entry ? optionRows(entry as Schema, form.items ? prefix : `${prefix}*.`) : [];
  });
  return [...new Map([...named, ...inner].map((row) => [row[0], row])).values()];
}

const schemaOf = (options: z.ZodType): Schema => z.toJSONSchema(options, { io: 'input', unrepresentable: 'any' });

/** Another section of the page, whose options need not be described again. */
export interface Like {
  name: string;
  options: z.ZodType;
}

export function optionsTable(options: z.ZodType, like?: Like): string {
  const schema = schemaOf(options);
  const rows = optionRows(schema, '');
  if (rows.length === 0) return schema.enum ? `One of ${takes(schema)}.` : '';
  const described = new Set(like && optionRows(schemaOf(like.options), '').map(String));
  const own = table(
    ['Option', 'Takes', 'Default', 'Meaning'],
    rows.filter((row) => !described.has(String(row))),
  );
  if (!like) return own;
  const shared = rows.flatMap((row) => (described.has(String(row)) && !row[0]?.includes('.') ? row[0] : []));
  return `${own}\n\nIt also takes these options of [\`${like.name}\`](#${like.name}): ${shared.join(', ')}.`;
}

export function section(name: string, summary: string, example: unknown, options: z.ZodType, like?: Like): string {
  const written = `\`\`\`yaml\n${dump(example, { lineWidth: 110 })}\`\`\``;
  return [`## ${name}`, prose(summary), written, optionsTable(options, like)].filter(Boolean).join('\n\n');
}

export const anchorOf = (heading: string): string =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');

/** Links to a page's sections. */
export function contents(sections: string[]): string {
  const headings = sections.flatMap((text) => /^## (.+)/.exec(text)?.[1] ?? []);
  return headings.map((heading) => `[${heading}](#${anchorOf(heading)})`).join(' · ');
}
