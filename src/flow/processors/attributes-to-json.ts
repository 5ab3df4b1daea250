import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { javaPattern } from '../../language/nifi/index.ts';
import { parseJson } from '../../language/nifi/json/parse.ts';
import { type Json, writeJson } from '../../language/nifi/json/value.ts';
import { attributeNames, CORE_ATTRIBUTES, chosenNames } from '../attribute-choice.ts';
import { Content } from '../content.ts';
import { expressionOf } from '../expressions.ts';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { destination } from './evaluate-json-path.ts';

const AS_JSON = { 'mime.type': 'application/json' };

export const attributesToJson = defineProcessor({
  kind: 'attributes_to_json',
  nifi: ['AttributesToJSON'],
  summary: 'Writes attributes as a JSON object.',
  example: { attributes_list: 'filename, customer', destination: 'flowfile-content' },
  options: z.strictObject({
    attributes_list: attributeNames
      .default([])
      .meta({ description: 'The names to write. With no list and no pattern, all are written.' }),
    attributes_regular_expression: expressionOf((pattern) => javaPattern(pattern))
      .optional()
      .meta({ description: 'Adds the names that match.' }),
    destination: destination
      .prefault('flowfile-attribute')
      .meta({ description: 'The attribute `JSONAttributes`, or the content.' }),
    include_core_attributes: flag
      .default(true)
      .meta({ description: 'Whether "all" takes in uuid, filename, path and their kin.' }),
    null_value: flag
      .default(false)
      .meta({ description: 'Whether a listed attribute that is missing is null, in place of "".' }),
    json_handling_strategy: choice(['ESCAPED', 'NESTED'])
      .prefault('ESCAPED')
      .meta({ description: 'With `NESTED`, a value in braces or brackets is written as JSON.' }),
    pretty_print: flag.default(false).meta({ description: 'Whether it is indented.' }),
  }),
  relationships: ['success', 'failure'],
  create(options) {
    const jsonOf = (value: string | undefined): Json => {
      if (value === undefined) return options.null_value ? null : '';
      return options.json_handling_strategy === 'NESTED' && /^(\{.*\}|\[.*\])$/s.test(value.trim())
        ? parseJson(value)
        : value;
    };
    return {
      each(item, step) {
        const names =
          chosenNames(item, options.attributes_list, options.attributes_regular_expression?.(item)) ??
          [...item.attributes().keys()].filter(
            (name) => options.include_core_attributes || !CORE_ATTRIBUTES.includes(name),
          );
        const json = writeJson(new Map(names.map((name) => [name, jsonOf(item.get(name))])), options.pretty_print);
        step.send(
          options.destination === 'flowfile-content'
            ? item.with(AS_JSON, Content.of(json))
            : item.with({ JSONAttributes: json }),
          'success',
        );
      },
    };
  },
});
