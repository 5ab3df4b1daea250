// Wakes those who wait on folders. However many they are, each folder has one watcher, and all share one timer.
import { type FSWatcher, type Stats, statSync, watch } from 'node:fs';
import { basename, join } from 'node:path';
import { mayBeRemote } from './remote-folder.ts';

const POLL = 1000;
/** A folder that raises events is polled only this seldom, in case some were dropped. */
const POLLS_BETWEEN_CHECKS = 15;

/** Without a path, anything in the folder may have changed. */
type Listener = (path?: string) => void;

const folders = new Map<string, SharedFolder>();
let timer: NodeJS.Timeout | undefined;

class SharedFolder {
  readonly listeners = new Set<Listener>();
  private watcher: FSWatcher | undefined;
  private stats: Stats | undefined;
  private raisesEvents = false;
  private polls = 0;

  constructor(private readonly path: string) {
    this.stats = this.look();
    this.attach();
  }

  /** Finds what events do not tell: a folder that has come or been replaced, and writes from other machines. */
  poll(): void {
    if (this.raisesEvents && ++this.polls % POLLS_BETWEEN_CHECKS !== 0) return;
    const before = this.stats;
    this.stats = this.look();
    if (!this.watcher || before?.ino !== this.stats?.ino) this.attach();
    if (before?.ino !== this.stats?.ino || before?.ctimeMs !== this.stats?.ctimeMs) this.tell();
  }

  detach(): void {
    this.watcher?.close();
    this.watcher = undefined;
    this.raisesEvents = false;
  }

  private attach(): void {
    this.detach();
    if (!this.stats) return;
    try {
      this.watcher = watch(this.path, (_, name) => {
        // The folder's own removal is reported under its own name.
        if (name === basename(this.path)) this.detach();
        this.tell(name === null ? undefined : join(this.path, name));
      }).on('error', () => this.detach());
      this.raisesEvents = !mayBeRemote(this.path);
    } catch {
      // The system has no more watchers to give, or the folder has just gone. Polling serves.
    }
  }

  private look(): Stats | undefined {
    try {
      return statSync(this.path, { throwIfNoEntry: false });
    } catch {
      return undefined;
    }
  }

  private tell(path?: string): void {
    for (const listener of this.listeners) listener(path);
  }
}

/** One waiter's view. Call `add` on each folder before listing it, then `changed`, and in the end `close`. */
export class FolderWatch {
  private readonly watched = new Set<string>();
  private hasChanged = false;
  private wake: (() => void) | undefined;

  /** @param matters Whether a change to this path is worth waking for. */
  constructor(private readonly matters: (path: string) => boolean = () => true) {}

  /** Watches the entries of one folder, given by its absolute path. It need not exist yet. */
  add(path: string): void {
    const folder = folders.get(path) ?? new SharedFolder(path);
    folders.set(path, folder);
    folder.listeners.add(this.listener);
    this.watched.add(path);
    timer ??= setInterval(() => {
      for (const each of folders.values()) each.poll();
    }, POLL);
  }

  /** Stops watching every folder but these. */
  keepOnly(paths: ReadonlySet<string>): void {
    for (const path of this.watched) {
      if (paths.has(path)) continue;
      this.watched.delete(path);
      const folder = folders.get(path);
      folder?.listeners.delete(this.listener);
      if (folder?.listeners.size !== 0) continue;
      folder.detach();
      folders.delete(path);
    }
    if (folders.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  }

  /** Resolves once something has changed since it last resolved, or after `timeout`, or when `signal` fires. */
  async changed(signal: AbortSignal, timeout?: number): Promise<void> {
    if (!this.hasChanged && !signal.aborted) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(alarm);
          signal.removeEventListener('abort', wake);
          this.wake = undefined;
          resolve();
        };
        const alarm = timeout === undefined ? undefined : setTimeout(wake, Math.min(timeout, 2 ** 31 - 1));
        signal.addEventListener('abort', wake);
        this.wake = wake;
      });
    }
    this.hasChanged = false;
  }

  close(): void {
    this.keepOnly(new Set());
  }

  private readonly listener: Listener = (path) => {
    if (this.hasChanged || (path !== undefined && !this.matters(path))) return;
    this.hasChanged = true;
    this.wake?.();
  };
}
