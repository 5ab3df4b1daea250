import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { flag, text } from '../../definition/fields.ts';
import type { Content } from '../content.ts';
import { dataSize, whole } from '../fields.ts';
import { TextSplitter } from '../files/text-splitter.ts';
import type { Item } from '../item.ts';
import { defineProcessor, type Fragments, type ProcessorContext, type Step, type Worker } from '../processor.ts';

/** How much it does before it lets other work go on. */
const BYTES_AT_A_STRETCH = 4 * 1024 * 1024;
const SPLITS_AT_A_STRETCH = 1000;

const options = z.strictObject({
  line_split_count: whole.meta({ description: 'The most lines in a split. 0 splits by size only.' }),
  maximum_fragment_size: dataSize.optional().meta({ description: 'The largest split. A longer line stays whole.' }),
  header_line_count: whole.prefault(0).meta({ description: 'How many first lines are repeated in each split.' }),
  header_line_marker_characters: text.optional().meta({ description: 'First lines that start so are the header.' }),
  remove_trailing_newlines: flag.prefault(true).meta({ description: 'Takes line endings off the end of each split.' }),
});

export type SplitOptions = z.output<typeof options>;

/** How far an item has been split. It is committed with the splits. */
interface Progress {
  identifier: string;
  count: number;
  given: number;
  offset: number;
  /** A run that has other options goes on with these, so that the count holds. */
  options: SplitOptions;
}

/** Counts the splits, then gives them as fast as the flow takes them: most never need to be stored. */
class SplitWorker implements Worker {
  private last: { item: Item; splitter: TextSplitter } | undefined;

  constructor(
    private readonly options: SplitOptions,
    private readonly context: ProcessorContext,
  ) {}

  each(item: Item, step: Step): Promise<void> | undefined {
    const progress = step.state.get<Progress>(item.uuid);
    return progress ? this.give(item, progress, step) : this.begin(item, step);
  }

  private async begin(item: Item, step: Step): Promise<void> {
    if (/^(fffe|feff)$/.test(item.content.bytes(2).toString('hex')))
      throw new Failure('It is UTF-16, whose lines cannot be cut apart as bytes.', 'Convert it to UTF-8 first.');
    const splitter = new TextSplitter(item.content, this.options);
    let count = 0;
    for (let pauseAt = BYTES_AT_A_STRETCH; splitter.next(); count++) {
      if (splitter.offset < pauseAt) continue;
      pauseAt = splitter.offset + BYTES_AT_A_STRETCH;
      await setImmediate();
      this.context.signal.throwIfAborted();
    }
    await this.give(item, { identifier: randomUUID(), count, given: 0, offset: 0, options: this.options }, step);
  }

  private give(item: Item, progress: Progress, step: Step): Promise<void> | undefined {
    const { last } = this;
    const isInPlace = last?.item === item && last.splitter.offset === progress.offset;
    const splitter = isInPlace ? last.splitter : new TextSplitter(item.content, progress.options, progress.offset);
    const splits = step.split(item, 'splits', 1, progress);
    const until = Math.min(progress.count, progress.given + Math.min(SPLITS_AT_A_STRETCH, this.context.room()));
    const lastOffset = splitter.offset + BYTES_AT_A_STRETCH;
    let { given } = progress;
    const more = (): Promise<void> | undefined => {
      while (given < until && splitter.offset < lastOffset && splitter.next()) {
        given++;
        const content = splitter.content(step);
        if (content instanceof Promise) return content.then((large) => add(splits, large, splitter)).then(more);
        add(splits, content, splitter);
      }
      this.last = given < progress.count ? { item, splitter } : undefined;
      if (this.last) {
        step.state.set(item.uuid, { ...progress, given, offset: splitter.offset });
        step.putBack(item, 0);
        return undefined;
      }
      if (progress.given > 0) step.state.delete(item.uuid);
      return void step.send(item, 'original');
    };
    return more();
  }
}

function add(splits: Fragments, content: Content, { lineCount }: TextSplitter): void {
  splits.add(content, { 'text.line.count': String(lineCount), 'fragment.size': String(content.size) });
}

export const splitText = defineProcessor({
  kind: 'split_text',
  nifi: ['SplitText'],
  summary: 'Splits text into items of so many lines or bytes, in flat memory.',
  options,
  example: { line_split_count: 1000, header_line_count: 1 },
  relationships: ['splits', 'original', 'failure'],
  check({ line_split_count, maximum_fragment_size }, checker) {
    if (line_split_count > 0 || maximum_fragment_size) return;
    checker.error(['line_split_count'], 'Nothing limits a split.', 'Give a count above 0, or "maximum_fragment_size".');
  },
  create: (given, context) => new SplitWorker(given, context),
});
