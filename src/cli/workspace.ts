import { Workspace, type WorkspaceOptions } from '../runtime/workspace.ts';

export async function withWorkspace<Result>(
  /** `isOffline` work reads only the files, so a shared store need not be reachable. */
  options: WorkspaceOptions & { isOffline?: boolean },
  target: string | undefined,
  work: (workspace: Workspace) => Promise<Result> | Result,
): Promise<Result> {
  const workspace = new Workspace(options, target);
  try {
    if (!options.isOffline) await workspace.refreshSecrets();
    return await work(workspace);
  } finally {
    await workspace.close();
  }
}

export function targetOf({ targetFile }: Workspace, name: string): { file: string } | { name: string } {
  return targetFile === undefined ? { name } : { file: targetFile };
}
