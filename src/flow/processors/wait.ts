import * as z from 'zod';
import { messageOf } from '../../common/failure.ts';
import { expression, expressionOf } from '../expressions.ts';
import { choice, period } from '../fields.ts';
import type { Item } from '../item.ts';
import { defineProcessor, type Step } from '../processor.ts';
import { cacheName, keyFrom, parseWhole, type Signal, signalsIn } from '../signals.ts';
import { type Waiter, WaitingRoom } from '../waiting-room.ts';

const STARTED = 'wait.start.timestamp';
/** Goes with that, if the clock had been set by then. */
const CLOCK_LEAD = 'wait.clock.lead';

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
    const room = new WaitingRoom();
    context.wakeOn(cache, (key) => room.signalled(key));

    function decide(item: Item, step: Step, now: number): Waiter | undefined {
      const signals = step.shared(cache);
      const key = keyFrom(given.release_signal_identifier, item);
      const signal = signals.get<Signal>(key);
      const after = signal && afterRelease(signal, item, given);
      // A held item is not rewritten, so the start of its wait is kept as state.
      const noted = step.state.get<number>(item.uuid);
      const since = Number(item.get(STARTED)) - Number(item.get(CLOCK_LEAD) ?? 0) || noted || now;
      const left = since + given.expiration_duration - now;
      if (!after && left > 0 && holds) {
        if (since === now) step.state.set(item.uuid, now);
        step.hold(item);
        return [item, key, now + left];
      }
      if (noted) step.state.delete(item.uuid);
      if (!after && left > 0) {
        step.penalize(item);
        const ahead = Date.now() - step.now();
        const lead = Math.abs(ahead) < 1000 ? 0 : ahead;
        const started = { [STARTED]: String(since + lead), [CLOCK_LEAD]: lead ? String(lead) : null };
        step.send(item.get(STARTED) ? item : item.with(started), 'wait');
        return undefined;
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
        item.with({ ...Object.fromEntries([...(copied ?? []), ...counters]), [STARTED]: null, [CLOCK_LEAD]: null }),
        after ? 'success' : 'expired',
      );
      return undefined;
    }

    function decideAll(items: Item[], step: Step, now: number): Waiter[] {
      const staying = items.map((item) => {
        try {
          return decide(item, step, now);
        } catch (error) {
          return void step.fail(item, messageOf(error));
        }
      });
      return staying.filter((waiter) => waiter !== undefined);
    }

    function review(step: Step): void {
      const now = step.now();
      const hasSignal = (key: string): boolean => step.shared(cache).get(key) !== undefined;
      room.tidy();
      room.review(now, hasSignal, (items) => decideAll(items, step, now));
      step.again(Math.max(0, room.dueAt - now));
    }

    return {
      batch(items, step) {
        const now = step.now();
        room.tidy();
        room.add(decideAll(items, step, now));
        step.again(Math.max(0, room.dueAt - now));
      },
      idle: review,
    };
  },
});
