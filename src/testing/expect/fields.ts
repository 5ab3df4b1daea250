// How a test writes what it expects of a text, of rows and of a file.
import { RE2JS } from 're2js';
import * as z from 'zod';
import { messageOf } from '../../common/failure.ts';
import { oneOrMore, text } from '../../definition/fields.ts';
import type { GivenRows } from '../schema.ts';

function compiled(pattern: string, context: z.RefinementCtx): RE2JS {
  try {
    return RE2JS.compile(pattern, RE2JS.MULTILINE);
  } catch (error) {
    context.addIssue(`${messageOf(error)}. Write a regular expression.`);
    return z.NEVER;
  }
}

const inexact = z.strictObject({
  contains: oneOrMore(text).optional().meta({ description: 'Texts that are in it.' }),
  lacks: oneOrMore(text).optional().meta({ description: 'Texts that are not.' }),
  matches: text.transform(compiled).optional().meta({ description: 'A regular expression that is found in it.' }),
});

/** Null is no value at all. */
export type Matcher = string | null | z.output<typeof inexact>;
export const matcher: z.ZodType<Matcher> = z.union([text, z.null(), inexact]);

/** A message is long, so plain text need only be a part of it. */
export const phrase: z.ZodType<Matcher> = z.union([text.transform((part) => ({ contains: [part] })), inexact]);

export interface Table {
  columns: string[];
  rows: (string | null)[][];
}

/** Written out, or else as CSV text or a file, which are read as given rows are. */
export type ExpectedRows = { table: Table | GivenRows; isOrdered?: boolean } | number;

function fromMaps(maps: Record<string, string | null>[]): Table {
  const columns = [...new Set(maps.flatMap(Object.keys))];
  return {
    columns,
    rows: maps.map((map) => columns.map((name) => (Object.hasOwn(map, name) ? (map[name] ?? null) : null))),
  };
}

/** Columns may be lined up with spaces around their commas. */
function unpadded(csv: string): string {
  return /^.*,/.test(csv) ? csv.replace(/("[^"]*")|^ +|(?<=,) +| +(?=,|$)/gm, '$1') : csv;
}

const from = text.meta({ description: 'A file of the project, by its path from the root.' });
const inline = [
  z.string().transform((csv): GivenRows => ({ rows: { name: 'rows.csv', content: unpadded(csv) } })),
  z.array(z.record(z.string(), text.nullable())).transform(fromMaps),
] as const;

const longRows = z
  .strictObject({
    from: from.optional(),
    in_order: z
      .union([...inline, z.strictObject({ from })])
      .optional()
      .meta({ description: 'The rows, whose order counts.' }),
  })
  .refine(
    (given) => (given.from === undefined) !== (given.in_order === undefined),
    'Give either "from" or "in_order".',
  );

export const expectedRows: z.ZodType<ExpectedRows> = z.union([
  z.number().int().min(0),
  z.union(inline).transform((table) => ({ table })),
  longRows.transform(({ from, in_order }) => ({ table: in_order ?? { from }, isOrdered: in_order !== undefined })),
]);

const longFile = inexact.extend({
  from: from.optional().meta({ description: 'A file of the project that has the same bytes.' }),
  rows: expectedRows.optional().meta({ description: 'Its rows, in whatever format it has.' }),
});

export const expectedFile = z.union([z.array(text), text, z.null(), longFile]);
export type ExpectedFile = z.output<typeof expectedFile>;
