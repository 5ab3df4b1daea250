import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { messageOf } from '../../common/failure.ts';
import { flag } from '../../definition/fields.ts';
import { type Bin, Bins } from '../bins.ts';
import { Content, chunksOf, joined } from '../content.ts';
import { type Expression, expression } from '../expressions.ts';
import { choice, dataSize, period, whole } from '../fields.ts';
import { pathFrom } from '../files/paths.ts';
import type { Item } from '../item.ts';
import { defineProcessor, type Step } from '../processor.ts';
import { isDiskFull } from '../store/database.ts';

const MOST_JOINED_IN_MEMORY = 4 * 1024 * 1024;

const options = z.strictObject({
  merge_strategy: choice(['Bin-Packing Algorithm', 'Defragment'], { bin_packing: 'Bin-Packing Algorithm' })
    .prefault('Bin-Packing Algorithm')
    .meta({ description: 'Fills bins to their limits, or puts the fragments of a split together in order.' }),
  merge_format: choice(['Binary Concatenation', 'TAR', 'ZIP', 'Avro', 'FlowFile Stream, v3', 'FlowFile Stream, v2'])
    .prefault('Binary Concatenation')
    .meta({ description: 'How the contents are joined.' }),
  attribute_strategy: choice(['Keep Only Common Attributes', 'Keep All Unique Attributes'])
    .prefault('Keep Only Common Attributes')
    .meta({ description: 'Keeps the attributes that all items share, or all on which no two disagree.' }),
  correlation_attribute_name: expression.optional().meta({ description: 'Items with one value of it share a bin.' }),
  minimum_number_of_entries: whole.prefault(1).meta({ description: 'A bin with fewer items waits.' }),
  maximum_number_of_entries: whole.prefault(1000).meta({ description: 'A bin with this many leaves.' }),
  minimum_group_size: dataSize.prefault(0).meta({ description: 'A smaller bin waits.' }),
  maximum_group_size: dataSize.optional().meta({ description: 'A bin leaves before it would be larger.' }),
  max_bin_age: period.optional().meta({ description: 'A bin this old leaves, whatever it holds.' }),
  maximum_number_of_bins: whole
    .optional()
    .meta({ description: 'The oldest bin leaves to make room. Default 5, and no limit for Defragment.' }),
  delimiter_strategy: choice(['Do Not Use Delimiters', 'Text', 'Filename'])
    .optional()
    .meta({ description: 'Whether the next three are texts or paths. Default: texts.' }),
  header: expression.optional().meta({ description: 'Goes before the first item.' }),
  footer: expression.optional().meta({ description: 'Goes after the last item.' }),
  demarcator: expression.optional().meta({ description: 'Goes between items.' }),
  keep_path: flag.prefault(false).meta({ description: 'Names entries of an archive with their "path".' }),
  compression_level: whole.pipe(z.number().max(9)).prefault(1).meta({ description: 'For ZIP, from 0 to 9.' }),
});

const { merge_strategy, attribute_strategy, correlation_attribute_name, max_bin_age } = options.shape;

/** Those that merge_record has too. */
export const mergeFields = { merge_strategy, attribute_strategy, correlation_attribute_name, max_bin_age };

type Options = z.output<typeof options>;

export function uniqueAttributes(items: Iterable<Item>): Record<string, string | null> {
  const found = new Map<string, string | null>();
  for (const item of items) {
    for (const [name, value] of item.layers.all())
      found.set(name, found.has(name) && found.get(name) !== value ? null : value);
  }
  return Object.fromEntries(found);
}

class Merger {
  constructor(
    private readonly options: Options,
    private readonly root: string,
    private readonly keepsOriginals: boolean,
  ) {}

  /** Returns no promise when every bin is small. */
  mergeAll(bins: Bin[], step: Step): Promise<void> | undefined {
    const failed = ({ items }: Bin, error: unknown): void => {
      if (isDiskFull(error)) throw error;
      for (const item of step.unpile(items)) step.fail(item, messageOf(error));
    };
    for (const [index, bin] of bins.entries()) {
      try {
        const pending = this.merge(bin, step)?.catch((error: unknown) => failed(bin, error));
        if (pending) return pending.then(() => this.mergeAll(bins.slice(index + 1), step));
      } catch (error) {
        failed(bin, error);
      }
    }
    return undefined;
  }

