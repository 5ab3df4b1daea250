import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { escapeCsv } from '../../language/nifi/functions/encoding.ts';
import { javaPattern } from '../../language/nifi/index.ts';
import { attributeNames, CORE_ATTRIBUTES, chosenNames } from '../attribute-choice.ts';
import { Content } from '../content.ts';
import { expressionOf } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';
import { destination } from './evaluate-json-path.ts';

const AS_CSV = { 'mime.type': 'text/csv' };

export const attributesToCsv = defineProcessor({
  kind: 'attributes_to_csv',
  nifi: ['AttributesToCSV'],
  summary: 'Writes attributes as a line of CSV.',
  example: { attribute_list: 'customer, total', include_core_attributes: false, destination: 'flowfile-content' },
  options: z.strictObject({
    attribute_list: expressionOf((list) => attributeNames.parse(list))
      .prefault('')
      .meta({ description: 'The names to write, in order. With no list and no pattern, all are written.' }),
    attributes_regular_expression: expressionOf((pattern) => javaPattern(pattern))
      .optional()
      .meta({ description: 'Adds the names that match.' }),
    destination: destination
      .prefault('flowfile-attribute')
      .meta({ description: 'The attributes `CSVData` and `CSVSchema`, or the content.' }),
    include_core_attributes: flag
      .default(true)
      .meta({ description: 'Whether uuid, filename, path and their kin are added at the end.' }),
    null_value: flag.default(false).meta({ description: 'Whether a missing or empty attribute is written as `null`.' }),
    include_schema: flag.default(false).meta({ description: 'Whether the names are written too.' }),
  }),
  relationships: ['success', 'failure'],
  create: (options) => ({
    each(item, step) {
      const chosen =
        chosenNames(item, options.attribute_list(item), options.attributes_regular_expression?.(item)) ??
        [...item.attributes().keys()].filter((name) => !CORE_ATTRIBUTES.includes(name));
      const core = options.include_core_attributes
        ? CORE_ATTRIBUTES.filter((name) => item.get(name) !== undefined)
        : [];
      const names = [...new Set([...chosen, ...core])];
      const schema = options.include_schema ? names.map(escapeCsv).join(',') : undefined;
      const data = names.map((name) => escapeCsv(item.get(name) || (options.null_value ? 'null' : ''))).join(',');
      if (options.destination === 'flowfile-attribute')
        step.send(item.with({ CSVData: data, CSVSchema: schema }), 'success');
      else step.send(item.with(AS_CSV, Content.of(schema === undefined ? data : `${schema}\n${data}`)), 'success');
    },
  }),
});
