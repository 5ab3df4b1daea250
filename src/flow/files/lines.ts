import { Content, MOST_INLINE } from '../content.ts';

/** Small, as one line that is kept keeps its whole chunk in memory. */
const CHUNK = 64 * 1024;
const [LF, CR] = [10, 13];

/** Steps through the lines of content, which end in LF, CR or CRLF. Offsets count from the content's start. */
export class Lines {
  start = 0;
  /** Where the line's text ends, and where its ending does. */
  textEnd = 0;
  private chunk: Buffer = Buffer.alloc(0);
  private chunkStart = 0;

  constructor(
    private readonly content: Content,
    public end = 0,
  ) {}

  next(): boolean {
    const { size } = this.content;
    let at = this.end;
    if (at >= size) return false;
    this.start = at;
    while (at < size) {
      this.reach(at);
      const { chunk, chunkStart } = this;
      let index = at - chunkStart;
      while (index < chunk.length && chunk[index] !== LF && chunk[index] !== CR) index++;
      at = chunkStart + index;
      if (index < chunk.length) break;
    }
    this.textEnd = at;
    const isPair = at + 1 < size && this.byteAt(at) === CR && this.byteAt(at + 1) === LF;
    this.end = Math.min(size, at + (isPair ? 2 : 1));
    return true;
  }

  /** A small part is in memory, and a large one stays in the content's file. */
  part(from: number, to: number): Content {
    if (to - from > MOST_INLINE) return this.content.slice(from, to);
    const isInChunk = from >= this.chunkStart && to <= this.chunkStart + this.chunk.length;
    return isInChunk
      ? new Content(this.chunk, from - this.chunkStart, to - from)
      : Content.of(this.content.slice(from, to).bytes());
  }

  private byteAt(at: number): number | undefined {
    this.reach(at);
    return this.chunk[at - this.chunkStart];
  }

  private reach(at: number): void {
    if (at < this.chunkStart + this.chunk.length) return;
    this.chunk = this.content.slice(at).bytes(CHUNK);
    this.chunkStart = at;
  }
}
