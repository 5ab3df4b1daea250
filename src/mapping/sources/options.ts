import type * as z from 'zod';
import { flag, oneOrMore, template, text } from '../../definition/fields.ts';
import { sortKeys } from '../definition/fields.ts';
import { declaredColumns, placeFields } from '../definition/file-fields.ts';

export const sourceFields = {
  file: oneOrMore(text).optional().meta({ description: 'A file, a pattern such as in/*.csv, or a list of these.' }),
  file_list: text.optional().meta({ description: 'A file that names the files to read, one a line.' }),
  file_name_column: text.optional().meta({ description: "A column that gets the path of each row's file." }),
  ...placeFields,
  query: template('sql').optional().meta({ description: 'A SELECT that takes the place of "table" and "where".' }),
  where: template('sql').optional().meta({ description: "A condition in the connection's SQL." }),
  columns: declaredColumns
    .optional()
    .meta({ description: 'The columns to read, with their types. A flat file or a query may give them by position.' }),
  distinct: flag.optional().meta({ description: 'Keeps only the first of equal rows.' }),
  order_by: sortKeys.optional().meta({ description: 'Sorts the rows.' }),
};

export type SourceOptions = z.output<z.ZodObject<typeof sourceFields>>;
