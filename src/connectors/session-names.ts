import { randomBytes } from 'node:crypto';

let processMark: string | undefined;

/** The name of every session of a task, and the longer one of those that this process opens. */
export function sessionNames(tag: string): { ofTask: string; ours: string } {
  processMark ??= randomBytes(4).toString('hex');
  return { ofTask: `millrace ${tag} `, ours: `millrace ${tag} ${processMark}` };
}
