import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { steadyNow } from '../../connectors/local/clocks.ts';
import { text } from '../../definition/fields.ts';
import { choice, dataSize, parseDataSize, period, whole } from '../fields.ts';
import type { Item } from '../item.ts';
import { defineProcessor } from '../processor.ts';

const options = z.strictObject({
  rate_control_criteria: choice(['data rate', 'flowfile count', 'attribute value', 'data rate or flowfile count'])
    .prefault('data rate')
    .meta({ description: 'What is limited.' }),
  maximum_rate: text.optional().meta({ description: 'A count, or for "data rate" a size such as 1 MB.' }),
  maximum_data_rate: dataSize.optional().meta({ description: 'The size, when both are limited.' }),
  maximum_flowfile_rate: whole.optional().meta({ description: 'The count, when both are limited.' }),
  time_duration: period.prefault('1m').meta({ description: 'No stretch of this length lets more through.' }),
  rate_controlled_attribute: text.optional().meta({ description: 'For "attribute value": it holds the amount.' }),
  grouping_attribute: text.optional().meta({ description: 'Each of its values has a limit of its own.' }),
  rate_exceeded_strategy: choice(['Hold FlowFile', "Route to 'rate exceeded'"])
    .prefault('Hold FlowFile')
    .meta({ description: 'Whether the excess stays queued.' }),
});

type Options = z.output<typeof options>;

interface Limit {
  most: number | undefined;
  amountOf(item: Item): number;
}

function limitsOf(given: Options): Limit[] {
  const { maximum_rate: rate = '', rate_controlled_attribute: attribute = '' } = given;
  const count = /^\s*\d+\s*$/.test(rate) ? Number(rate) : undefined;
  // A bare number is more likely a count whose criteria were left out than a number of bytes.
  const size = count === undefined ? parseDataSize(rate) : undefined;
  const bySize: Limit = { most: given.maximum_data_rate ?? size, amountOf: (item) => item.size };
  const byCount: Limit = { most: given.maximum_flowfile_rate ?? count, amountOf: () => 1 };
  const amountOf = (item: Item): number => {
    if (/^\d{1,15}$/.test(item.get(attribute) ?? '')) return Number(item.get(attribute));
    throw new Failure(`Its "${attribute}" is not a whole number.`);
  };
  return {
    'data rate': [bySize],
    'flowfile count': [byCount],
    'attribute value': [{ most: count, amountOf }],
    'data rate or flowfile count': [bySize, byCount],
  }[given.rate_control_criteria];
}

/** What has passed within the last period, oldest first. */
class Window {
  readonly passed: { until: number; amounts: number[] }[] = [];
  private totals: number[] = [];

  /** Counts these amounts and gives 0, or gives how long to wait. One that is over the limit by itself passes alone. */
  admit(amounts: number[], limits: Limit[], now: number, duration: number): number {
    const { passed } = this;
    while (passed[0] && passed[0].until <= now) this.count(passed.shift()?.amounts ?? [], -1);
    const isOver = limits.some(({ most = 0 }, at) => (this.totals[at] ?? 0) + (amounts[at] ?? 0) > most);
    if (isOver && passed[0]) return passed[0].until - now;
    passed.push({ until: now + duration, amounts });
    this.count(amounts, 1);
    return 0;
  }

  private count(amounts: number[], sign: number): void {
    this.totals = amounts.map((amount, at) => (this.totals[at] ?? 0) + sign * amount);
  }
}

export const controlRate = defineProcessor({
  kind: 'control_rate',
  nifi: ['ControlRate'],
  summary: 'Limits how many items, or bytes, pass in a period. The rest stay queued.',
  options,
  example: { rate_control_criteria: 'flowfile count', maximum_rate: 100, time_duration: '1s' },
  relationships: {
    of: (given) => [
      'success',
      'failure',
      ...(given.rate_exceeded_strategy === 'Hold FlowFile' ? [] : ['rate exceeded']),
    ],
  },
  isSerial: true,
  check(given, checker) {
    if (limitsOf(given).some(({ most }) => !most)) {
      const fix = 'Give a size such as "1 MB", or a count with "rate_control_criteria: flowfile count".';
      checker.error(['maximum_rate'], `There is no limit that suits "${given.rate_control_criteria}".`, fix);
    }
    if (given.rate_control_criteria === 'attribute value' && given.rate_controlled_attribute === undefined) {
      checker.error(['rate_control_criteria'], 'No attribute gives the amount.', 'Add "rate_controlled_attribute".');
    }
  },
  create(given) {
    const { grouping_attribute: grouping, time_duration: duration } = given;
    const limits = limitsOf(given);
    const windows = new Map<string | undefined, Window>();
    let sweepAt = 0;
    return {
      each(item, step) {
        const now = steadyNow();
        if (now > sweepAt) {
          for (const [key, { passed }] of windows) if ((passed.at(-1)?.until ?? 0) <= now) windows.delete(key);
          sweepAt = now + duration;
        }
        const group = grouping && item.get(grouping);
        const window = windows.get(group) ?? new Window();
        windows.set(group, window);
        const delay = window.admit(
          limits.map(({ amountOf }) => amountOf(item)),
          limits,
          now,
          duration,
        );
        if (delay === 0) step.send(item, 'success');
        else if (given.rate_exceeded_strategy !== 'Hold FlowFile') step.send(item, 'rate exceeded');
        else if (grouping) step.defer(item, delay);
        else step.putBack(item, delay);
      },
    };
  },
});
