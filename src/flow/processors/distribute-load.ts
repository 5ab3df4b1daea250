import * as z from 'zod';
import { choice, whole } from '../fields.ts';
import { defineProcessor } from '../processor.ts';

const numbered = (count: number): string[] => Array.from({ length: count }, (_, index) => String(index + 1));

export const distributeLoad = defineProcessor({
  kind: 'distribute_load',
  nifi: ['DistributeLoad'],
  summary: 'Deals items in turn to the relationships 1, 2, 3 and so on.',
  example: { number_of_relationships: 2, properties: { 1: 3 } },
  options: z.strictObject({
    number_of_relationships: whole.pipe(z.number().min(1).max(1000)).prefault(1).meta({ description: 'How many.' }),
    distribution_strategy: choice(['round robin', 'next available', 'overflow']).prefault('round robin').meta({
      description:
        'When a queue is full, round robin rests and next available passes over it. Overflow fills 1 before 2.',
    }),
    properties: z
      .record(z.string(), whole.pipe(z.number().min(1)))
      .default({})
      .meta({ description: 'How many items a relationship gets in each round. Default 1.' }),
  }),
  check({ number_of_relationships: count, properties }, checker) {
    for (const name of Object.keys(properties).filter((each) => !numbered(count).includes(each)))
      checker.error(['properties', name], `There is no relationship "${name}".`, `Write a number from 1 to ${count}.`);
  },
  relationships: { of: (options) => numbered(options.number_of_relationships) },
  isSerial: true,
  avoidsFullRoutes: ({ distribution_strategy: strategy }) => strategy !== 'round robin',
  create({ number_of_relationships: count, distribution_strategy: strategy, properties: weights }, context) {
    return {
      batch(items, step) {
        const rooms = numbered(count).map((name) => (strategy === 'round robin' ? Infinity : context.roomOn(name)));
        let [turn, given] = step.state.get<[number, number]>('turn') ?? [1, 0];
        for (const item of items) {
          if (turn > count || strategy === 'overflow') [turn, given] = [1, 0];
          for (let tried = 0; rooms[turn - 1] === 0 && tried < count; tried++) [turn, given] = [(turn % count) + 1, 0];
          rooms[turn - 1] = Math.max(0, (rooms[turn - 1] as number) - 1);
          step.send(item.with({ 'distribute.load.relationship': String(turn) }), String(turn));
          if (++given >= (weights[turn] ?? 1)) [turn, given] = [turn + 1, 0];
        }
        step.state.set('turn', [turn, given]);
      },
    };
  },
});
