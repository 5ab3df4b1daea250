import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { javaPattern } from '../../language/nifi/index.ts';
import { type Expression, expression, expressionOf, isTrue, type Supplied } from '../expressions.ts';
import { choice } from '../fields.ts';
import type { Item } from '../item.ts';
import { defineProcessor } from '../processor.ts';

const STATELESS = 'Do not store state';

const values = z.record(z.string(), expression).default({});

const rule = z.strictObject({
  name: text.meta({ description: 'Written to `UpdateAttribute.matchedRule`.' }),
  conditions: z.array(expression).meta({ description: 'All must be true.' }),
  actions: values.meta({ description: 'Attributes and their values. They win over `properties`.' }),
});

function evaluated(entries: [string, Expression][], item?: Item, supplied?: Supplied): Record<string, string | null> {
  const changes: Record<string, string | null> = {};
  for (const [name, value] of entries) changes[name] = value.evaluate(item, supplied);
  return changes;
}

export const updateAttribute = defineProcessor({
  kind: 'update_attribute',
  nifi: ['UpdateAttribute'],
  summary: 'Sets and deletes attributes. Every value is computed from the attributes that the item came with.',
  example: { properties: { filename: "${filename:substringBeforeLast('.')}.json" } },
  options: z.strictObject({
    properties: values.meta({ description: 'Attributes and their values.' }),
    delete_attributes_expression: expressionOf((pattern) => javaPattern(pattern))
      .optional()
      .meta({ description: 'A pattern. Incoming attributes whose whole name matches are deleted.' }),
    store_state: choice([STATELESS, 'Store state locally'])
      .prefault(STATELESS)
      .meta({ description: 'Whether the values are also kept, for `getStateValue` to read with the next item.' }),
    stateful_variables_initial_value: text.optional().meta({ description: 'What `getStateValue` gives at first.' }),
    cache_value_lookup_cache_size: text.optional().meta({ description: 'Has no effect.' }),
    rules: z
      .array(rule)
      .default([])
      .meta({ description: "NiFi's advanced rules: values that are set only when conditions hold." }),
    flowfile_policy: choice(['USE_CLONE', 'USE_ORIGINAL'])
      .prefault('USE_CLONE')
      .meta({ description: 'When several rules hold: a copy for each, or all on one item, in order.' }),
  }),
  relationships: { of: ({ store_state }) => (store_state === STATELESS ? ['success'] : ['success', 'set state fail']) },
  failures: ['set state fail'],
  create(options) {
    const { rules, delete_attributes_expression: deleted, stateful_variables_initial_value: initial } = options;
    const entries = Object.entries(options.properties);
    const isStateful = options.store_state !== STATELESS;
    if (!isStateful && !deleted && rules.length === 0) {
      const fixed = entries.every(([, value]) => value.constant !== undefined) ? evaluated(entries) : undefined;
      return { each: (item, step) => step.send(item.with(fixed ?? evaluated(entries, item)), 'success') };
    }
    return {
      each(item, step) {
        const supplied = isStateful
          ? { get: () => undefined, state: (key: string) => step.state.get<string>(key) ?? initial }
          : undefined;
        const holding = rules.filter(({ conditions }) =>
          conditions.every((each) => isTrue(each.evaluate(item, supplied))),
        );
        const copies =
          options.flowfile_policy === 'USE_CLONE' && holding.length > 1 ? holding.map((each) => [each]) : [holding];
        const pattern = deleted?.(item);
        const doomed = pattern ? [...item.attributes().keys()].filter((name) => pattern.matches(name)) : [];
        const results = copies.map((applied) => {
          const actions = Object.assign({}, options.properties, ...applied.map((each) => each.actions));
          return { changes: evaluated(Object.entries(actions), item, supplied), last: applied.at(-1) };
        });
        for (const { changes, last } of results) {
          if (isStateful) for (const [name, value] of Object.entries(changes)) step.state.set(name, value);
          if (last) changes['UpdateAttribute.matchedRule'] = last.name;
          for (const name of doomed) changes[name] = null;
          step.send(item.with(changes), 'success');
        }
      },
    };
  },
});
