import { setTimeout } from 'node:timers/promises';
import { FolderWatch } from '../../connectors/local/folder-watch.ts';
import type { ProcessorContext } from '../processor.ts';

/** A growing file raises an event at each write. */
const PAUSE = 50;

/** Wakes a processor whenever something changes in the folders that are added. */
export function wakeOnChanges({ isWatching, signal, wake }: ProcessorContext): FolderWatch | undefined {
  if (!isWatching) return undefined;
  const watch = new FolderWatch();
  void (async () => {
    while (!signal.aborted) {
      await watch.changed(signal);
      wake();
      await setTimeout(PAUSE, undefined, { ref: false });
    }
  })();
  return watch;
}
