import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { text } from '../../definition/fields.ts';
import { jsonPath } from '../../language/nifi/json/path.ts';
import { isContainer } from '../../language/nifi/json/value.ts';
import { Content } from '../content.ts';
import { compiled } from '../expressions.ts';
import { choice } from '../fields.ts';
import { defineProcessor, type OptionChecker } from '../processor.ts';
import { jsonAsText, nullRepresentation, readJson } from '../text-content.ts';

export const destination = choice(['flowfile-content', 'flowfile-attribute'], {
  content: 'flowfile-content',
  attribute: 'flowfile-attribute',
});

export function checkPathCount(
  { destination, properties }: { destination: string; properties: object },
  checker: OptionChecker,
): void {
  const count = Object.keys(properties).length;
  if (destination === 'flowfile-content' && count !== 1)
    checker.error(
      ['properties'],
      `The content can take one path, but there are ${count}.`,
      'Give one, or set destination to flowfile-attribute.',
    );
}

export const evaluateJsonPath = defineProcessor({
  kind: 'evaluate_json_path',
  nifi: ['EvaluateJsonPath'],
  summary: 'Reads values from JSON content into attributes, or makes one of them the content.',
  example: { destination: 'flowfile-attribute', properties: { customer: '$.customer.name' } },
  options: z.strictObject({
    destination: destination.prefault('flowfile-content').meta({ description: 'Where the values go.' }),
    return_type: choice(['auto-detect', 'json', 'scalar'])
      .prefault('auto-detect')
      .meta({ description: 'An attribute takes an object or an array only with `json`.' }),
    path_not_found_behavior: choice(['ignore', 'warn', 'skip'])
      .prefault('ignore')
      .meta({ description: 'A missing path gives an empty attribute, or with `skip` none.' }),
    null_value_representation: nullRepresentation,
    max_string_length: text.optional().meta({ description: 'Has no effect.' }),
    properties: z
      .record(z.string(), compiled(jsonPath))
      .default({})
      .meta({ description: 'Names, each with its JSONPath.' }),
  }),
  relationships: ['matched', 'unmatched', 'failure'],
  check: (options, checker) => checkPathCount(options, checker),
  create({ destination, return_type, path_not_found_behavior, null_value_representation, properties }, context) {
    const paths = Object.entries(properties);
    const toContent = destination === 'flowfile-content';
    const wantsScalar = return_type === 'scalar' || (return_type === 'auto-detect' && !toContent);
    return {
      each(item, step) {
        const document = readJson(item.content);
        const changes: Record<string, string> = {};
        for (const [name, path] of paths) {
          const value = path.read(document);
          if (wantsScalar && isContainer(value))
            throw new Failure(`The path of "${name}" gives an object or an array.`, 'Set return_type to json.');
          if (value === undefined && path_not_found_behavior === 'warn')
            context.log(`WARN: The path of "${name}" is missing in item ${item.uuid}.`);
          const found = value === undefined ? undefined : jsonAsText(value, null_value_representation);
          if (toContent)
            return found === undefined
              ? step.send(item, 'unmatched')
              : step.send(item.with(undefined, Content.of(found)), 'matched');
          if (found !== undefined || path_not_found_behavior !== 'skip') changes[name] = found ?? '';
        }
        step.send(item.with(changes), 'matched');
      },
    };
  },
});
