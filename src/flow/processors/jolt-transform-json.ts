import * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { remembering } from '../../language/expression/limits.ts';
import { compileJolt } from '../../language/nifi/jolt/index.ts';
import { writeJson } from '../../language/nifi/json/value.ts';
import { Content } from '../content.ts';
import { checkOption, expression } from '../expressions.ts';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { isInlineJson, jsonOrFile, readJson } from '../text-content.ts';

const OPERATIONS = [
  'chain',
  'shift',
  'default',
  'remove',
  'cardinality',
  'sort',
  'modify-default',
  'modify-overwrite',
  'modify-define',
];
const AS_JSON = { 'mime.type': 'application/json' };

export const joltTransformJson = defineProcessor({
  kind: 'jolt_transform_json',
  nifi: ['JoltTransformJSON'],
  summary: 'Reshapes JSON content by a Jolt specification.',
  example: { jolt_transform: 'shift', jolt_specification: '{"customer": {"name": "buyer"}}' },
  options: z.strictObject({
    jolt_transform: choice(OPERATIONS, {
      ...Object.fromEntries(OPERATIONS.map((name) => [`jolt-transform-${name}`, name])),
      'jolt-transform-card': 'cardinality',
    })
      .prefault('chain')
      .meta({ description: 'The operation. A chain lists several.' }),
    jolt_specification: expression
      .prefault('')
      .meta({ description: 'The specification as JSON text, or the path of a file that holds it.' }),
    pretty_print: flag.default(false).meta({ description: 'Whether the result is indented.' }),
    transform_cache_size: text.optional().meta({ description: 'Has no effect.' }),
    max_string_length: text.optional().meta({ description: 'Has no effect.' }),
  }),
  relationships: ['success', 'failure'],
  check({ jolt_transform, jolt_specification: { constant } }, checker) {
    if (constant === '' && jolt_transform !== 'sort')
      checker.error([], 'There is no jolt_specification.', 'Give it as JSON text, or as the path of a file.');
    else if (constant && isInlineJson(constant))
      checkOption(checker, ['jolt_specification'], () => compileJolt(jolt_transform, constant));
  },
  create({ jolt_transform, jolt_specification, pretty_print }, context) {
    // Only the author may name a file: what an attribute holds is always taken as the specification itself.
    const fixed = jolt_specification.constant && jsonOrFile(jolt_specification.constant, context.root);
    const transformOf = remembering((spec) => compileJolt(jolt_transform, spec));
    if (fixed) transformOf(fixed);
    return {
      each(item, step) {
        const result = transformOf(fixed ?? jolt_specification.evaluate(item))(readJson(item.content));
        step.send(item.with(AS_JSON, Content.of(writeJson(result, pretty_print))), 'success');
      },
    };
  },
});
