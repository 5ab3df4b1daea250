import { counted } from '../../common/count.ts';
import { formatDuration } from '../../common/duration.ts';
import type { Observer } from '../../runtime/observer.ts';
import type { LogEntry } from '../../store/store.ts';
import type { RunDocument } from '../../workflow/document.ts';
import type { TaskState } from '../../workflow/state.ts';

export interface RunView extends Observer {
  /** With no run, it did not begin or could not be recorded. */
  close(run?: RunDocument): void;
}

export function taggedLines({ task, text }: Pick<LogEntry, 'task' | 'text'>): string {
  const tag = task === '' ? '' : `[${task}] `;
  return `${tag}${text.replaceAll('\n', `\n${tag}`)}\n`;
}

/** The run's own error is left for its last lines. */
export function isShown({ task, text }: LogEntry, root: TaskState | undefined): boolean {
  return task !== '' || text !== root?.outcome?.error;
}

export function elapsedOf({ startedAt, endedAt = Date.now() }: TaskState): string {
  return startedAt === undefined ? '' : formatDuration(endedAt - startedAt);
}

export function rowsOf({ rows }: TaskState): string {
  return rows?.rowsWritten ? counted(rows.rowsWritten, 'row') : '';
}

export function verdict({ id, workflow, status, startedAt, endedAt }: RunDocument): string {
  const took = startedAt && endedAt ? ` in ${formatDuration(Date.parse(endedAt) - Date.parse(startedAt))}` : '';
  return `${workflow} ${status}${took} (run ${id})`;
}

/** `where` is the options that lead another command to this run's history. */
export function aftermath({ id, status, error }: RunDocument, where: string): string[] {
  return status === 'SUCCEEDED' ? [] : [error ?? '', `Go on from here with: millrace resume ${id}${where}`];
}
