import { Failure } from '../../common/failure.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import { projectBinder } from '../standalone.ts';
import { watchForFiles } from './file-trigger.ts';
import type { Service } from './service.ts';

export class FileWatchers {
  private readonly watchers = new Map<string, AbortController>();

  constructor(private readonly service: Service) {}

  use(plans: WorkflowPlan[]): void {
    const { service } = this;
    const patterns = new Map(plans.flatMap((plan) => this.patternOf(plan)));
    const wanted = new Map(Array.from(patterns, ([workflow, file]) => [`${workflow} ${file}`, { workflow, file }]));
    for (const [key, watcher] of this.watchers) {
      if (wanted.delete(key)) continue;
      watcher.abort();
      this.watchers.delete(key);
    }
    for (const [key, trigger] of wanted) {
      const watcher = new AbortController();
      const signal = AbortSignal.any([watcher.signal, service.closing]);
      this.watchers.set(key, watcher);
      service.repeat(() => watchForFiles({ ...trigger, root: service.workspace.root }, service, signal), 0, signal);
    }
  }

  private patternOf(plan: WorkflowPlan): [workflow: string, pattern: string][] {
    try {
      const written = plan.triggers?.file;
      return written ? [[plan.name, String(projectBinder(this.service.workspace, plan).options(written))]] : [];
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.service.starter.refuse(plan.name, 'file', error).catch(() => undefined);
      return [];
    }
  }
}
