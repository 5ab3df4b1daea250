// The options that sources and targets share.
import * as z from 'zod';
import { fileOptions } from '../../connectors/files/options.ts';
import { delimitedOptions } from '../../connectors/formats/delimited/delimited.ts';
import { bytesOf, parsePicture } from '../../connectors/formats/fixed-width/cobol.ts';
import { fixedWidthOptions, type PlacedColumn } from '../../connectors/formats/fixed-width/fixed-width.ts';
import { parsed } from '../../connectors/formats/options.ts';
import { count, template, text } from '../../definition/fields.ts';
import { toPlain } from '../../definition/yaml-node.ts';
import { isNumber } from '../../language/expression/types.ts';
import type { Step } from '../step.ts';
import { columnType, type DeclaredType } from './fields.ts';

const longColumn = z.strictObject({
  type: columnType.optional().meta({ description: 'The type that its values are converted to.' }),
  from: text.optional().meta({ description: "The name that it has in the source, or in a target's input." }),
  format: text.optional().meta({ description: 'How a date is written, as for TO_DATE.' }),
  width: count.optional().meta({ description: 'Fixed width: its bytes. By default the size of its type or picture.' }),
  offset: z
    .number()
    .int()
    .min(0)
    .optional()
    .meta({ description: 'Fixed width: the bytes before it. By default it follows the last.' }),
  picture: parsed(parsePicture, 'Write a picture such as X(10) or S9(7)V99.')
    .optional()
    .meta({ description: "Fixed width: COBOL's PICTURE." }),
  usage: z
    .enum(['display', 'packed', 'binary'])
    .optional()
    .meta({ description: 'With a picture: packed is COMP-3, and binary is COMP.' }),
});

type LongColumn = z.output<typeof longColumn>;
export type DeclaredColumn = LongColumn & { name: string };

function withType(name: string, column: LongColumn): DeclaredColumn {
  const { picture, format } = column;
  const pictured: DeclaredType | undefined =
    picture?.scale === undefined ? undefined : { type: 'decimal', precision: picture.size, scale: picture.scale };
  return {
    name,
    ...column,
    type: column.type ?? pictured ?? (format === undefined ? undefined : { type: 'datetime' }),
  };
}

export const declaredColumns: z.ZodType<DeclaredColumn[]> = z
  .union([
    z.array(text.transform((name): DeclaredColumn => ({ name }))),
    z
      .record(
        z.string(),
        z.union([
          longColumn,
          columnType.transform((type): LongColumn => ({ type })),
          z.null().transform((): LongColumn => ({})),
        ]),
      )
      .transform((columns) => Object.entries(columns).map(([name, column]) => withType(name, column))),
  ])
  .refine((columns) => columns.length > 0, 'Name at least one column.');

const orEmpty = <Options extends object>(schema: z.ZodType<Options>) =>
  z.union([z.union([z.null(), z.literal(true)]).transform(() => ({}) as Options), schema]).optional();

const { format: formatField, filename_column: _, compression: __, tables: ___, ...formatFields } = fileOptions.shape;

export const placeFields = {
  ...formatFields,
  format: formatField.meta({ description: "The file's format, where its extension does not say. Default csv." }),
  delimited: orEmpty(delimitedOptions).meta({
    description: "A delimited file by PowerCenter's rules, whose columns go by position.",
  }),
  fixed_width: orEmpty(fixedWidthOptions).meta({ description: 'A file whose columns have fixed widths.' }),
  connection: text.optional().meta({ description: "A connection's name, or a URL." }),
  table: text.optional().meta({ description: 'A table of the connection, as name or schema.name.' }),
  pre_sql: template('sql').optional().meta({ description: 'Statements to run on the connection first.' }),
  post_sql: template('sql')
    .optional()
    .meta({ description: 'Statements to run on the connection once the rows are written.' }),
};

export type Place = z.output<z.ZodObject<typeof placeFields>>;

/** The options of the file formats as they were written, which is how the formats take them. */
export function formatOptions(step: Step): Record<string, unknown> {
  const written = Object.entries(toPlain(step.plan.body) as object).filter(([key]) => Object.hasOwn(formatFields, key));
  return step.pipeline.live?.values.fill(Object.fromEntries(written)) ?? Object.fromEntries(written);
}

/** Reports the options that cannot go together. */
export function checkPlace(
  options: Place,
  isFile: boolean,
  databaseOnly: string[],
  fileOnly: string[],
  step: Step,
): void {
  const { delimited, fixed_width, connection } = options;
  const isGiven = (key: string) => Reflect.get(options, key) !== undefined;
  if (isFile === (connection !== undefined))
    step.problem('', `"${step.name}" takes either "file" or "connection".`, 'Give exactly one of them.');
  else if (isFile) {
    for (const key of ['table', 'pre_sql', 'post_sql', ...databaseOnly].filter(isGiven))
      step.problem(key, `"${key}" is for a connection, not a file.`, 'Remove it.');
  } else {
    const keys = [...Object.keys(formatFields), 'format', 'delimited', 'fixed_width', ...fileOnly];
    for (const key of keys.filter(isGiven))
      step.problem(key, `"${key}" is for a file.`, 'Remove it, or set it on the connection.');
  }
  if (delimited && fixed_width)
    step.problem('fixed_width', 'A file is "delimited" or "fixed_width", not both.', 'Remove one.');
  for (const key of isFile && (delimited || fixed_width) ? Object.keys(formatOptions(step)) : []) {
    step.problem(
      key,
      `"${key}" has no effect here.`,
      `Put the file's options under "${delimited ? 'delimited' : 'fixed_width'}".`,
    );
  }
  if (connection !== undefined) step.mapping.checkConnection?.(connection, step.locate(connection));
}

/** Where each column stands in a record. Only a fixed-width file must know the widths. */
export function placed(columns: DeclaredColumn[], isFixed: boolean, step: Step): PlacedColumn[] {
  let next = 0;
  return columns.map(({ name, type, format, picture, usage, ...given }) => {
    const width = given.width ?? (picture ? bytesOf(picture, usage) : type?.precision);
    if (isFixed && width === undefined)
      step.problem(name, `The column "${name}" has no width.`, 'Give it "width", or a type with a size.');
    const offset = given.offset ?? next;
    next = offset + (width ?? 0);
    const kind = type && isNumber(type.type) ? 'number' : type?.type === 'datetime' ? 'date' : 'text';
    return { name, kind, offset, width: width ?? 0, picture, usage };
  });
}

/** For the plan. A URL may hold a password, so only its scheme is shown. */
export const shownConnection = (connection: string): string => connection.replace(/^(\w+:)\/\/.*/s, '$1//…');
