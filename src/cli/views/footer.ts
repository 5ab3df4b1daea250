import { stripVTControlCharacters } from 'node:util';
import { type Stream, write } from '../output.ts';

const FRAME = 100;
/** Lines that are slow to work out, as a very large run's are, are kept for this many times as long. */
const REST = 20;

/** Lines at the bottom of a terminal that are redrawn in place, while other text scrolls by above them. */
export class Footer {
  private height = 0;
  private above = '';
  private shown = '';
  private lines: string[] = [];
  private staleAt = 0;
  private readonly timer = setInterval(() => this.draw(this.latest()), FRAME).unref();

  constructor(
    private readonly stream: Stream,
    private readonly render: () => string[],
  ) {}

  print(text: string): void {
    this.above += stripVTControlCharacters(text).replace(/\r/g, '\n');
  }

  /** Leaves these lines in its place. */
  close(lines: string[]): void {
    clearInterval(this.timer);
    this.above += lines.map((line) => `${line}\n`).join('');
    this.draw([]);
  }

  private latest(): string[] {
    const began = performance.now();
    if (began < this.staleAt) return this.lines;
    this.lines = this.render();
    this.staleAt = began + (performance.now() - began) * REST;
    return this.lines;
  }

  private draw(lines: string[]): void {
    // With wrapping off, a long line is cut and the footer's height stays known.
    const footer = lines.length > 0 ? `\x1b[?7l${lines.join('\n')}\x1b[?7h\n` : '';
    if (footer === this.shown && this.above === '') return;
    write(this.stream, `${this.height > 0 ? `\r\x1b[${this.height}A\x1b[J` : ''}${this.above}${footer}`);
    this.height = lines.length;
    this.above = '';
    this.shown = footer;
  }
}
