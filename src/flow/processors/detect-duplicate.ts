import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { period } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { cacheName, keyFrom } from '../signals.ts';

const SHORTEST_SWEEP = 60_000;

type Sighting = [at: number, description: string];

export const detectDuplicate = defineProcessor({
  kind: 'detect_duplicate',
  nifi: ['DetectDuplicate'],
  summary: 'Tells items whose identifier has been seen before, in this run or an earlier one.',
  options: z.strictObject({
    cache_entry_identifier: expression.prefault('${hash.value}').meta({ description: 'What makes two the same.' }),
    flowfile_description: expression.prefault('').meta({ description: 'Of the first. Its duplicates are given it.' }),
    age_off_duration: period.optional().meta({ description: 'How long after its first sighting one is forgotten.' }),
    cache_the_entry_identifier: flag.prefault(true).meta({ description: 'If false, it only looks.' }),
    distributed_cache_service: cacheName,
  }),
  example: { cache_entry_identifier: 'daily', age_off_duration: '1d' },
  relationships: ['non-duplicate', 'duplicate', 'failure'],
  isSerial: true,
  create(options) {
    const life = options.age_off_duration ?? Infinity;
    let sweepAt = life < Infinity ? 0 : Infinity;
    return {
      each(item, step) {
        const [seen, now] = [step.shared(`seen ${options.distributed_cache_service}`), step.now()];
        if (now > sweepAt) {
          for (const [key, [at]] of seen.entries<Sighting>()) if (at + life < now) seen.delete(key);
          sweepAt = now + Math.max(life, SHORTEST_SWEEP);
        }
        const key = keyFrom(options.cache_entry_identifier, item);
        const first = seen.get<Sighting>(key);
        if (first && now <= first[0] + life) {
          return step.send(item.with({ 'original.flowfile.description': first[1] }), 'duplicate');
        }
        if (options.cache_the_entry_identifier) seen.set(key, [now, options.flowfile_description.evaluate(item)]);
        step.send(item, 'non-duplicate');
      },
    };
  },
});
