import * as z from 'zod';
import { text } from '../../definition/fields.ts';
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
  async create({ json_schema, json_schema_version }, context) {
    const { JsonSchema } = await import('../json-schema.ts');
    const schema = new JsonSchema(jsonOrFile(json_schema, context.root), DRAFTS[json_schema_version]);
    return {
      each(item, step) {
        const faults = schema.faultsOf(readJson(item.content), item.size);
        if (faults.length === 0) return step.send(item, 'valid');
        step.send(item.with({ 'json.validation.errors': faults.slice(0, MOST_ERRORS).join(' ') }), 'invalid');
      },
    };
  },
});
