import * as z from 'zod';
import { expression, isTrue } from '../expressions.ts';
import { choice } from '../fields.ts';
import type { Item } from '../item.ts';
import { defineProcessor } from '../processor.ts';

const BY_NAME = 'Route to Property name';
const ALL = "Route to 'matched' if all match";
const ANY = "Route to 'matched' if any matches";

const routed = (name: string) => ({ name, changes: { 'RouteOnAttribute.Route': name } });

export const routeOnAttribute = defineProcessor({
  kind: 'route_on_attribute',
  nifi: ['RouteOnAttribute'],
  summary: 'Routes each item by conditions on its attributes.',
  example: { properties: { large: '${fileSize:gt(1048576)}' } },
  options: z.strictObject({
    routing_strategy: choice([BY_NAME, ALL, ANY], {
      "Route to 'match' if all match": ALL,
      "Route to 'match' if any matches": ANY,
      all: ALL,
      any: ANY,
    })
      .prefault(BY_NAME)
      .meta({ description: 'A copy to each condition that holds, or one item to `matched`.' }),
    properties: z
      .record(
        z.string(),
        expression.refine(
          ({ constant }) => constant === undefined || /^(true|false)$/i.test(constant),
          "Write a condition, such as ${filename:endsWith('.csv')}.",
        ),
      )
      .default({})
      .meta({ description: 'Relationships, each with its condition.' }),
  }),
  relationships: {
    of: ({ routing_strategy, properties }) => [
      ...(routing_strategy === BY_NAME ? Object.keys(properties) : ['matched']),
      'unmatched',
    ],
  },
  create({ routing_strategy, properties }) {
    const routes = Object.entries(properties).map(([name, condition]) => ({
      ...routed(name),
      holds: (item: Item) => isTrue(condition.evaluate(item)),
    }));
    const [matched, unmatched] = [routed('matched'), routed('unmatched')];
    return {
      each(item, step) {
        if (routing_strategy !== BY_NAME) {
          const { name, changes } = routes[routing_strategy === ALL ? 'every' : 'some']((route) => route.holds(item))
            ? matched
            : unmatched;
          return step.send(item.with(changes), name);
        }
        let isSent = false;
        for (const route of routes) {
          if (!route.holds(item)) continue;
          step.send(item.with(route.changes), route.name);
          isSent = true;
        }
        if (!isSent) step.send(item.with(unmatched.changes), 'unmatched');
      },
    };
  },
});
