// Where a vault keeps its sealed secrets.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Store } from './store.ts';

export const SECRET_NOTE = 'secret ';

export interface Shelf {
  names(): string[];
  get(name: string): Buffer | undefined;
  put(name: string, sealed: Buffer): Promise<void>;
  remove(name: string): Promise<void>;
}

export function folderShelf(folder: string): Shelf {
  return {
    names: () => (existsSync(folder) ? readdirSync(folder) : []),
    get: (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name)) : undefined),
    async put(name, sealed) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const staged = join(folder, `${name}.${process.pid}`);
      writeFileSync(staged, sealed, { mode: 0o600, flush: true });
      renameSync(staged, join(folder, name));
    },
    remove: async (name) => rmSync(join(folder, name)),
  };
}

/** Secrets are read in the midst of work that cannot wait, so this answers from its latest look at the store. */
export class SharedShelf implements Shelf {
  private sealed: Record<string, string> | undefined;
  private failure: unknown;

  constructor(private readonly store: () => Promise<Store>) {}

  /** Says whether anything has changed. A store that cannot be read fails only the work that needs a secret. */
  async refresh(): Promise<boolean> {
    const before = JSON.stringify(this.sealed);
    try {
      this.sealed = await (await this.store()).readNotes<string>(SECRET_NOTE);
    } catch (error) {
      this.failure = error;
    }
    return JSON.stringify(this.sealed) !== before;
  }

  names(): string[] {
    return Object.keys(this.latest()).map((name) => name.slice(SECRET_NOTE.length));
  }

  get(name: string): Buffer | undefined {
    const text = this.latest()[SECRET_NOTE + name];
    return text === undefined ? undefined : Buffer.from(text, 'base64');
  }

  async put(name: string, sealed: Buffer): Promise<void> {
    await (await this.store()).writeNote(SECRET_NOTE + name, sealed.toString('base64'));
    await this.refresh();
  }

  async remove(name: string): Promise<void> {
    await (await this.store()).deleteNote(SECRET_NOTE + name);
    await this.refresh();
  }

  private latest(): Record<string, string> {
    if (!this.sealed && this.failure) throw this.failure;
    return this.sealed ?? {};
  }
}
