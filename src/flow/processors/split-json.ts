import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { text } from '../../definition/fields.ts';
import { parseJson } from '../../language/nifi/json/parse.ts';
import { jsonPath } from '../../language/nifi/json/path.ts';
import type { Json } from '../../language/nifi/json/value.ts';
import { Content } from '../content.ts';
import { compiled } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';
import { jsonAsText, nullRepresentation, readJson, wholeText } from '../text-content.ts';

const AS_JSON = { 'mime.type': 'application/json' };

export const splitJson = defineProcessor({
  kind: 'split_json',
  nifi: ['SplitJson'],
  summary: 'Makes an item of each element of a JSON array.',
  example: { jsonpath_expression: '$.orders' },
  options: z.strictObject({
    jsonpath_expression: compiled(jsonPath).meta({ description: 'The array to split.' }),
    null_value_representation: nullRepresentation,
    max_string_length: text.optional().meta({ description: 'Has no effect.' }),
  }),
  relationships: ['split', 'original', 'failure'],
  create: ({ jsonpath_expression: path, null_value_representation }) => ({
    each(item, step) {
      const fragments = step.split(item, 'split', 0);
      const add = (element: Json): void =>
        fragments.add(
          Content.of(jsonAsText(element, null_value_representation)),
          typeof element === 'string' || element === null ? undefined : AS_JSON,
        );
      // The elements of an outermost array are never all in memory, so it may be larger.
      const isStreamed = path.isOutermost && /^\s*\[/.test(item.content.bytes(1024).toString());
      const list = path.read(
        isStreamed ? parseJson(wholeText(item.content, 256, 'JSON array'), add) : readJson(item.content),
      );
      if (!Array.isArray(list))
        throw new Failure(
          `The JSONPath finds ${list === undefined ? 'nothing' : 'something that is not an array'}.`,
          'Check jsonpath_expression against the content.',
        );
      list.forEach(add);
      step.send(item, 'original');
    },
  }),
});
