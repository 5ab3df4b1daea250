import { createWriteStream, renameSync, statSync, writeFileSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { Content, MOST_INLINE } from '../content.ts';
import { syncFile } from '../files/sync.ts';
import type { Item } from '../item.ts';
import type { Adoptable } from '../processor.ts';
import type { FlowStore } from '../store/flow-store.ts';
import type { Queue } from '../store/queue.ts';
import { childOf } from './births.ts';

type Chunk = Uint8Array | string;

/** The files that one step makes. Those that no item refers to at its end are deleted. */
export class StepContents {
  private readonly made: string[] = [];

  constructor(private readonly store: FlowStore) {}

  async write(chunks: AsyncIterable<Chunk> | Iterable<Chunk>): Promise<Content> {
    const all = (async function* () {
      yield* chunks;
    })();
    const first: Uint8Array[] = [];
    for (let size = 0; size <= MOST_INLINE; ) {
      const { done, value } = await all.next();
      if (done) return Content.of(Buffer.concat(first));
      const bytes = typeof value === 'string' ? Buffer.from(value) : value;
      first.push(bytes);
      size += bytes.length;
    }
    const whole = async function* (): AsyncGenerator<Chunk> {
      yield Buffer.concat(first);
      yield* all;
    };
    return this.writeFile((path) => pipeline(whole, createWriteStream(path, { highWaterMark: 1024 * 1024 })));
  }

  async writeFile(make: (path: string) => void | Promise<void>): Promise<Content> {
    const path = this.newPath();
    await make(path);
    const content = new Content(path, 0, statSync(path).size);
    if (content.size <= MOST_INLINE) return Content.of(content.bytes());
    await syncFile(path);
    this.store.files.added();
    return content;
  }

  async pathOf(content: Content): Promise<string> {
    const { source, start, size } = content;
    if (typeof source === 'string' && start === 0 && statSync(source).size === size) return source;
    const path = this.newPath();
    await pipeline(content.stream(), createWriteStream(path));
    return path;
  }

  /** The item, with large content moved from memory to a file. */
  storable(item: Item): Item {
    const { source, size } = item.content;
    if (size <= MOST_INLINE || typeof source === 'string') return item;
    const path = this.newPath();
    writeFileSync(path, source.subarray(item.content.start, item.content.start + size), { flush: true });
    this.store.files.added();
    return item.with(undefined, new Content(path, 0, size));
  }

  /** The items are stored first. After a crash, those whose file has come are real, and the rest are still outside. */
  claim<File extends Adoptable>(files: File[], claims: Queue, moved: Map<number, string>): File[] {
    const { store } = this;
    const items = files.map(({ size, attributes }) =>
      childOf(store, [], attributes, new Content(store.files.newPath(), 0, size)),
    );
    store.append(claims, items);
    store.commit();
    store.files.added();
    return files.filter(({ path }, index) => {
      const { id, content } = items[index] as Item;
      try {
        renameSync(path, content.source as string);
        moved.set(id, path);
        return false;
      } catch {
        return true;
      }
    });
  }

  close(): void {
    for (const path of this.made.splice(0)) {
      this.store.files.release(path);
      this.store.files.discard(path);
    }
  }

  private newPath(): string {
    const path = this.store.files.newPath();
    this.store.files.retain(path);
    this.made.push(path);
    return path;
  }
}
