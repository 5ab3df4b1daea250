// The "Label: [value]" lines that scripts search.
import type { RunDocument, TaskDocument } from '../../workflow/document.ts';
import type { Status } from '../../workflow/state.ts';
import { write } from '../output.ts';

const WORDS: Record<Status, string> = {
  NOTSTARTED: 'Waiting',
  STARTED: 'Running',
  SUCCEEDED: 'Succeeded',
  FAILED: 'Failed',
  STOPPED: 'Stopped',
  ABORTED: 'Aborted',
  DISABLED: 'Disabled',
  SUSPENDED: 'Suspended',
};

export const warn = (text: string): void => void write(process.stderr, `WARNING: ${text}\n`);

export function fields(values: Record<string, string | number | null | undefined>): string[] {
  // A task's error must not be able to pass for a status line.
  const oneLine = (value: string | number): string => String(value).replace(/\s*[\r\n]\s*/g, ' ');
  return Object.entries(values).map(([label, value]) => `${label}: [${oneLine(value ?? '')}]`);
}

/** `Mon Jan 04 10:50:46 2027`, in this machine's zone. */
export function clock(time: string | null): string | null {
  return time && new Date(time).toString().replace(/ (\d{4}) (\S+).*/, ' $2 $1');
}

function ending(noun: string, ended: RunDocument | TaskDocument): string[] {
  const { status, startedAt, endedAt, error } = ended;
  return fields({
    'Start time': clock(startedAt),
    'End time': clock(endedAt),
    [`${noun} run status`]: WORDS[status],
    [`${noun} run error code`]: ('errorCode' in ended ? ended.errorCode : undefined) ?? Number(error !== null),
    [`${noun} run error message`]: error,
  });
}

export function runHeading(
  { id, workflow, instance }: Pick<RunDocument, 'id' | 'workflow' | 'instance'>,
  folder?: string,
): string[] {
  return [...fields({ Folder: folder, Workflow: workflow, 'Run instance name': instance }), `Workflow run id [${id}].`];
}

export function runLines(run: RunDocument, folder?: string): string[] {
  return [...runHeading(run, folder), ...ending('Workflow', run)];
}

export function taskLines(run: RunDocument, path: string, task: TaskDocument, folder?: string): string[] {
  const type = task.kind.replace(/^./, (letter) => letter.toUpperCase());
  return [...runHeading(run, folder), ...fields({ 'Instance name': path, 'Task type': type }), ...ending('Task', task)];
}

export function rowLines({ rowsRead, rowsWritten, rowsRejected }: TaskDocument): string[] {
  return fields({
    'Source success rows': rowsRead,
    'Target success rows': rowsWritten,
    'Target failed rows': rowsRejected,
  });
}
