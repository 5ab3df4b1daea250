import * as z from 'zod';
import { expression, expressionOf, regex } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';
import { cacheName, keyFrom, parseWhole, type Signal, signalsIn } from '../signals.ts';

const NOTIFIED = { notified: 'true' };

export const notify = defineProcessor({
  kind: 'notify',
  nifi: ['Notify'],
  summary: 'Counts a signal, which releases the items that wait for it.',
  options: z.strictObject({
    release_signal_identifier: expression.meta({ description: 'Names the signal.' }),
    distributed_cache_service: cacheName,
    signal_counter_name: expression.prefault('default').meta({ description: 'The counter within the signal.' }),
    signal_counter_delta: expressionOf(parseWhole).prefault(1).meta({ description: 'What to add. 0 resets it.' }),
    attribute_cache_regular_expression: regex.optional().meta({ description: 'Attributes to pass to the waiters.' }),
  }),
  example: { release_signal_identifier: 'batch_done' },
  relationships: ['success', 'failure'],
  create: (options) => ({
    each(item, step) {
      const signals = step.shared(signalsIn(options.distributed_cache_service));
      const key = keyFrom(options.release_signal_identifier, item);
      const signal = signals.get<Signal>(key);
      const [counters, attributes] = [new Map(signal?.counters), new Map(signal?.attributes)];
      const [counter, delta] = [
        options.signal_counter_name.evaluate(item) || 'default',
        options.signal_counter_delta(item),
      ];
      counters.set(counter, delta && delta + (counters.get(counter) ?? 0));
      const passed = options.attribute_cache_regular_expression;
      for (const [name, value] of passed ? item.attributes() : []) {
        if (name !== 'uuid' && passed?.matches(name)) attributes.set(name, value);
      }
      const releasable = delta === 0 ? 0 : (signal?.releasable ?? 0);
      signals.set(key, { counters: [...counters], attributes: [...attributes], releasable } satisfies Signal);
      step.send(item.with(NOTIFIED), 'success');
    },
  }),
});
