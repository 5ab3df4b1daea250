import { isAbsolute, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CompleteFiles } from '../../connectors/local/complete-files.ts';
import { FilePattern } from '../../connectors/local/file-pattern.ts';
import { FolderWatch } from '../../connectors/local/folder-watch.ts';
import type { Store } from '../../store/store.ts';
import type { Starter } from './starter.ts';

const SETTLE = 1000;
const REST_BETWEEN_LOOKS = 100;
const RETRY = 2000;

/** Starts a workflow once for each version of each whole file that matches, those that came while it was down too. */
export async function watchForFiles(
  { workflow, file, root }: { workflow: string; file: string; root: string },
  { store, starter }: { store: Store; starter: Starter },
  signal: AbortSignal,
): Promise<void> {
  const note = `files ${workflow}`;
  const pattern = new FilePattern(root, file);
  const files = new CompleteFiles(SETTLE);
  const watch = new FolderWatch((path) => pattern.mayConcern(path));
  const seen = new Map(await store.readNote<[path: string, version: string][]>(note));
  try {
    while (!signal.aborted) {
      const folders = new Set<string>();
      const paths = new Set(
        pattern.list((folder) => {
          folders.add(folder);
          watch.add(folder);
        }),
      );
      watch.keepOnly(folders);
      const before = JSON.stringify([...seen]);
      for (const path of seen.keys()) if (!paths.has(path)) seen.delete(path);
      let { complete, retryIn } = files.judge(paths);
      if (complete.length > 0) await starter.refresh();
      for (const { path, stats } of complete.sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs)) {
        const version = `${stats.size} ${stats.mtimeMs}`;
        if (seen.get(path) === version || signal.aborted) continue;
        const text = isAbsolute(file) ? path : relative(root, path);
        // A file that is taken away and put back has come again, which only its change time tells.
        const key = `file ${workflow} ${text} ${version} ${stats.ctimeMs}`;
        const started =
          !starter.isPaused(workflow) &&
          (await starter.startUnasked(workflow, { passed: [['file', { type: 'string', text }]] }, 'file', key));
        if (started) seen.set(path, version);
        else retryIn = RETRY;
      }
      if (JSON.stringify([...seen]) !== before) await store.writeNote(note, [...seen]);
      await sleep(REST_BETWEEN_LOOKS);
      await watch.changed(signal, retryIn);
    }
  } finally {
    watch.close();
  }
}
