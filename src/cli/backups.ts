import { existsSync, readdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { BadCall, Conflict } from '../common/failure.ts';
import { lockFlow } from '../flow/store/database.ts';
import type { Workspace, WorkspaceOptions } from '../runtime/workspace.ts';
import { backUp, restore as restoreState } from '../store/backup.ts';
import { Owners } from '../store/owners.ts';
import { STORE_FILE } from '../store/sqlite-store.ts';
import { print, table } from './output.ts';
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

async function refuseShared(workspace: Workspace, tool: string): Promise<void> {
  const shared = await workspace.sharedStore();
  if (!shared) return;
  throw new BadCall(
    `The history is in PostgreSQL, in the schema "${shared.database.schema}" at ${shared.database.place}.`,
    `Use ${tool} for that. For the queues of this machine's flows, run this again with MILLRACE_STORE unset.`,
  );
}

function refuseInUse(stateFolder: string): void {
  if (isInUse(stateFolder)) throw new Conflict('A server, a run or a flow is using this project.', 'Stop it first.');
}

export function backup(file: string, options: WorkspaceOptions): Promise<void> {
  return withWorkspace(options, undefined, async (workspace) => {
    await refuseShared(workspace, 'pg_dump');
    await backUp(workspace.stateFolder, resolve(file));
    print(`Wrote ${file}. It holds the secrets' key, so keep it as safe as they are.`);
  });
}

export function restore(file: string, options: WorkspaceOptions): Promise<void> {
  return withWorkspace(options, undefined, async (workspace) => {
    await refuseShared(workspace, 'pg_restore');
    refuseInUse(workspace.stateFolder);
    const aside = await restoreState(workspace.stateFolder, resolve(file));
    print(`Restored ${file}.${aside ? ` The state from before is in ${aside}.` : ''}`);
  });
}

export function copyToShared(options: WorkspaceOptions): Promise<void> {
  return withWorkspace(options, undefined, async (workspace) => {
    const { stateFolder, secrets } = workspace;
    const shared = await workspace.sharedStore();
    if (!shared) throw new BadCall('MILLRACE_STORE is not set.', "Set it to the shared store's PostgreSQL URL.");
    if (!existsSync(join(stateFolder, STORE_FILE)))
      throw new BadCall(`There is no history in ${stateFolder}.`, '--project and --env look elsewhere.');
    refuseInUse(stateFolder);
    const { copyIntoShared } = await import('../store/postgres/copy-in.ts');
    const { counts, kept } = await copyIntoShared(stateFolder, shared.database);
    print(`Copied to the schema "${shared.database.schema}" at ${shared.database.place}:`);
    print(...table(Object.entries(counts).map(([what, count]) => [`  ${what}`, String(count)])));
    for (const what of kept) print(`The shared store has changed ${what} too, and keeps its own.`);
    if (existsSync(secrets.vault.keyFile) && !process.env.MILLRACE_SECRETS_KEY)
      print(
        `To read the secrets, every machine needs MILLRACE_SECRETS_KEY set to the text in ${secrets.vault.keyFile}.`,
      );
    if (!existsSync(join(stateFolder, 'flows'))) return;
    await (await import('../runtime/temporal/flows/disk.ts')).declareDisk(workspace, hostname());
    print("Flows' queues stay in this folder. On a cluster, those flows wait for a worker that is started in it.");
  });
}
