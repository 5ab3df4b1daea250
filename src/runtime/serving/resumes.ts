// The resumes that a server has accepted. The history cannot tell of them: a run keeps its first trigger, and its old
// status until its turn comes.
import { updateNote } from '../../store/notes.ts';
import type { RunSummary, Store } from '../../store/store.ts';
import type { TaskState } from '../../workflow/state.ts';
import type { Resumption } from '../runs.ts';

const NOTE = 'resumes';

interface Asked {
  corrected?: boolean;
  /** While the run's mark is still this, the resume has not begun. */
  mark: string;
}

type Entries = [id: string, Asked][];

export class Resumes {
  constructor(private readonly store: Store) {}

  async add(run: RunSummary, { corrected }: Resumption): Promise<void> {
    const asked = { corrected, mark: await this.markOf(run) };
    await updateNote<Entries>(this.store, NOTE, (entries) => [...new Map(entries).set(run.id, asked)]);
  }

  /** With a `mark`, only if it has not been asked for anew. */
  async forget(id: string, mark?: string): Promise<void> {
    await updateNote<Entries>(this.store, NOTE, (entries = []) =>
      entries.filter(([each, asked]) => each !== id || asked.mark !== (mark ?? asked.mark)),
    );
  }

  /** Those that no process holds, in the order asked, each with how it goes on. Those that have ended are forgotten. */
  async orphans(): Promise<Map<string, [RunSummary, Resumption]>> {
    const orphans = new Map<string, [RunSummary, Resumption]>();
    for (const [id, asked] of (await this.store.readNote<Entries>(NOTE)) ?? []) {
      const [run] = await this.store.listRuns({ limit: 1, id });
      if (run?.live) continue;
      if (run && (await this.markOf(run)) === asked.mark) orphans.set(id, [run, { corrected: asked.corrected }]);
      else if (run?.interrupted) orphans.set(id, [run, { unattended: true }]);
      else await this.forget(id, asked.mark);
    }
    return orphans;
  }

  /** An interrupted run goes on with no change of status, but whatever it repeats is a new attempt. */
  private async markOf({ id, changed }: RunSummary): Promise<string> {
    const states = await this.store.readStates<TaskState>(id);
    const latest = states.reduce((at, { attempts }) => Math.max(at, attempts.at(-1)?.startedAt ?? 0), 0);
    return `${changed} ${latest}`;
  }
}
