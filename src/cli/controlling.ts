import { findRun } from '../runtime/history.ts';
import { haltRun, raiseEvent } from '../runtime/run-control.ts';
import type { WorkspaceOptions } from '../runtime/workspace.ts';
import { print } from './output.ts';
import { verdict } from './views/run-view.ts';
import { withWorkspace } from './workspace.ts';

export function halt(id: string, status: 'STOPPED' | 'ABORTED', options: WorkspaceOptions): Promise<void> {
  return withWorkspace(options, undefined, async (workspace) => {
    const { store, run } = await findRun(workspace, id);
    print(verdict(await haltRun(workspace, store, run, status)));
  });
}

export function raise(id: string, event: string, options: WorkspaceOptions): Promise<void> {
  return withWorkspace(options, undefined, async (workspace) => {
    const { store, run } = await findRun(workspace, id);
    await raiseEvent(workspace, store, run, event);
    print(`Raised "${event}" in the run ${run.id}${run.live ? '.' : '. It will be seen when the run is resumed.'}`);
  });
}
