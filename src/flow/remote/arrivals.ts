// Finds the remote files that are new and whole. Each is tracked by itself, so one with an old time is found too.
import type { StoredFile } from '../../connectors/storage/storage.ts';
import { choice } from '../fields.ts';
import type { Step } from '../processor.ts';

export const listingStrategy = choice(['timestamps', 'entities', 'none'], {
  'Tracking Timestamps': 'timestamps',
  'Tracking Entities': 'entities',
  'No Tracking': 'none',
})
  .prefault('timestamps')
  .meta({ description: '"none" lists every file each time. The others list each version once.' });

const TIMER_SLACK = 10;

interface Source<File> {
  list(): AsyncIterable<File>;
  /** Whether what has been given is remembered, from run to run. */
  tracks: boolean;
  /** For how many milliseconds a file must be seen unchanged. Another machine's clock cannot tell that. */
  settle: number;
  keyOf?(file: File): string;
}

export class Arrivals<File extends StoredFile> {
  private ready: File[] = [];
  private unsettled = new Map<string, { version: string; since: number }>();
  /** What has been given since the last look at which nothing was unsettled. */
  private readonly given = new Set<string>();

  constructor(private readonly source: Source<File>) {}

  /** Hands `give` up to `most` files, oldest first, and asks for another poll if more are to come. It may answer with those that it gave. */
  async poll(step: Step, most: number, give: (files: File[]) => undefined | Promise<File[]>): Promise<void> {
    if (this.ready.length === 0) await this.look(step);
    const files = this.ready.splice(-most).reverse();
    const sent = (await give(files)) ?? files;
    if (this.source.tracks) for (const file of sent) step.state.set(this.keyOf(file), this.printOf(file));
    for (const file of files) this.given.add(`${this.keyOf(file)} ${this.printOf(file)}`);
    if (this.ready.length > 0) step.again(0);
    else if (this.unsettled.size > 0) step.again(this.source.settle + TIMER_SLACK);
    else this.given.clear();
  }

  private keyOf(file: File): string {
    return this.source.keyOf?.(file) ?? file.path;
  }

  /** With the time, since the same bytes may be delivered again. */
  private printOf({ version, modified }: File): string {
    return `${version} ${modified}`;
  }

  private async look({ state }: Step): Promise<void> {
    const vanished = state.entries<string>();
    const unsettled: typeof this.unsettled = new Map();
    const ready: File[] = [];
    const started = performance.now();
    for await (const file of this.source.list()) {
      const [key, version] = [this.keyOf(file), this.printOf(file)];
      const isKnown = (this.source.tracks && vanished.get(key) === version) || this.given.has(`${key} ${version}`);
      vanished.delete(key);
      if (isKnown) continue;
      const earlier = this.unsettled.get(key);
      const since = earlier?.version === version ? earlier.since : performance.now();
      if (this.source.settle === 0 || started - since >= this.source.settle) ready.push(file);
      else unsettled.set(key, { version, since });
    }
    for (const key of vanished.keys()) state.delete(key);
    this.unsettled = unsettled;
    this.ready = ready.sort((a, b) => a.modified - b.modified).reverse();
  }
}
