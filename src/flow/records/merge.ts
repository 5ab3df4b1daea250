// The work of merge_record.

import { Failure } from '../../common/failure.ts';
import { withScratch } from '../../connectors/scratch.ts';
import { type Bin, Bins } from '../bins.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import { uniqueAttributes } from '../processors/merge-content.ts';
import type { MergeRecordOptions } from '../processors/merge-record.ts';
import { RecordBuilder } from './builder.ts';
import { recordTools, type Written } from './io.ts';
import { objectsOf } from './objects.ts';

interface Facts {
  count: number;
  /** The names of its fields, or its schema. */
  fields: string;
  /** Those and their types. */
  shape: string;
}

export async function recordMerger(options: MergeRecordOptions, context: ProcessorContext): Promise<Worker> {
  const { read, write } = await recordTools(options, context);
  const known = new WeakMap<Item, Facts>();
  const factsOf = (item: Item) => known.get(item) as Facts;
  const { correlation_attribute_name: correlation } = options;
  const defragments = options.merge_strategy === 'Defragment';
  const bins = new Bins({
    defragments,
    keyOf: (item) => JSON.stringify([correlation && item.get(correlation.evaluate(item)), factsOf(item).fields]),
    entriesOf: (item) => factsOf(item).count,
    shapeOf: (item) => factsOf(item).shape,
    leastEntries: options.minimum_number_of_records,
    mostEntries: options.maximum_number_of_records,
    leastSize: options.minimum_bin_size,
    mostSize: options.maximum_bin_size || Infinity,
    mostAge: options.max_bin_age || Infinity,
    mostBins: options.maximum_number_of_bins || (defragments ? Infinity : 10),
  });

  /** Reads every record, so that a bad one fails its own item and not the bin. */
  async function learn(item: Item): Promise<void> {
    const { columns, schema, read: batches } = await read(item);
    let count = 0;
    for await (const { rows } of batches()) count += rows;
    const fields = schema?.text ?? JSON.stringify(columns.map(({ name }) => name).sort());
    known.set(item, { count, fields, shape: JSON.stringify([columns, fields]) });
  }

  /** Inferred types differ from item to item: 1 in one, and 1.5 or nothing in the next. */
  async function joined({ items, isMixed }: Bin, step: Step): Promise<Written> {
    const { first } = items;
    const { columns, schema } = await read(first);
    async function* batches() {
      for (const item of items) yield* (await read(item)).read();
    }
    if (!isMixed) return write({ columns, schema, read: batches }, first, step);
    return withScratch(async (scratch) => {
      const builder = new RecordBuilder(scratch, columns);
      for (const item of items)
        for await (const batch of objectsOf(await read(item))) for (const record of batch) builder.add(record);
      return write(builder.finish(), first, step);
    });
  }

  function failing(items: () => Iterable<Item>, step: Step): (error: unknown) => void {
    return (error) => {
      if (!(error instanceof Failure)) throw error;
      for (const item of items()) step.fail(item, error.message);
    };
  }

  async function merge(bin: Bin, step: Step): Promise<void> {
    const { items, openedAt, reason } = bin;
    const { content, attributes } = await joined(bin, step);
    const unique = options.attribute_strategy === 'Keep All Unique Attributes' ? uniqueAttributes(items) : undefined;
    const facts = {
      'merge.count': String(items.length),
      'merge.bin.age': String(step.now() - openedAt),
      'merge.reason': reason,
    };
    const merged = step.create(items, { ...unique, ...attributes, ...facts }, content);
    step.send(merged, 'merged');
    const mark = { 'merge.uuid': merged.uuid };
    for (const item of step.unpile(items)) step.send(item.with(mark), 'original');
  }

  async function mergeAll(ready: Bin[], step: Step): Promise<void> {
    for (const bin of ready) await merge(bin, step).catch(failing(() => step.unpile(bin.items), step));
  }

  return {
    async batch(items, step) {
      for (const item of items) await learn(item).catch(failing(() => [item], step));
      await mergeAll(
        bins.add(
          items.filter((item) => known.has(item)),
          step,
        ),
        step,
      );
    },
    idle: (step, isLast) => mergeAll(bins.idle(step, isLast), step),
  };
}
