// Reads runs and logs from the store.
import { setTimeout as sleep } from 'node:timers/promises';
import { BadCall, NotFound } from '../common/failure.ts';
import type { LogEntry, RunSummary, Store } from '../store/store.ts';
import { type RunDocument, runDocument } from '../workflow/document.ts';
import type { TaskState } from '../workflow/state.ts';
import type { Workspace } from './workspace.ts';

/** `id` is a run's id, a part of it that no other has, or `last`. */
export async function findRun(workspace: Workspace, id: string): Promise<{ store: Store; run: RunSummary }> {
  const store = await workspace.existingStore();
  const exact = await store?.listRuns(id === 'last' ? { limit: 1 } : { limit: 1, id });
  const [run, other] = (exact?.length ? exact : await store?.listRuns({ limit: 2, idPart: id })) ?? [];
  if (other) throw new BadCall(`"${id}" is a part of several runs' ids.`, 'Give more of it.');
  if (store && run) return { store, run };
  const where = `${workspace.root}${workspace.environment === undefined ? '' : ` (${workspace.environment})`}`;
  throw new NotFound(
    `There is no run "${id}" in ${where}.`,
    '"millrace runs" lists them; --project and --env look elsewhere.',
  );
}

export async function readDocument(store: Store, run: RunSummary): Promise<RunDocument> {
  return runDocument(run, await store.readStates<TaskState>(run.id));
}

/** Waits until no living process holds the run. */
export async function untilLetGo(store: Store, run: RunSummary, signal?: AbortSignal): Promise<RunSummary> {
  let latest: RunSummary | undefined = run;
  while (latest?.live) {
    await sleep(50, undefined, { signal });
    [latest] = await store.listRuns({ limit: 1, id: run.id });
  }
  return latest ?? run;
}

function formatLogEntry({ at, task, attempt, text }: LogEntry): string {
  const prefix = `${new Date(at).toISOString()} [${task || 'run'}${attempt > 1 ? ` #${attempt}` : ''}] `;
  return `${prefix}${text.replaceAll('\n', `\n${prefix}`)}\n`;
}

/** A log as text, a page at a time. `more` is asked at its end whether to look again. */
export async function* logLines(
  store: Store,
  id: string,
  task: string | undefined,
  more?: () => Promise<boolean>,
): AsyncIterable<string> {
  let after = 0;
  for (let isLast = more === undefined; ; ) {
    const page = await store.readLogs(id, { task, after });
    after = page.at(-1)?.number ?? after;
    if (page.length > 0) yield page.map(formatLogEntry).join('');
    else if (isLast) return;
    else {
      await sleep(100);
      isLast = !(await more?.());
    }
  }
}
