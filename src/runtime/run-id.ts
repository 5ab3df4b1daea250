import { createHash, randomBytes } from 'node:crypto';

/** Sorts by time, and is short enough to type. Any unique part of it finds the run. */
export function newRunId(): string {
  const [date = '', time = ''] = new Date().toISOString().replace(/[-:]/g, '').split('T');
  return `${date}-${time.slice(0, 6)}-${randomBytes(4).toString('hex')}`;
}

/** Marks a task's processes and sessions. */
export function tagOf(runId: string, path: string): string {
  return createHash('sha1').update(`${runId} ${path}`).digest('hex').slice(0, 20);
}
