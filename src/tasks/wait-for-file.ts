import { unlinkSync } from 'node:fs';
import { isAbsolute, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, Failure } from '../common/failure.ts';
import { CompleteFiles, fingerprint, statIfThere } from '../connectors/local/complete-files.ts';
import { FilePattern } from '../connectors/local/file-pattern.ts';
import { FolderWatch } from '../connectors/local/folder-watch.ts';
import type { TaskContext } from './task.ts';

/** A file that grows raises an event for each write. */
const REST_BETWEEN_LOOKS = 100;

/** Kept before a file is deleted, so that a crash in between does not lose its arrival. */
interface Claim {
  path: string;
  fingerprint: string;
}

/** The files that tasks of this process are about to delete. Each ends one wait only. */
const claimed = new Set<string>();

/** Deletes the file unless it has been changed or taken since it was claimed. */
function deleteClaimed(claim: Claim): boolean {
  const stats = statIfThere(claim.path);
  if (!stats || fingerprint(stats) !== claim.fingerprint) return false;
  try {
    unlinkSync(claim.path);
    return true;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false;
    throw new Failure(
      `${claim.path} has come, but cannot be deleted (${codeOf(error)}).`,
      "Check its folder's permissions.",
    );
  }
}

async function take(claim: Claim, context: TaskContext): Promise<boolean> {
  claimed.add(claim.path);
  try {
    await context.keep(claim);
    if (deleteClaimed(claim)) return true;
    await context.keep(null);
    return false;
  } finally {
    claimed.delete(claim.path);
  }
}

/** Gives the oldest complete match: from the project's folder, unless `file` is absolute. */
export async function waitForFile(
  { file, deletes, settle }: { file: string; deletes: boolean; settle: number },
  context: TaskContext,
): Promise<string> {
  const { root, signal } = context;
  if (file.trim() === '') throw new Failure('"file" is empty.', 'Give a path or a pattern.');
  if (statIfThere(resolve(root, file))?.isDirectory()) {
    throw new Failure(`${file} is a folder.`, `To wait for any file in it, write ${file.replace(/\/?$/, '/*')}.`);
  }
  const found = (path: string): string => {
    const shown = isAbsolute(file) ? path : relative(root, path);
    context.log(`Found ${shown}${deletes ? ', and deleted it' : ''}.`);
    return shown;
  };
  const earlier = context.kept as Claim | null | undefined;
  if (earlier) {
    deleteClaimed(earlier);
    return found(earlier.path);
  }

  const pattern = new FilePattern(root, file);
  const files = new CompleteFiles(settle);
  const watch = new FolderWatch((path) => pattern.mayConcern(path));
  context.log(`Waiting for ${file}.`);
  try {
    for (;;) {
      signal.throwIfAborted();
      const folders = new Set<string>();
      const paths = pattern.list((folder) => {
        folders.add(folder);
        watch.add(folder);
      });
      watch.keepOnly(folders);
      const { complete, retryIn } = files.judge(paths);
      const [oldest] = complete
        .filter(({ path }) => !(deletes && claimed.has(path)))
        .sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs || (a.path < b.path ? -1 : 1));
      if (
        oldest &&
        (!deletes || (await take({ path: oldest.path, fingerprint: fingerprint(oldest.stats) }, context)))
      ) {
        return found(oldest.path);
      }
      await sleep(REST_BETWEEN_LOOKS);
      if (complete.length === 0) await watch.changed(signal, retryIn && Math.max(0, retryIn - REST_BETWEEN_LOOKS));
    }
  } finally {
    watch.close();
  }
}
