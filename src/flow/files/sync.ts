import { execFile } from 'node:child_process';
import { closeSync, existsSync, fsyncSync, openSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf } from '../../common/failure.ts';

/** Up to this many files are synced one by one. */
const FEW = 32;

/** Makes the names in a folder durable. Some systems cannot, and some folders can be written but not opened. */
export function syncFolder(path: string): void {
  let folder: number | undefined;
  try {
    folder = openSync(path, 'r');
    fsyncSync(folder);
  } catch (error) {
    if (!/^(ENOENT|EACCES|EPERM|EINVAL|EISDIR|ENOTSUP)$/.test(codeOf(error) ?? '')) throw error;
  } finally {
    if (folder !== undefined) closeSync(folder);
  }
}

/** Syncs the folders that hold these paths. */
export function syncFolders(paths: string[]): void {
  for (const folder of new Set(paths.map((path) => dirname(path)))) syncFolder(folder);
}

export async function syncFile(path: string): Promise<void> {
  const file = await open(path, process.platform === 'win32' ? 'r+' : 'r');
  await file.sync().finally(() => file.close());
}

/** Makes files of one folder durable, with their names. Many cost one syncfs, which Node reaches only by `sync -f`. */
export async function syncFiles(folder: string, paths: string[]): Promise<void> {
  if (paths.length > FEW && process.platform === 'linux') {
    if (await new Promise((resolve) => execFile('sync', ['-f', folder], (error) => resolve(!error)))) return;
  }
  for (let start = 0; start < paths.length; start += FEW) {
    await Promise.all(
      paths
        .slice(start, start + FEW)
        .filter((path) => existsSync(path))
        .map(syncFile),
    );
  }
  syncFolder(folder);
}
