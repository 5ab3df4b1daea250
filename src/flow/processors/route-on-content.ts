import * as z from 'zod';
import { charset, unmarked } from '../charset.ts';
import { patternExpression, patternOf } from '../expressions.ts';
import { choice, dataSize } from '../fields.ts';
import { defineProcessor } from '../processor.ts';

const EXACTLY = 'content must match exactly';

export const routeOnContent = defineProcessor({
  kind: 'route_on_content',
  nifi: ['RouteOnContent'],
  summary: 'Sends a copy of each item to every relationship whose pattern its content matches.',
  example: { match_requirement: 'content must contain match', properties: { errors: 'ERROR|FATAL' } },
  options: z.strictObject({
    match_requirement: choice([EXACTLY, 'content must contain match'])
      .prefault(EXACTLY)
      .meta({ description: 'Whether a pattern must match all of the content.' }),
    content_buffer_size: dataSize.prefault('1 MB').meta({ description: 'Only this much of the content is looked at.' }),
    character_set: charset,
    properties: z
      .record(z.string(), patternExpression)
      .default({})
      .meta({ description: 'Relationships, each with its pattern.' }),
  }),
  relationships: { of: ({ properties }) => [...Object.keys(properties), 'unmatched'] },
  create({ match_requirement, content_buffer_size, character_set, properties }) {
    const routes = Object.entries(properties);
    return {
      each(item, step) {
        const text = unmarked(character_set.glance(item.content.bytes(content_buffer_size)));
        const names = routes.flatMap(([name, source]) => {
          const pattern = patternOf(source, item);
          return (match_requirement === EXACTLY ? pattern.matches(text) : pattern.find(text)) ? [name] : [];
        });
        for (const name of names.length > 0 ? names : ['unmatched'])
          step.send(item.with({ 'RouteOnContent.Route': name }), name);
      },
    };
  },
});
