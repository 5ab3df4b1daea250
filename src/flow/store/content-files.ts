import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { unlink } from 'node:fs/promises';
import { sep } from 'node:path';
import { syncFolder } from '../files/sync.ts';

/** The files that hold large contents. One is deleted when no item, in memory or on disk, refers to it. */
export class ContentFiles {
  private readonly uses = new Map<string, number>();
  private readonly unused: string[] = [];
  /** Freeing a file's blocks can wait for the disk, so the flow does not wait for that. */
  private deleting = Promise.resolve();
  private hasNewNames = false;
  private readonly run = randomBytes(4).toString('hex');
  private made = 0;

  constructor(private readonly folder: string) {}

  pathOf = (name: string): string => this.folder + sep + name;

  nameOf = (path: string): string => path.slice(this.folder.length + 1);

  newPath(): string {
    return this.pathOf(`${this.run}-${this.made++}`);
  }

  /** A file has come into the folder, which must be synced before an item that refers to it is committed. */
  added(): void {
    this.hasNewNames = true;
  }

  retain(path: string): void {
    this.uses.set(path, (this.uses.get(path) ?? 0) + 1);
  }

  release(path: string): void {
    const uses = (this.uses.get(path) ?? 1) - 1;
    if (uses > 0) this.uses.set(path, uses);
    else if (this.uses.delete(path)) this.unused.push(path);
  }

  /** Its one item has taken it away, so there is nothing to delete. */
  movedAway(path: string): void {
    this.uses.delete(path);
  }

  isUsedOnce(path: string): boolean {
    return this.uses.get(path) === 1;
  }

  /** Deletes now a file that no stored item has ever referred to. */
  discard(path: string): void {
    if (!this.uses.has(path)) rmSync(path, { force: true });
  }

  beforeCommit(): void {
    if (this.hasNewNames) syncFolder(this.folder);
    this.hasNewNames = false;
  }

  afterCommit(): void {
    if (this.unused.length === 0) return;
    const paths = this.unused.splice(0).filter((path) => !this.uses.has(path) && existsSync(path));
    // What cannot be deleted now is swept by the next run.
    const deleting = Promise.all(paths.map((path) => unlink(path).catch(() => undefined)));
    this.deleting = Promise.all([this.deleting, deleting]).then(() => undefined);
  }

  deleted(): Promise<void> {
    return this.deleting;
  }

  /** Deletes what a crash left behind. */
  sweep(): void {
    mkdirSync(this.folder, { recursive: true });
    for (const name of readdirSync(this.folder)) this.discard(this.pathOf(name));
  }
}
