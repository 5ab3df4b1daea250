// Copies a file into the flow, and deletes it once that copy is safe.
import { constants, readFileSync, type Stats } from 'node:fs';
import { chmod, copyFile, unlink } from 'node:fs/promises';
import { statIfThere } from '../../connectors/local/complete-files.ts';
import { Content, MOST_INLINE } from '../content.ts';
import type { Step } from '../processor.ts';

/** A file, and what it was like when it was copied. */
export type Source = [path: string, version: string];

/** It leaves out the change time, which deleting another link to the file would alter. */
export function versionOf({ ino, size, mtimeMs, birthtimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${birthtimeMs}`;
}

export function isStillThere([path, version]: Source): boolean {
  const stats = statIfThere(path);
  return stats !== undefined && versionOf(stats) === version;
}

export const NEW_FILE_MODE = 0o666 & ~process.umask();

export function copyIn(path: string, { size }: Stats, step: Step): Content | Promise<Content> {
  if (size <= MOST_INLINE) return Content.of(readFileSync(path));
  return step.writeFile(async (copy) => {
    await copyFile(path, copy, constants.COPYFILE_FICLONE);
    await chmod(copy, NEW_FILE_MODE);
  });
}

/** A file that has changed since is another one, and stays. */
export async function deleteSource(source: Source): Promise<void> {
  if (isStillThere(source)) await unlink(source[0]);
}
