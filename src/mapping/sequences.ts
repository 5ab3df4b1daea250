// Numbers that go on from one run to the next. They are reserved before use, so a failed run leaves a gap.
import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import { flag, text } from '../definition/fields.ts';
import { extended, type Field, type Relation } from './relation.ts';
import type { Step } from './step.ts';

const LARGEST = 2n ** 63n - 1n;
const whole = text.refine((written) => /^-?\d{1,19}$|[${]/.test(written), 'Write a whole number.');

const longForm = z.strictObject({
  column: text.default('NEXTVAL').meta({ description: 'The column that gets the numbers.' }),
  name: text.optional().meta({ description: 'Steps that give one name, in any mapping, share their numbers.' }),
  start: whole.optional().meta({ description: 'The least number to give. Default 1.' }),
  increment: whole.optional().meta({ description: 'Default 1.' }),
  end: whole.optional().meta({ description: 'The greatest number. Passing it fails the session.' }),
  cycle: z
    .union([whole.refine((written) => !/^(true|false)$/.test(written)), flag])
    .optional()
    .meta({ description: 'After "end", go on from "start", or from this number.' }),
  reset: flag.optional().meta({ description: 'True begins at "start" in every run.' }),
});

export type SequenceOptions = z.output<typeof longForm>;
export const sequenceOptions = z.union([z.string().transform((column): SequenceOptions => ({ column })), longForm]);

function wholeNumber(written: string): bigint {
  if (/^-?\d+$/.test(written)) return BigInt(written);
  throw new Failure(`"${written}" is not a whole number.`, "Correct the sequence's options.");
}

/** Reserves `count` numbers, and gives the SQL for the one at `index`, counted from 0. */
async function reserve(options: SequenceOptions, count: number, index: string, step: Step): Promise<string> {
  const { live } = step.pipeline;
  if (!live) return index;
  const { cycle = false, reset, name = `${step.mapping.name}.${step.name}` } = options;
  const [start, increment] = [wholeNumber(options.start ?? '1'), wholeNumber(options.increment ?? '1')];
  const end = options.end === undefined ? LARGEST : wholeNumber(options.end);
  const again = typeof cycle === 'string' ? wholeNumber(cycle) : start;
  if (increment < 1n || again > end)
    throw new Failure('The sequence does not count up.', 'Check "increment" and "end".');
  const period = (end - again) / increment + 1n;
  let [first, room] = [start, 0n];
  const next = (saved: bigint | undefined): bigint => {
    first = saved === undefined || (saved < start && !cycle) ? start : saved;
    room = first > end ? 0n : (end - first) / increment + 1n;
    const taken = BigInt(count);
    if (taken <= room) return first + taken * increment;
    if (cycle) return again + ((taken - room) % period) * increment;
    throw new Failure(
      `The sequence has ${room} numbers left before ${end}, for ${count} rows.`,
      'Raise "end", or set "cycle".',
    );
  };
  // Rows that an earlier attempt has committed in one place must get the same numbers in the others.
  const record = live.deliveries?.ledger.recordOf(step.name) ?? {};
  if (reset) next(undefined);
  else if (record.numbers?.[1] === count) next(BigInt(record.numbers[0]));
  else await live.surroundings.memory.advance(name, next);
  record.numbers = [String(first), count];
  const straight = `${first} + (${index}) * ${increment}`;
  if (BigInt(count) <= room) return straight;
  return `CASE WHEN ${index} < ${room} THEN ${straight} ELSE ${again} + ((${index} - ${room}) % ${period}) * ${increment} END`;
}

/** The rows, numbered in their order. */
export async function numbered(
  options: SequenceOptions,
  input: Relation,
  step: Step,
): Promise<{ relation: Relation; field: Field }> {
  const stored = await step.store(input, true);
  const field: Field = { name: options.column, id: step.pipeline.name(), type: { type: 'bigint' } };
  const sql = await reserve(options, stored.rows, stored.order[0]?.id ?? '', step);
  return { relation: extended(stored, [`(${sql})::BIGINT AS ${field.id}`]), field };
}
