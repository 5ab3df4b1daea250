import { execFile } from 'node:child_process';
import { closeSync, fsyncSync, openSync } from 'node:fs';
import { open } from 'node:fs/promises';

/** Up to this many files are synced one by one. */
const FEW = 32;

/** Makes the names in a folder durable. Windows has no such call. */
export function syncFolder(path: string): void {
  if (process.platform === 'win32') return;
  const folder = openSync(path, 'r');
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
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
    await Promise.all(paths.slice(start, start + FEW).map(syncFile));
  }
  syncFolder(folder);
}
