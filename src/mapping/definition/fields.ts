// The kinds of field that steps build their options from.
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { parsed } from '../../connectors/formats/options.ts';
import { flag, oneOrMore, text } from '../../definition/fields.ts';
import type { Formula } from '../../definition/plan.ts';
import { parseExpression } from '../../language/expression/index.ts';
import type { ColumnType } from '../../language/expression/sql/index.ts';

export interface DeclaredType extends ColumnType {
  /** A date has no time of day in a target. */
  isDate?: boolean;
}

const TYPE_NAMES: [RegExp, ColumnType['type']][] = [
  [/^(n?string|n?text|n?varchar|n?char)$/, 'string'],
  [/^(integer|int|smallint|small integer)$/, 'integer'],
  [/^bigint$/, 'bigint'],
  [/^(decimal|numeric|number)$/, 'decimal'],
  [/^(double|real|float)$/, 'double'],
  [/^(date|datetime|date\/time|timestamp)$/, 'datetime'],
  [/^binary$/, 'binary'],
];

function parseType(written: string): DeclaredType | undefined {
  const [, word = '', size, places] = /^([a-z /]+?) ?(?:\((\d+)(?:, ?(\d+))?\))?$/.exec(written.toLowerCase()) ?? [];
  const type = TYPE_NAMES.find(([names]) => names.test(word))?.[1];
  if (!type || size === undefined) return type && { type, isDate: word === 'date' };
  const [precision, scale] = [Number(size), Number(places ?? 0)];
  if (type === 'string') return precision > 0 && places === undefined ? { type, precision } : undefined;
  const isNumber = type === 'decimal' || type === 'double';
  return isNumber && precision >= Math.max(scale, 1) && precision <= 38 ? { type, precision, scale } : undefined;
}

export const columnType = parsed(
  parseType,
  'Write string, string(n), integer, bigint, decimal(p,s), double, date, datetime or binary. Inside { }, quote a type that has a comma.',
);

export const formula: z.ZodType<Formula> = z.union([text, z.null()]).transform((given, context) => {
  const written = given ?? 'NULL';
  try {
    return { $expression: parseExpression(written, { statusWords: false }), text: written };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    context.addIssue(error.message);
    return z.NEVER;
  }
});

/** An expression that only reads a column, however it is spelt. */
export function columnFormula(name: string): Formula {
  const reference = { kind: 'name', name, offset: 0 } as const;
  const root = { kind: 'reference', reference, index: 0, offset: 0 } as const;
  return { $expression: { text: name, root, references: [reference] }, text: name };
}

/** A function of a column and a text. */
export function callFormula(name: string, column: string, value: string): Formula {
  const { $expression } = columnFormula(column);
  const args = [$expression.root, { kind: 'literal', type: 'string', value, offset: 0 } as const];
  return { $expression: { ...$expression, root: { kind: 'call', name, args, offset: 0 } }, text: column };
}

/** A value that a step computes for each row. */
export interface Port {
  name: string;
  formula: Formula;
  type?: DeclaredType;
  /** It keeps its value from row to row, and is not passed on. */
  isVariable?: boolean;
  /** It gives a BOOLEAN. */
  isCondition?: boolean;
  /** It converts what a source read, or what a target will write. */
  conversion?: 'read' | 'write';
  onError?: Formula;
}

const longPort = z
  .strictObject({
    value: formula.optional().meta({ description: "The expression. By default, the input's column of this name." }),
    variable: formula
      .optional()
      .meta({ description: 'In place of "value": a variable port, which keeps its value from row to row.' }),
    type: columnType.optional().meta({ description: 'The type that the value is converted to.' }),
    on_error: formula.optional().meta({ description: 'The value to give instead of rejecting the row.' }),
  })
  .refine(({ value, variable }) => !value || !variable, 'Give "value" or "variable", not both.');

// The map comes first, since a union that fails, as `formula` would on one, is slow to say why.
export const ports: z.ZodType<Port[]> = z
  .record(z.string(), z.union([longPort, formula.transform((value): z.output<typeof longPort> => ({ value }))]))
  .transform((columns) =>
    Object.entries(columns).map(([name, { value, variable, type, on_error }]) => ({
      name,
      formula: variable ?? value ?? columnFormula(name),
      type,
      isVariable: variable !== undefined,
      onError: on_error,
    })),
  );

export const names = oneOrMore(text);

export interface Renaming {
  name: string;
  from: string;
}

/** Columns to keep: names, or maps from a new name to an old one. */
export const renamings: z.ZodType<Renaming[]> = oneOrMore(
  z.union([
    text.transform((name) => [{ name, from: name }]),
    z.record(z.string(), text).transform((map) => Object.entries(map).map(([name, from]) => ({ name, from }))),
  ]),
).transform((lists) => lists.flat());

export interface SortKey {
  name: string;
  descending: boolean;
}

export const sortKeys: z.ZodType<SortKey[]> = oneOrMore(
  text.transform((written) => {
    const [, name = written, direction = ''] = /^(.+?)\s+(asc|desc)(?:ending)?$/i.exec(written) ?? [];
    return { name, descending: /^d/i.test(direction) };
  }),
);

export type Comparison = '=' | '!=' | '<' | '<=' | '>' | '>=';

export const caseSensitive = flag
  .optional()
  .meta({ description: 'False compares text without regard to letter case.' });

export interface Term {
  left: string;
  operator: Comparison;
  right: string;
}

function parseTerms(written: string): Term[] {
  return written.split(/\s+AND\s+/i).map((term) => {
    const [left = '', sign = '=', right = left] = term.split(/(<=|>=|<>|!=|\^=|=|<|>)/).map((part) => part.trim());
    return { left, operator: (sign === '<>' || sign === '^=' ? '!=' : sign) as Comparison, right };
  });
}

/** Comparisons between the columns of two sides. A bare name is on both. */
export const terms: z.ZodType<Term[]> = oneOrMore(
  z.union([
    text.transform(parseTerms),
    z
      .record(z.string(), text)
      .transform((map) => Object.entries(map).map(([left, right]): Term => ({ left, operator: '=', right }))),
  ]),
)
  .transform((lists) => lists.flat())
  .refine((list) => list.length > 0, 'Name at least one column.');
