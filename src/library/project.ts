// A project as a program drives it.
import { findRun, readDocument } from '../runtime/history.ts';
import type { Call } from '../runtime/load.ts';
import { type Driver, resumeRun, startRun } from '../runtime/runs.ts';
import { runStandalone } from '../runtime/standalone.ts';
import { validate } from '../runtime/validate.ts';
import { Workspace } from '../runtime/workspace.ts';
import type { Following, Project, RunOptions } from './project-types.ts';
import { queryRows } from './rows.ts';

const never = (): AbortSignal => new AbortController().signal;

function callOf(name: string, { params = {} }: RunOptions): Pick<Call, 'target' | 'params'> {
  return {
    target: /\.ya?ml$/i.test(name) ? { file: name } : { name },
    params: Object.entries(params).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]])),
  };
}

function driverOf({ signal, onLog }: Following): Driver {
  const committed: Driver['observer']['committed'] = (_, logs) => {
    for (const { text, task } of logs) onLog?.(text, task);
  };
  return { observer: { committed }, interruptions: { stop: signal } };
}

export function projectIn(folder: string, env: string | undefined): Project {
  const workspace = new Workspace({ project: folder, env });
  return {
    root: workspace.root,
    validate: async () => (await validate(workspace, undefined, undefined)).problems,
    run: async (name, options = {}) =>
      startRun(workspace, { ...callOf(name, options), paramFile: options.paramFile }, driverOf(options)),
    resume: async (id, options = {}) =>
      resumeRun(workspace, (await findRun(workspace, id)).run.id, {}, driverOf(options)),
    async runFlow(name, options = {}) {
      const { loadFlow, startFlow } = await import('../runtime/flows.ts');
      return startFlow(workspace, loadFlow(workspace, callOf(name, options)), {
        isWatching: options.watch ?? false,
        stop: options.signal ?? never(),
        abort: never(),
        log: (processor, line) => options.onLog?.(line, processor),
      });
    },
    async runs({ workflow, limit = 20 } = {}) {
      const store = await workspace.existingStore();
      return store
        ? Promise.all((await store.listRuns({ workflow, limit })).map((run) => readDocument(store, run)))
        : [];
    },
    query: (connection, sql, { signal = never() } = {}) =>
      runStandalone(workspace, { stop: signal, abort: never() }, { log() {}, progress() {} }, (context) =>
        queryRows(connection, sql, context),
      ),
    close: () => workspace.close(),
  };
}
