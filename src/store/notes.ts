import type { Store } from './store.ts';

/** Changes a note that other processes change too, and gives it as it then stands. `change` may be called again. */
export async function updateNote<Note>(
  store: Store,
  name: string,
  change: (note: Note | undefined) => Note | Promise<Note>,
): Promise<Note> {
  for (;;) {
    const before = await store.readNote<Note>(name);
    const after = await change(structuredClone(before));
    if (JSON.stringify(after) === JSON.stringify(before) || (await store.swapNote(name, before, after))) return after;
  }
}
