// A server's record of each definition as its files last stood without an error.
import type { SourceFile } from '../definition/problems.ts';
import { recordedSources, type Sources } from '../definition/sources.ts';
import type { Store } from '../store/store.ts';

const NOTE = 'last good';

export interface LastGood {
  project?: SourceFile;
  /** Each one's own file comes first. */
  definitions: SourceFile[][];
  /** The files of the workflows that have errors now, by name. */
  stale: [name: string, path: string][];
  staleFlows?: LastGood['stale'];
}

export async function readLastGood(store: Store): Promise<LastGood> {
  return (await store.readNote<LastGood>(NOTE)) ?? { definitions: [], stale: [] };
}

export function writeLastGood(store: Store, lastGood: LastGood): Promise<void> {
  return store.writeNote(NOTE, lastGood);
}

export function filesOf({ definitions }: LastGood, path: string | undefined): SourceFile[] | undefined {
  return definitions.find(([own]) => own?.path === path);
}

/** The version that the server runs, if that is not the one on disk. */
export async function staleSourcesOf(
  store: Store,
  name: string,
  among: 'stale' | 'staleFlows' = 'stale',
): Promise<Sources | undefined> {
  const lastGood = await readLastGood(store);
  const files = filesOf(lastGood, new Map(lastGood[among]).get(name));
  return files && recordedSources(files);
}
