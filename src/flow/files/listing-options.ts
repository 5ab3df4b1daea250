import { flag } from '../../definition/fields.ts';
import { expression, regex } from '../expressions.ts';
import { dataSize, period } from '../fields.ts';

/** What get_file and list_file share. */
export const listingFields = {
  input_directory: expression.meta({ description: 'The folder to look in. It must exist.' }),
  file_filter: regex.optional().meta({ description: 'Must match the whole name. Default: no dot at its start.' }),
  path_filter: regex.optional().meta({ description: 'Must match the whole path of the subfolder, such as a/b.' }),
  recurse_subdirectories: flag.prefault(true).meta({ description: 'Looks in the folders within it too.' }),
  ignore_hidden_files: flag.prefault(true).meta({ description: 'Leaves files whose name starts with a dot.' }),
  minimum_file_age: period.prefault(0).meta({ description: 'Leaves files that were modified more lately.' }),
  maximum_file_age: period.optional().meta({ description: 'Leaves files that were modified longer ago.' }),
  minimum_file_size: dataSize.prefault(0).meta({ description: 'Leaves smaller files.' }),
  maximum_file_size: dataSize.optional().meta({ description: 'Leaves larger files.' }),
  settle_time: period.prefault('200ms').meta({ description: 'How long a file must have been unchanged.' }),
};
