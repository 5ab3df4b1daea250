import { vi } from 'vitest';
import { newCluster } from '../support/cluster.ts';
import { project } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { untilReady } from './support.ts';

// Each test starts several workers and servers, one after another.
vi.setConfig({ testTimeout: 150_000 });

/** A cluster whose machines each have their own copy of a project. */
export function machines(files, env = newCluster()) {
  return function machine(name = undefined, ...options) {
    const folder = project({ 'millrace.yaml': '{}', ...files }, { hasWorkers: false });
    const start = (...args) => folder.start(args, { env });
    return {
      ...folder,
      begin: start,
      millrace: (...args) => start(...args).ended,
      serve: () => serve(folder, { env }),
      async work() {
        const worker = start('worker', '--name', name, ...options);
        await untilReady(worker);
        return { ...worker, kill: (signal = 'SIGKILL') => worker.child.kill(signal) && worker.ended };
      },
    };
  };
}
