import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Conflict } from '../common/failure.ts';
import { lockFlow } from '../flow/store/database.ts';
import type { WorkspaceOptions } from '../runtime/workspace.ts';
import { backUp, restore as restoreState } from '../store/backup.ts';
import { Owners } from '../store/owners.ts';
import { print } from './output.ts';
import { withWorkspace } from './workspace.ts';

function isInUse(stateFolder: string): boolean {
  const within = (name: string): string[] =>
    existsSync(join(stateFolder, name)) ? readdirSync(join(stateFolder, name)) : [];
  const owners = new Owners(join(stateFolder, 'owners'));
  const runsFlow = (name: string): boolean => {
    const lock = lockFlow(join(stateFolder, 'flows', name));
    lock?.close();
    return !lock;
  };
  return within('owners').some((name) => owners.isAlive(name)) || within('flows').some(runsFlow);
}

export function backup(file: string, options: WorkspaceOptions): Promise<void> {
  return withWorkspace(options, undefined, async ({ stateFolder }) => {
    await backUp(stateFolder, resolve(file));
    print(`Wrote ${file}. It holds the secrets' key, so keep it as safe as they are.`);
  });
}

export function restore(file: string, options: WorkspaceOptions): Promise<void> {
  return withWorkspace(options, undefined, async ({ stateFolder }) => {
    if (isInUse(stateFolder)) throw new Conflict('A server, a run or a flow is using this project.', 'Stop it first.');
    const aside = await restoreState(stateFolder, resolve(file));
    print(`Restored ${file}.${aside ? ` The state from before is in ${aside}.` : ''}`);
  });
}
