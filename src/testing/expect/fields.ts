// How a test writes what it expects of a text, and of rows.
import { parse as parseCsv } from 'csv-parse/sync';
import { RE2JS } from 're2js';
import * as z from 'zod';
import { messageOf } from '../../common/failure.ts';
import { oneOrMore, text } from '../../definition/fields.ts';

/** A parser's own complaint is the best that can be said of the text. */
function parsedBy<Result>(parse: (written: string) => Result, fix: string) {
  return (written: string, context: z.RefinementCtx): Result => {
    try {
      return parse(written);
    } catch (error) {
      context.addIssue(`${messageOf(error)}. ${fix}`);
      return z.NEVER;
    }
  };
}

const inexact = z.strictObject({
  contains: oneOrMore(text).optional().meta({ description: 'Texts that are in it.' }),
  lacks: oneOrMore(text).optional().meta({ description: 'Texts that are not.' }),
  matches: text
    .transform(parsedBy((pattern) => RE2JS.compile(pattern, RE2JS.MULTILINE), 'Write a regular expression.'))
    .optional()
    .meta({ description: 'A regular expression that is found in it.' }),
});

/** Null is no value at all. */
export type Matcher = string | null | z.output<typeof inexact>;
export const matcher: z.ZodType<Matcher> = z.union([text, z.null(), inexact]);

/** A message is long, so plain text need only be a part of it. */
export const phrase: z.ZodType<Matcher> = z.union([text.transform((part) => ({ contains: [part] })), inexact]);

export interface ExpectedRows {
  columns: string[];
  rows: (string | null)[][];
  isOrdered?: boolean;
}

function fromCsv(csv: string): ExpectedRows {
  const cast = (field: string, { quoting }: { quoting: boolean }) => (field === '' && !quoting ? null : field);
  const [header = [], ...rows]: (string | null)[][] = parseCsv(csv.trim(), { cast, trim: true });
  return { columns: header.map(String), rows };
}

function fromMaps(maps: Record<string, string | null>[]): ExpectedRows {
  const columns = [...new Set(maps.flatMap(Object.keys))];
  return {
    columns,
    rows: maps.map((map) => columns.map((name) => (Object.hasOwn(map, name) ? (map[name] ?? null) : null))),
  };
}

const rows = z.union([
  z.string().transform(parsedBy(fromCsv, 'Write CSV with a header.')),
  z.array(z.record(z.string(), text.nullable())).transform(fromMaps),
]);

export const expectedRows: z.ZodType<ExpectedRows | number> = z.union([
  z.number().int().min(0),
  rows,
  z.strictObject({ in_order: rows }).transform(({ in_order }) => ({ ...in_order, isOrdered: true })),
]);
