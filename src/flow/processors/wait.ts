import * as z from 'zod';
import { messageOf } from '../../common/failure.ts';
import { expression, expressionOf } from '../expressions.ts';
import { choice, period } from '../fields.ts';
import type { Item } from '../item.ts';
import { defineProcessor, type Step } from '../processor.ts';
import { cacheName, keyFrom, parseWhole, type Signal, signalsIn } from '../signals.ts';

/** About how long looking at one signal takes, times ten. With many held, expiry is that much less punctual. */
const LOOK_MS = 0.1;
const STARTED = 'wait.start.timestamp';

const options = z.strictObject({
  release_signal_identifier: expression.meta({ description: 'Names the signal.' }),
  distributed_cache_service: cacheName,
  target_signal_count: expressionOf(parseWhole).prefault(1).meta({ description: 'The count that a release uses up.' }),
  signal_counter_name: expression.optional().meta({ description: 'The counter to read. Default: all, summed.' }),
  releasable_flowfile_count: expressionOf(parseWhole)
    .prefault(1)
    .meta({ description: 'How many items one release lets through. 0 is all, while the count stands.' }),
  expiration_duration: period.prefault('10m').meta({ description: 'How long an item waits before it has expired.' }),
  wait_mode: choice(['wait', 'keep'], {
    'Transfer to wait relationship': 'wait',
    'Keep in the upstream connection': 'keep',
  })
    .prefault('wait')
    .meta({ description: 'Whether a waiting item takes the "wait" route, or stays in its queue.' }),
  attribute_copy_mode: choice(['keeporiginal', 'replace'], { 'Replace if present': 'replace' })
    .prefault('keeporiginal')
    .meta({ description: "Whether the signal's attributes replace the item's own." }),
});

type Options = z.output<typeof options>;

/** The signal after it has released this item, or undefined if it does not. */
function afterRelease(signal: Signal, item: Item, options: Options): Signal | undefined {
  if (signal.releasable > 0) return { ...signal, releasable: signal.releasable - 1 };
  const name = options.signal_counter_name?.evaluate(item);
  const counts = (counter: string): boolean => !name || counter === name;
  const [target, releasable] = [options.target_signal_count(item), options.releasable_flowfile_count(item)];
  if (signal.counters.reduce((sum, [counter, count]) => (counts(counter) ? sum + count : sum), 0) < target)
    return undefined;
  if (releasable === 0) return signal;
  let owed = target;
  const counters = signal.counters.map(([counter, count]): [string, number] => {
    const used = counts(counter) ? Math.max(0, Math.min(count, owed)) : 0;
    owed -= used;
    return [counter, count - used];
  });
  return { ...signal, counters, releasable: releasable - 1 };
}

export const wait = defineProcessor({
  kind: 'wait',
  nifi: ['Wait'],
  summary: 'Keeps an item until notify has counted its signal. The signal may come first.',
  options,
  example: { release_signal_identifier: 'batch_done', wait_mode: 'keep' },
  relationships: {
    of: ({ wait_mode }) => ['success', 'expired', 'failure', ...(wait_mode === 'wait' ? ['wait'] : [])],
  },
  failures: ['failure'],
  optionalRoutes: ['wait'],
  isSerial: true,
  create(given, context) {
    const cache = signalsIn(given.distributed_cache_service);
    // An item that would only come straight back is held, and is released as soon as its signal comes.
    const holds = given.wait_mode === 'keep' || context.leads('wait') === 'self';
    /** By their signal. Only those whose signal has changed are looked at again, until one is due to expire. */
    const held = new Map<string, Item[]>();
    const changed = new Set<string>();
    let nextExpiry = Infinity;
    context.wakeOn(cache, (key) => held.has(key) && changed.add(key));

    function decide(item: Item, step: Step, now: number): void {
      const signals = step.shared(cache);
      const key = keyFrom(given.release_signal_identifier, item);
      const signal = signals.get<Signal>(key);
      const after = signal && afterRelease(signal, item, given);
      // A held item is not rewritten, so the start of its wait is kept as state.
      const since = Number(item.get(STARTED)) || step.state.get<number>(item.uuid) || now;
      const left = since + given.expiration_duration - now;
      if (!after && left > 0 && holds) {
        if (since === now) step.state.set(item.uuid, now);
        step.hold(item);
        if (!held.get(key)?.push(item)) held.set(key, [item]);
        nextExpiry = Math.min(nextExpiry, now + Math.max(left, held.size * LOOK_MS));
        return;
      }
      if (since !== now) step.state.delete(item.uuid);
      if (!after && left > 0) {
        step.penalize(item);
        step.send(item.with({ [STARTED]: String(since) }), 'wait');
        return;
      }
      if (after?.releasable === 0 && after.counters.every(([, count]) => count === 0)) signals.delete(key);
      else if (after && after !== signal) signals.set(key, after);
      const copied = signal?.attributes.filter(
        ([name]) => given.attribute_copy_mode === 'replace' || item.get(name) === undefined,
      );
      const total = signal?.counters.reduce((sum, [, count]) => sum + count, 0) ?? 0;
      const counters = [...(signal?.counters ?? []), ['total', total]].map(([name, count]) => [
        `wait.counter.${name}`,
        String(count),
      ]);
      step.send(
        item.with({ ...Object.fromEntries([...(copied ?? []), ...counters]), [STARTED]: null }),
        after ? 'success' : 'expired',
      );
    }

    function decideAll(items: Item[], step: Step): void {
      const now = Date.now();
      for (const item of items) {
        try {
          decide(item, step, now);
        } catch (error) {
          step.fail(item, messageOf(error));
        }
      }
      if (held.size > 0) step.again(nextExpiry - now);
    }

    return {
      batch: decideAll,
      idle(step) {
        const isDue = Date.now() >= nextExpiry;
        const keys = [...(isDue ? held.keys() : changed)];
        const waiting = keys.flatMap((key) => held.get(key) ?? []);
        for (const key of keys) held.delete(key);
        changed.clear();
        if (isDue) nextExpiry = Infinity;
        decideAll(waiting, step);
      },
    };
  },
});
