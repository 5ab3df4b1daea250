import { Workspace, type WorkspaceOptions } from '../runtime/workspace.ts';

export async function withWorkspace<Result>(
  options: WorkspaceOptions,
  target: string | undefined,
  work: (workspace: Workspace) => Promise<Result> | Result,
): Promise<Result> {
  const workspace = new Workspace(options, target);
  try {
    await workspace.refreshSecrets();
    return await work(workspace);
  } finally {
    await workspace.close();
  }
}

export function targetOf({ targetFile }: Workspace, name: string): { file: string } | { name: string } {
  return targetFile === undefined ? { name } : { file: targetFile };
}
