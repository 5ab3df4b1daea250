import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_FILE } from '../../definition/sources.ts';
import type { Workspace } from '../workspace.ts';

/** A worker that was started outside any project works where the run or the flow was started, if it can see that folder. */
export function workplaceOf(own: Workspace, startedIn: string, watches: boolean): Workspace {
  const isOutside = !existsSync(join(own.root, PROJECT_FILE)) && existsSync(startedIn);
  return own.forRun(isOutside ? startedIn : own.root, watches);
}
