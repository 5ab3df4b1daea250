import { existsSync, renameSync, statSync } from 'node:fs';
import { chmod, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Mark } from '../database.ts';

/** Changes whenever the file is replaced or written to. */
export function versionOf(path: string): string {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs}` : 'absent';
}

/** A draft keeps its version when it is put in place. */
export const markOf = (draft: string, path: string): Mark => ({
  path,
  draft,
  before: versionOf(path),
  after: versionOf(draft),
});

/** Undefined if someone else has written the file since. */
export function isPublished({ path = '', before, after }: Mark): boolean | undefined {
  const version = versionOf(path);
  return version === after || (version === before ? false : undefined);
}

async function sync(path: string, mode: 'r' | 'r+'): Promise<void> {
  const handle = await open(path, mode);
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/**
 * Puts a finished file in place, so that readers and power cuts leave the old one or the new, whole.
 * Gives false, and does nothing, if `isWanted` says no at the last moment.
 */
export async function publish(draft: string, path: string, isWanted: () => boolean): Promise<boolean> {
  await sync(draft, 'r+');
  if (existsSync(path)) await chmod(draft, statSync(path).mode);
  if (!isWanted()) return false;
  renameSync(draft, path);
  // Windows cannot sync a folder.
  if (process.platform !== 'win32') await sync(dirname(path), 'r');
  return true;
}
