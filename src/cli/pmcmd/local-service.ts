import { resolve } from 'node:path';
import { BadCall } from '../../common/failure.ts';
import { Problems } from '../../definition/problems.ts';
import { findRun, readDocument } from '../../runtime/history.ts';
import { outline } from '../../runtime/inventory.ts';
import { haltRun, haltTask } from '../../runtime/run-control.ts';
import { newRunId } from '../../runtime/run-id.ts';
import { Workspace } from '../../runtime/workspace.ts';
import { detach } from './detached.ts';
import { Exit } from './exit.ts';
import type { Service } from './service.ts';

function openProject(project: string | undefined): Workspace {
  const fix = 'Run pmcmd in a project, or set MILLRACE_PROJECT or MILLRACE_SERVER.';
  let workspace: Workspace;
  try {
    workspace = new Workspace({ project });
  } catch (error) {
    throw error instanceof BadCall ? new Exit('noConnection', error.problem, fix) : error;
  }
  const { file, catalog } = workspace.project(new Problems());
  if (file || catalog.all().length > 0) return workspace;
  throw new Exit('noConnection', `There is no project in or above ${workspace.root}.`, fix);
}

export function localService(project: string | undefined): Service {
  const workspace = openProject(project);
  return {
    folderOf: async (name) => outline(workspace, { name }).folder,
    runs: async (filter) => (await (await workspace.existingStore())?.listRuns(filter)) ?? [],
    async read(id) {
      const { store, run } = await findRun(workspace, id);
      return readDocument(store, run);
    },
    async start(name, { task, from, paramFile, localParamFile, ...where }) {
      const id = newRunId();
      const path = task ?? from;
      await detach(workspace, {
        id,
        call: {
          ...where,
          target: { name },
          params: [],
          paramFile: localParamFile ? resolve(localParamFile) : paramFile,
          selection: path === undefined ? undefined : { mode: task === undefined ? 'from' : 'only', path },
        },
      });
      return id;
    },
    resume: (id) => detach(workspace, { id }),
    async halt(id, verb, task) {
      const { store, run } = await findRun(workspace, id);
      const status = verb === 'stop' ? 'STOPPED' : 'ABORTED';
      return task === undefined
        ? haltRun(workspace, store, run, status)
        : haltTask(workspace, store, run, task, status);
    },
    async setScheduled() {
      throw new Exit('usage', 'Only a server keeps schedules.', 'Set MILLRACE_SERVER.');
    },
    schedules: async () => [],
    close: () => workspace.close(),
  };
}
