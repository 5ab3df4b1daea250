// What a session changes, held back until every step has succeeded. Each database commits once, and then the files.
import type { ConnectionSettings } from '../../connectors/connector.ts';
import { localPath } from '../../connectors/local-path.ts';
import type { Surroundings } from '../surroundings.ts';
import type { Tally } from '../tally.ts';
import { type Delivery, Destination } from './destination.ts';
import { Drafts, realPath } from './drafts.ts';
import type { Ledger } from './ledger.ts';
import { commitAll, type Pending } from './pending.ts';

interface Placed {
  /** Sorted by this, sessions take their locks in one order. */
  key: string;
  /** A path, or else a URL. */
  place: string;
  isFolder: boolean;
  destination: Destination;
}

export class Deliveries {
  private readonly destinations = new Map<string, Placed>();
  private readonly drafts = new Drafts();
  private readonly placesRead = new Set<string>();

  constructor(
    readonly ledger: Ledger,
    private readonly tally: Tally,
    private readonly surroundings: Surroundings,
  ) {}

  /** What is read and then replaced or updated may come out otherwise the second time. */
  noteRead(from: ConnectionSettings | string): void {
    this.placesRead.add(typeof from === 'string' ? realPath(from) : this.placed(from).place);
  }

  /** Connections that lead to one place share a transaction. */
  add(settings: ConnectionSettings, step: string, delivery: Delivery): void {
    const part = this.ledger.enter(step, delivery.label);
    if (!part) return;
    const placed = this.placed(settings);
    if (!this.destinations.has(placed.key)) this.destinations.set(placed.key, placed);
    this.destinations.get(placed.key)?.destination.entries.push({ part, delivery });
  }

  /** Where to write a file until the commit. Undefined if an earlier attempt has put it in place. */
  draftOf(path: string, label: string, step: string, appends: boolean): string | undefined {
    const part = this.ledger.enter(step, label);
    return part && this.drafts.add(path, part, appends);
  }

  /** Commits one delivery ahead of the others. Gives false if an earlier attempt has done so. */
  async commitAlone(settings: ConnectionSettings, step: string, delivery: Delivery): Promise<boolean> {
    const [part, placed] = [this.ledger.enter(step, delivery.label), this.placed(settings)];
    if (!part) return false;
    placed.destination.entries.push({ part, delivery });
    await this.commitThese([placed], () => [], false);
    return true;
  }

  /** Commits all that has been added so far. */
  commit(isFinal: boolean): Promise<void> {
    const sorted = [...this.destinations.values()].sort((one, other) => (one.key < other.key ? -1 : 1));
    this.destinations.clear();
    return this.commitThese(sorted, () => this.drafts.take(this.wasRead, this.surroundings.kill), isFinal);
  }

  discard(): void {
    this.drafts.discard();
  }

  private async commitThese(sorted: Placed[], takeDrafts: () => Pending[], isFinal: boolean): Promise<void> {
    const { ledger, surroundings } = this;
    const { signal } = surroundings;
    // It follows the session's cancellation until the first commit. After that, stopping would leave the targets apart.
    const cancelled = new AbortController();
    const follow = () => cancelled.abort(signal.reason);
    signal.throwIfAborted();
    signal.addEventListener('abort', follow);
    try {
      const context = { ...surroundings, signal: cancelled.signal };
      const [first, files, last]: [Pending[], Pending[], Pending[]] = [[], [], []];
      for (const { place, isFolder, destination } of sorted) {
        const pending = await destination.write(this.wasRead(place), this.tally, context);
        (destination.isLast ? last : isFolder ? files : first).unshift(pending);
      }
      for (const { destination } of sorted) await destination.check();
      const batches = [...first.map((one) => [one]), [...files, ...takeDrafts()], ...last.map((one) => [one])];
      const all = batches.flat();
      const isNoted = ledger.hasLastingPart || all.some(({ parts }) => !parts[0]?.isRepeatable);
      const isWhole = isFinal && all.length <= 1 && sorted.every(({ destination }) => destination.isAtomic);
      if (isNoted && !isWhole) await ledger.digest();
      if (!isNoted) await surroundings.spread?.confirm?.();
      signal.removeEventListener('abort', follow);
      signal.throwIfAborted();
      for (const batch of batches) await commitAll(batch, isNoted ? ledger : undefined);
    } finally {
      signal.removeEventListener('abort', follow);
      await Promise.all(sorted.map(({ destination }) => destination.close()));
    }
    if (!isFinal) signal.throwIfAborted();
  }

  private readonly wasRead = (place: string): boolean =>
    [...this.placesRead].some((read) => read.startsWith(place) || place.startsWith(read));

  private placed(settings: ConnectionSettings): Placed {
    const scheme = /^(file|sqlite|duckdb):/i.exec(settings.url)?.[1]?.toLowerCase();
    const place = scheme ? realPath(localPath({ settings, context: this.surroundings })) : settings.url;
    const isFolder = scheme === 'file';
    const key = isFolder ? `0 ${place} ${JSON.stringify(settings.options)}` : `1 ${scheme ? `${scheme}:` : ''}${place}`;
    return { key, place, isFolder, destination: new Destination(settings, this.ledger) };
  }
}
