// Bytes on their way to being content: in memory while they are few, and then in a temporary file.
import { appendFileSync } from 'node:fs';
import type { Scratch } from '../connectors/scratch.ts';
import { Content } from './content.ts';
import type { Step } from './processor.ts';

const MOST_IN_MEMORY = 1 << 20;

export class Spool {
  private held: Buffer[] = [];
  private heldSize = 0;
  private path?: string;
  size = 0;

  constructor(private readonly scratch: Scratch) {}

  add(bytes: Buffer): void {
    this.held.push(bytes);
    this.size += bytes.length;
    this.heldSize += bytes.length;
    if (this.heldSize > MOST_IN_MEMORY) this.flush();
  }

  /** To be read while the scratch lasts. For an item, pass it to `keep`. */
  finish(): Content {
    if (this.path === undefined) return Content.of(Buffer.concat(this.held));
    return new Content(this.flush(), 0, this.size);
  }

  private flush(): string {
    this.path ??= this.scratch.newPath();
    appendFileSync(this.path, Buffer.concat(this.held));
    [this.held, this.heldSize] = [[], 0];
    return this.path;
  }
}

/** A spool's bytes as content that the flow owns. */
export function keep(content: Content, step: Step): Content | Promise<Content> {
  return typeof content.source === 'string' ? step.write(content.stream()) : content;
}
