import { text } from '../../../definition/fields.ts';
import { csvOptions } from '../csv/options.ts';

export const xlsxOptions = csvOptions.extend({
  sheet: text.optional().meta({ description: "A workbook's sheet, by name or number. By default the first." }),
});
