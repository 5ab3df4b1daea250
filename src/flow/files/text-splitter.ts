import { Failure } from '../../common/failure.ts';
import { type Content, chunksOf, joined, MOST_INLINE } from '../content.ts';
import type { Step } from '../processor.ts';
import type { SplitOptions } from '../processors/split-text.ts';
import { Lines } from './lines.ts';

/** Steps through the splits of one text. */
export class TextSplitter {
  /** How many lines the present split has. */
  lineCount = 0;
  private start = 0;
  private end = 0;
  private lines: Lines;
  /** Whether `lines` stands on a line that no split has yet. */
  private hasLine: boolean;
  private isOnlyHeader: boolean;
  private readonly header: Content;
  private readonly headerAlone: Content;

  /** @param from The `offset` that an earlier splitter had reached. */
  constructor(
    private readonly text: Content,
    private readonly options: SplitOptions,
    from = 0,
  ) {
    const { header_line_count: wanted, header_line_marker_characters, remove_trailing_newlines } = options;
    const lines = new Lines(text);
    const marker = Buffer.from(wanted > 0 ? '' : (header_line_marker_characters ?? ''));
    const isMarked = (): boolean =>
      marker.length > 0 && lines.part(lines.start, lines.end).bytes(marker.length).equals(marker);
    let [count, textEnd, end] = [0, 0, 0];
    for (this.hasLine = lines.next(); this.hasLine && (count < wanted || isMarked()); this.hasLine = lines.next()) {
      [count, textEnd, end] = [count + 1, lines.textEnd, lines.end];
    }
    if (count > 0 && count < wanted) throw new Failure(`It has ${count} of the ${wanted} lines of its header.`);
    this.header = lines.part(0, end);
    this.headerAlone = this.header.slice(0, remove_trailing_newlines ? textEnd : end);
    this.isOnlyHeader = count > 0 && !this.hasLine;
    this.lines = from > 0 ? new Lines(text, from) : lines;
    if (from > 0) this.hasLine = this.lines.next();
  }

  /** Where the next split starts. */
  get offset(): number {
    return this.hasLine ? this.lines.start : this.text.size;
  }

  /** Passes over a split that would be empty. */
  next(): boolean {
    const { lines, header, isOnlyHeader } = this;
    const { line_split_count, maximum_fragment_size, remove_trailing_newlines: trims } = this.options;
    const mostLines = line_split_count || Infinity;
    const mostBytes = (maximum_fragment_size || Infinity) - header.size;
    while (this.hasLine) {
      this.start = this.end = lines.start;
      this.lineCount = 0;
      do {
        if (!trims) this.end = lines.end;
        else if (lines.textEnd > lines.start) this.end = lines.textEnd;
        this.hasLine = lines.next();
      } while (++this.lineCount < mostLines && this.hasLine && lines.end - this.start <= mostBytes);
      if (this.end > this.start || header.size > 0) return true;
    }
    this.isOnlyHeader = false;
    return isOnlyHeader;
  }

  content(step: Step): Content | Promise<Content> {
    if (this.end === this.start) return this.headerAlone;
    const body = this.lines.part(this.start, this.end);
    if (this.header.size === 0) return body;
    return body.size > MOST_INLINE ? step.write(chunksOf([this.header, body])) : joined([this.header, body]);
  }
}
