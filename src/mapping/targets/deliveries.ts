// What a session changes, held back until every step has succeeded. Each database commits once, and files come last.
import { copyFileSync, existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { Failure } from '../../common/failure.ts';
import { withDatabase } from '../../connectors/connect.ts';
import type { ConnectionSettings } from '../../connectors/connector.ts';
import type { Database, Transaction } from '../../connectors/database.ts';
import { publish, versionOf } from '../../connectors/files/publish.ts';
import { localPath } from '../../connectors/local-path.ts';
import { Scratch } from '../../connectors/scratch.ts';
import { takeTurn } from '../../connectors/turns.ts';
import { inStep } from '../failure.ts';
import type { Surroundings } from '../surroundings.ts';

export interface Delivery {
  /** Before the transaction. */
  prepare?(database: Database): Promise<void>;
  write(transaction: Transaction): Promise<void>;
}

interface Destination {
  settings: ConnectionSettings;
  parts: { step: string; delivery: Delivery; isLast: boolean }[];
}

export class Deliveries {
  private readonly destinations = new Map<string, Destination>();
  private readonly folders = new Map<string, Scratch>();
  private readonly drafts = new Map<string, { draft: string; step: string; basis?: string }>();

  /** Follows the session's cancellation until the first commit. After that, stopping would leave the targets apart. */
  private readonly cancelled = new AbortController();
  private readonly follow = (): void => this.cancelled.abort(this.surroundings.signal.reason);

  constructor(private readonly surroundings: Surroundings) {
    surroundings.signal.addEventListener('abort', this.follow);
  }

  /** Connections that lead to one place share a transaction. */
  add(settings: ConnectionSettings, step: string, delivery: Delivery, when?: 'last'): void {
    const scheme = /^(file|sqlite|duckdb):/i.exec(settings.url)?.[1]?.toLowerCase();
    const path = scheme && localPath({ settings, context: this.surroundings });
    const place = path && `${scheme}:${existsSync(path) ? realpathSync(path) : path}`;
    // Sorted, so that sessions take their locks in one order and files are outermost.
    const key = scheme === 'file' ? `0 ${place} ${JSON.stringify(settings.options)}` : `1 ${place ?? settings.url}`;
    const destination = this.destinations.get(key) ?? { settings, parts: [] };
    destination.parts.push({ step, delivery, isLast: when === 'last' });
    this.destinations.set(key, destination);
  }

  /** Where to write a file until the commit. With `appends`, it holds the file's bytes so far, if there are any. */
  draftOf(named: string, step: string, appends: boolean): string {
    mkdirSync(dirname(named), { recursive: true });
    const path = existsSync(named) ? realpathSync(named) : named;
    const earlier = this.drafts.get(path);
    if (earlier && appends) return earlier.draft;
    if (earlier)
      throw new Failure(`"${earlier.step}" writes ${named} too.`, 'Give one another file, or "mode: append".');
    const scratch = this.folders.get(dirname(path)) ?? new Scratch(dirname(path));
    this.folders.set(dirname(path), scratch);
    const draft = scratch.newPath();
    this.drafts.set(path, { draft, step, basis: appends ? versionOf(path) : undefined });
    if (appends && existsSync(path)) copyFileSync(path, draft);
    return draft;
  }

  async commit(): Promise<void> {
    this.surroundings.signal.throwIfAborted();
    const sorted = [...this.destinations].sort(([one], [other]) => (one < other ? -1 : 1));
    await this.commitFrom(
      sorted.map(([, destination]) => destination),
      [],
    );
    for (const [path, { draft, basis }] of this.drafts) {
      const isPublished = await takeTurn(`write ${path}`, this.surroundings.kill, () =>
        publish(draft, path, () => isUnchanged(path, basis)),
      );
      if (!isPublished) throw changedMeanwhile(path);
    }
  }

  /** Commits in the middle of a session, which can then be cancelled again. */
  async commitSoFar(): Promise<void> {
    await this.commit();
    this.destinations.clear();
    this.drafts.clear();
    this.surroundings.signal.throwIfAborted();
    this.surroundings.signal.addEventListener('abort', this.follow);
  }

  discard(): void {
    this.surroundings.signal.removeEventListener('abort', this.follow);
    for (const scratch of this.folders.values()) scratch.remove();
  }

  private async commitFrom([destination, ...others]: Destination[], open: Transaction[]): Promise<void> {
    if (!destination) {
      for (const transaction of open) await transaction.check();
      for (const [path, { basis }] of this.drafts) if (!isUnchanged(path, basis)) throw changedMeanwhile(path);
      this.surroundings.signal.removeEventListener('abort', this.follow);
      return this.surroundings.signal.throwIfAborted();
    }
    const parts = destination.parts.toSorted((one, other) => Number(one.isLast) - Number(other.isLast));
    const context = { ...this.surroundings, signal: this.cancelled.signal };
    await withDatabase(destination.settings, 'write', context, async (database) => {
      for (const { step, delivery } of parts) await inStep(step, async () => delivery.prepare?.(database));
      await database.transaction(async (transaction) => {
        for (const { step, delivery } of parts) await inStep(step, () => delivery.write(transaction));
        await this.commitFrom(others, [...open, transaction]);
      });
    });
  }
}

const isUnchanged = (path: string, basis: string | undefined): boolean =>
  basis === undefined || basis === versionOf(path);

function changedMeanwhile(path: string): Failure {
  return new Failure(
    `${path} was changed while this session was adding to it.`,
    'Run the sessions that write it one after another.',
  );
}