  private merge(bin: Bin, step: Step): Promise<void> | undefined {
    if (this.options.merge_format !== 'Binary Concatenation') return this.pack(bin, step);
    const parts = this.partsOf(bin.items);
    if (bin.size > MOST_JOINED_IN_MEMORY || bin.items.shelved.length > 0)
      return step.write(chunksOf(parts)).then((all) => this.send(bin, all, step));
    return void this.send(bin, joined([...parts]), step);
  }

  private *partsOf(items: Bin['items']): Generator<Content> {
    const { header, footer, demarcator } = this.options;
    const { first } = items;
    const between = this.delimiter(demarcator, first);
    let before = this.delimiter(header, first);
    for (const { content } of items) {
      if (before.size > 0) yield before;
      yield content;
      before = between;
    }
    yield this.delimiter(footer, first);
  }

  private async pack(bin: Bin, step: Step): Promise<void> {
    const { PACKAGES } = await import('../files/packages.ts');
    const format = PACKAGES[this.options.merge_format];
    if (format) this.send(bin, await format.pack(bin.items, this.options, step), step, format);
  }

  private delimiter(written: Expression | undefined, item: Item | undefined): Content {
    const { delimiter_strategy: strategy } = this.options;
    if (!written || strategy === 'Do Not Use Delimiters') return Content.empty;
    return Content.of(
      strategy === 'Filename' ? readFileSync(pathFrom(written, item, this.root)) : written.evaluate(item),
    );
  }

  private send(
    { items, openedAt, reason }: Bin,
    content: Content,
    step: Step,
    format?: { mimeType: string; extension: string },
  ): void {
    const { attribute_strategy } = this.options;
    const isUnique = attribute_strategy === 'Keep All Unique Attributes';
    const joint = step.create(items, isUnique ? uniqueAttributes(items) : undefined, content);
    const name =
      (items.length === 1 && items.first.get('filename')) ||
      joint.get('segment.original.filename') ||
      `${openedAt}${String(joint.id).padStart(6, '0')}`;
    const merged = joint.with({
      filename: name + (format?.extension ?? ''),
      'mime.type': format?.mimeType ?? joint.get('mime.type') ?? 'application/octet-stream',
      'merge.count': String(items.length),
      'merge.bin.age': String(step.now() - openedAt),
      'merge.reason': reason,
    });
    step.send(merged, 'merged');
    const mark = { 'merge.uuid': merged.uuid };
    for (const item of step.unpile(items)) step.send(this.keepsOriginals ? item.with(mark) : item, 'original');
  }
}

export const mergeContent = defineProcessor({
  kind: 'merge_content',
  nifi: ['MergeContent'],
  summary: 'Joins items into one: end to end, or as an archive. Items in a bin stay in their durable queue.',
  options,
  example: { minimum_number_of_entries: 100, max_bin_age: '1m', demarcator: '\n' },
  relationships: ['merged', 'original', 'failure'],
  isSerial: true,
  check(given, checker) {
    if (given.minimum_number_of_entries > given.maximum_number_of_entries && given.merge_strategy !== 'Defragment') {
      const fix = `Raise "maximum_number_of_entries", which is ${given.maximum_number_of_entries}.`;
      checker.error(['minimum_number_of_entries'], 'The minimum is above the maximum.', fix);
    }
    if (given.minimum_group_size > (given.maximum_group_size ?? Infinity)) {
      checker.error(['minimum_group_size'], 'The minimum is above the maximum.', 'Raise "maximum_group_size".');
    }
  },
  create(given, context) {
    const { correlation_attribute_name: correlation } = given;
    const defragments = given.merge_strategy === 'Defragment';
    const bins = new Bins({
      defragments,
      keyOf: (item) => (correlation && item.get(correlation.evaluate(item))) ?? '',
      leastEntries: given.minimum_number_of_entries,
      mostEntries: given.maximum_number_of_entries,
      leastSize: given.minimum_group_size,
      mostSize: given.maximum_group_size || Infinity,
      mostAge: given.max_bin_age || Infinity,
      mostBins: given.maximum_number_of_bins || (defragments ? Infinity : 5),
    });
    const merger = new Merger(given, context.root, context.leads('original') !== 'end');
    return {
      batch: (items, step) => merger.mergeAll(bins.add(items, step), step),
      idle: (step, isLast) => merger.mergeAll(bins.idle(step, isLast), step),
    };
  },
});
