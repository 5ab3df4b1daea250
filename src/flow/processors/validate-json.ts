import { Validator } from '@cfworker/json-schema';
import * as z from 'zod';
import { Failure, messageOf } from '../../common/failure.ts';
import { text } from '../../definition/fields.ts';
import { writeJson } from '../../language/nifi/json/value.ts';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { jsonOrFile, readJson } from '../text-content.ts';

const DRAFTS = {
  DRAFT_4: '4',
  DRAFT_6: '7',
  DRAFT_7: '7',
  DRAFT_2019_09: '2019-09',
  DRAFT_2020_12: '2020-12',
} as const;
const MOST_ERRORS = 20;

export const validateJson = defineProcessor({
  kind: 'validate_json',
  nifi: ['ValidateJson'],
  summary: 'Checks JSON content against a JSON Schema. An invalid item gets `json.validation.errors`.',
  example: { json_schema: '{"type": "object", "required": ["id"]}' },
  options: z.strictObject({
    json_schema: text.meta({
      description: 'The schema as JSON text, or the path of a file that holds it. No `$ref` is fetched.',
    }),
    json_schema_version: choice(Object.keys(DRAFTS) as (keyof typeof DRAFTS)[])
      .prefault('DRAFT_2020_12')
      .meta({ description: 'The draft that it follows.' }),
    max_string_length: text.optional().meta({ description: 'Has no effect.' }),
  }),
  relationships: ['valid', 'invalid', 'failure'],
  create({ json_schema, json_schema_version }, context) {
    const schema = jsonOrFile(json_schema, context.root);
    let validator: Validator;
    try {
      validator = new Validator(JSON.parse(schema), { defaultDraft: DRAFTS[json_schema_version], shortCircuit: false });
    } catch (error) {
      throw new Failure(`json_schema is not a JSON Schema: ${messageOf(error)}.`, 'Check its syntax.');
    }
    return {
      each(item, step) {
        const { valid, errors } = validator.validate(JSON.parse(writeJson(readJson(item.content))));
        if (valid) return step.send(item, 'valid');
        const causes = errors
          .slice(0, MOST_ERRORS)
          .map(({ instanceLocation, error }) => `${instanceLocation}: ${error}`);
        step.send(item.with({ 'json.validation.errors': causes.join(' ') }), 'invalid');
      },
    };
  },
});
