import { formatDuration } from '../common/duration.ts';
import { BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { findRun, logLines, readDocument } from '../runtime/history.ts';
import type { WorkspaceOptions } from '../runtime/workspace.ts';
import type { RunDocument } from '../workflow/document.ts';
import { print, printAll, printJson, table } from './output.ts';
import { withWorkspace } from './workspace.ts';

export interface RunsOptions extends WorkspaceOptions {
  limit?: number;
  json?: boolean;
}

export const ROWS_BY_DEFAULT = 20;

function rowOf({ id, workflow, status, interrupted, startedAt, endedAt, tasks }: RunDocument): string[] {
  const states = Object.values(tasks);
  const end = endedAt ? Date.parse(endedAt) : interrupted ? undefined : Date.now();
  return [
    id,
    workflow,
    interrupted ? `${status} (interrupted)` : status === 'NOTSTARTED' ? `${status} (queued)` : status,
    startedAt?.replace('T', ' ').slice(0, 19) ?? '',
    startedAt && end ? formatDuration(end - Date.parse(startedAt)) : '',
    `${states.filter((task) => task.status === 'SUCCEEDED').length}/${states.length}`,
  ];
}

export function printRuns(documents: RunDocument[], workflow?: string): void {
  const heading = ['RUN', 'WORKFLOW', 'STATUS', 'STARTED (UTC)', 'TOOK', 'SUCCEEDED'];
  print(
    ...(documents.length > 0
      ? table([heading, ...documents.map(rowOf)])
      : [`There are no runs ${workflow ? `of "${workflow}" ` : ''}yet.`]),
  );
}

export function runs(target: string | undefined, options: RunsOptions): Promise<void> {
  return withWorkspace(options, target, async (workspace) => {
    const file = workspace.targetFile;
    const named = workspace.targetIsFolder ? undefined : target;
    const workflow =
      file === undefined ? named : (await import('../runtime/inventory.ts')).outline(workspace, { file }).name;
    const store = await workspace.existingStore();
    const limit = options.limit ?? (options.json ? Number.MAX_SAFE_INTEGER : ROWS_BY_DEFAULT);
    const found = (await store?.listRuns({ limit, workflow })) ?? [];
    if (!store || found.length === 0) return options.json ? printJson([]) : printRuns([], workflow);
    if (!options.json) return printRuns(await Promise.all(found.map((run) => readDocument(store, run))));
    await printAll(
      (async function* () {
        for (const run of found)
          yield `${run === found[0] ? '[' : ','}\n${JSON.stringify(await readDocument(store, run))}`;
        yield '\n]\n';
      })(),
    );
  });
}

export function logs(
  id: string,
  task: string | undefined,
  options: WorkspaceOptions & { follow?: boolean },
): Promise<void> {
  return withWorkspace(options, undefined, async (workspace) => {
    const { store, run } = await findRun(workspace, id);
    if (task !== undefined) {
      const { tasks, hooks } = await readDocument(store, run);
      const paths = Object.keys({ ...tasks, ...hooks });
      if (!paths.includes(task)) throw new BadCall(`The run has no task "${task}".`, suggest(task, paths));
    }
    const isLive = async (): Promise<boolean> => (await findRun(workspace, run.id)).run.live;
    await printAll(logLines(store, run.id, task, options.follow ? isLive : undefined));
  });
}
