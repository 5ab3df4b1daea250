import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { attributeNames } from '../attribute-choice.ts';
import { charset } from '../charset.ts';
import { expression, regex } from '../expressions.ts';
import { choice } from '../fields.ts';
import type { Item } from '../item.ts';
import { defineProcessor } from '../processor.ts';
import { logLevel, printable } from './log-message.ts';

const LONGEST_PAYLOAD = 1024 * 1024;

export const logAttribute = defineProcessor({
  kind: 'log_attribute',
  nifi: ['LogAttribute'],
  summary: "Writes each item's attributes to the flow's log.",
  example: { attributes_to_log: 'filename, path' },
  options: z.strictObject({
    log_level: logLevel,
    log_payload: flag.default(false).meta({ description: 'Whether content of up to 1 MB is written too.' }),
    attributes_to_log: attributeNames.default([]).meta({ description: 'Only these names. By default, all.' }),
    attributes_to_log_regular_expression: regex.optional().meta({ description: 'Only names that match.' }),
    attributes_to_ignore: attributeNames.default([]).meta({ description: 'Names to leave out.' }),
    attributes_to_ignore_regular_expression: regex.optional().meta({ description: 'Leaves out names that match.' }),
    log_flowfile_properties: flag.default(true).meta({ description: "Whether the item's size and dates are written." }),
    output_format: choice(['Line per Attribute', 'Single Line'])
      .prefault('Line per Attribute')
      .meta({ description: 'The layout.' }),
    log_prefix: expression.prefault('').meta({ description: 'What comes before the heading.' }),
    character_set: charset,
  }),
  relationships: ['success'],
  create(options, context) {
    const isLogged = (name: string): boolean =>
      (options.attributes_to_log.length === 0 || options.attributes_to_log.includes(name)) &&
      options.attributes_to_log_regular_expression?.matches(name) !== false &&
      !options.attributes_to_ignore.includes(name) &&
      !options.attributes_to_ignore_regular_expression?.matches(name);

    function details(item: Item): string[] {
      const { entryDate, lineageStartDate } = item.identity;
      const facts = {
        entryDate: new Date(entryDate).toISOString(),
        lineageStartDate: new Date(lineageStartDate).toISOString(),
        fileSize: item.size,
      };
      const attributes = [...item.attributes()]
        .filter(([name]) => isLogged(name))
        .sort(([left], [right]) => (left < right ? -1 : 1));
      const payload = () =>
        item.size > LONGEST_PAYLOAD ? '(over 1 MB, not shown)' : options.character_set.glance(item.content.bytes());
      return [
        ...(options.log_flowfile_properties ? Object.entries(facts) : []),
        ...attributes,
        ...(options.log_payload ? [['content', payload()]] : []),
      ].map(([name, value]) => printable(`${name}: ${value}`));
    }

    return {
      each(item, step) {
        const level = options.log_level(item);
        if (level !== undefined) {
          const heading = level + printable(`${options.log_prefix.evaluate(item)} Item ${item.uuid}`.trimStart());
          if (options.output_format === 'Single Line') context.log(`${heading}: ${details(item).join(', ')}`);
          else for (const line of [heading, ...details(item).map((detail) => `  ${detail}`)]) context.log(line);
        }
        step.send(item, 'success');
      },
    };
  },
});
