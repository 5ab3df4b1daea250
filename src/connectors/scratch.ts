// Temporary files. Each is named for its process, so that a later one can remove what a killed one left.
import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../common/failure.ts';

const swept = new Set<string>();

// A process id means nothing on another machine that shares the folder.
const prefix = (): string => `.millrace-${createHash('sha256').update(hostname()).digest('hex').slice(0, 8)}-`;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

function sweep(folder: string): void {
  if (swept.has(folder)) return;
  swept.add(folder);
  const ours = new RegExp(`^\\${prefix()}(\\d+)-[\\da-f]{12}\\.tmp$`);
  for (const name of readdirSync(folder)) {
    const pid = ours.exec(name)?.[1];
    try {
      if (pid && !isAlive(Number(pid))) rmSync(join(folder, name), { recursive: true, force: true });
    } catch {
      // Another user's leftovers are not ours to remove.
    }
  }
}

/** A private folder that exists from its first use until `remove`. */
export class Scratch {
  private folder?: string;
  private files = 0;

  constructor(private readonly parent: string = tmpdir()) {}

  /** A path at which nothing exists yet. */
  newPath(): string {
    if (this.folder === undefined) {
      sweep(this.parent);
      const folder = join(this.parent, `${prefix()}${process.pid}-${randomBytes(6).toString('hex')}.tmp`);
      mkdirSync(folder, { mode: 0o700 });
      this.folder = folder;
    }
    return join(this.folder, String(++this.files));
  }

  discard(path: string): void {
    rmSync(path, { force: true });
  }

  remove(): void {
    if (this.folder !== undefined) rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
    this.folder = undefined;
  }
}

export async function withScratch<T>(work: (scratch: Scratch) => Promise<T>, parent?: string): Promise<T> {
  const scratch = new Scratch(parent);
  try {
    return await work(scratch);
  } finally {
    scratch.remove();
  }
}
