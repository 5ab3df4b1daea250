import * as z from 'zod';
import { flag, oneOrMore, template, text } from '../../definition/fields.ts';
import { names } from '../definition/fields.ts';
import { declaredColumns, placeFields } from '../definition/file-fields.ts';

export const targetOptions = z.strictObject({
  file: text.optional().meta({ description: 'The file to write. Its folder is made if need be.' }),
  file_per: text
    .optional()
    .meta({ description: 'A column: each of its values gets a file, and replaces the * in "file".' }),
  ...placeFields,
  columns: declaredColumns
    .optional()
    .meta({ description: 'The columns to write, in order, with their types. By default all.' }),
  mode: z
    .enum(['insert', 'append', 'update', 'upsert', 'merge', 'delete', 'truncate', 'replace'])
    .optional()
    .meta({ description: 'By default a file is replaced, and a table follows the update strategy or else inserts.' }),
  key: names.optional().meta({ description: 'The columns by which rows are found. By default the primary key.' }),
  update_as: z
    .enum(['update', 'insert', 'upsert'])
    .optional()
    .meta({ description: 'What a row that is marked DD_UPDATE does.' }),
  allow: oneOrMore(z.enum(['insert', 'update', 'delete']))
    .optional()
    .meta({ description: 'Rows that are marked otherwise are rejected.' }),
  update_sql: template('sql')
    .optional()
    .meta({ description: 'Runs for each row in place of its update, and reads columns as :TU.name.' }),
  commit: flag.optional().meta({
    description: 'True commits it and the targets above it at once, so that the steps below read their rows.',
  }),
  add_columns: flag.optional().meta({ description: 'True adds the columns that an existing table lacks.' }),
});

export type TargetOptions = z.output<typeof targetOptions>;
