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
import { shortHash } from '../../connectors/servers/transaction.ts';
import { takeTurn } from '../../connectors/turns.ts';
import { inStep } from '../failure.ts';
import type { CommitNote, Surroundings } from '../surroundings.ts';
import { Receipt } from './receipts.ts';

export interface Delivery {
  /** Whether making it twice does no harm. */
  isRepeatable?: boolean;
  /** Before the transaction. */
  prepare?(database: Database): Promise<void>;
  write(transaction: Transaction): Promise<void>;
}

/** How a session's last commit is made so that, if it is cut off, the next attempt doubles nothing. */
export interface Once {
  task: string;
  /** Present if an earlier attempt got as far as committing. */
  earlier?: CommitNote['files'];
  /** Is called just before the first commit. */
  note(files: CommitNote['files']): Promise<void>;
}

interface Destination {
  key: string;
  settings: ConnectionSettings;
  parts: { step: string; delivery: Delivery; isLast: boolean }[];
}

export class Deliveries {
  /** Whether an earlier attempt has been found to have written some target. */
  followsCommit = false;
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
    const destination = this.destinations.get(key) ?? { key: shortHash(key), settings, parts: [] };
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

  async commit(given?: Once): Promise<void> {
    this.surroundings.signal.throwIfAborted();
    const appends = [...this.drafts.values()].some(({ basis }) => basis !== undefined);
    const once = appends || [...this.destinations.values()].some(wouldDouble) ? given : undefined;
    for (const [path, { step }] of this.drafts) {
      if (!isInPlace(once?.earlier?.[shortHash(path)])) continue;
      this.passOver(step);
      this.drafts.delete(path);
    }
    const sorted = [...this.destinations].sort(([one], [other]) => (one < other ? -1 : 1));
    await this.commitFrom(
      sorted.map(([, destination]) => destination),
      new Map(),
      once,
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

  private async commitFrom(
    [destination, ...others]: Destination[],
    open: Map<string, Transaction>,
    once?: Once,
  ): Promise<void> {
    if (!destination) {
      for (const transaction of open.values()) await transaction.check();
      for (const [path, { basis }] of this.drafts) if (!isUnchanged(path, basis)) throw changedMeanwhile(path);
      await once?.note({
        ...once.earlier,
        ...Object.fromEntries([...open].flatMap(([key, { files }]) => (files ? [[key, files()]] : []))),
        ...Object.fromEntries(
          Array.from(this.drafts, ([path, { draft }]) => [shortHash(path), [[path, versionOf(draft)]]]),
        ),
      });
      this.surroundings.signal.removeEventListener('abort', this.follow);
      return this.surroundings.signal.throwIfAborted();
    }
    const parts = destination.parts.toSorted((one, other) => Number(one.isLast) - Number(other.isLast));
    const context = { ...this.surroundings, signal: this.cancelled.signal };
    const isWritten = await withDatabase(destination.settings, 'write', context, async (database) => {
      const receipt = once && (await this.receiptIn(database, destination, once));
      if (once?.earlier && (receipt ? await receipt.isThere() : isInPlace(once.earlier[destination.key]))) return true;
      for (const { step, delivery } of parts) await inStep(step, async () => delivery.prepare?.(database));
      await database.transaction(async (transaction) => {
        for (const { step, delivery } of parts) await inStep(step, () => delivery.write(transaction));
        await this.commitFrom(others, new Map(open).set(destination.key, transaction), once);
        // Last, since two connections may lead to one database, where each would wait for the other's turn.
        await receipt?.write(transaction);
      });
      return false;
    });
    if (!isWritten) return;
    for (const { step } of parts) this.passOver(step);
    await this.commitFrom(others, open, once);
  }

  private async receiptIn(database: Database, destination: Destination, { task }: Once): Promise<Receipt | undefined> {
    if (!database.sql || !wouldDouble(destination)) return undefined;
    const receipt = new Receipt(database, `${task} ${destination.settings.name}`, this.surroundings.tag);
    return (await receipt.prepare()) ? receipt : undefined;
  }

  private passOver(step: string): void {
    this.surroundings.log(`${step}: an earlier attempt has committed its rows.`);
    this.followsCommit = true;
  }
}

const wouldDouble = ({ parts }: Destination): boolean => parts.some(({ delivery }) => !delivery.isRepeatable);

const isInPlace = (files: CommitNote['files'][string] = []): boolean =>
  files.length > 0 && files.every(([path, version]) => versionOf(path) === version);

const isUnchanged = (path: string, basis: string | undefined): boolean =>
  basis === undefined || basis === versionOf(path);

function changedMeanwhile(path: string): Failure {
  return new Failure(
    `${path} was changed while this session was adding to it.`,
    'Run the sessions that write it one after another.',
  );
}
