import { createRequire } from 'node:module';
import { Failure } from '../common/failure.ts';
import { connectors } from '../connectors/list.ts';
import type { Components, TaskSpec } from '../definition/component.ts';
import type { Problems } from '../definition/problems.ts';
import type { Project } from '../definition/project.ts';
import { workTasks } from '../tasks/list.ts';
import type { WorkTask } from '../tasks/task.ts';
import { controlKinds } from '../workflow/kinds/list.ts';

/** A kind that both lists have, as `wait`, is one declaration with an implementation added. */
const tasks: TaskSpec[] = [...new Map([...controlKinds, ...workTasks].map((spec) => [spec.kind, spec])).values()];

export const components: Components = { tasks, connectors };

export function addTask(task: WorkTask): void {
  workTasks.push(task);
  tasks.push(task);
}

/** A project is read without waiting, so the code for this is a chunk that the launcher gives at once. */
export function loadPlugins({ plugins }: Project, root: string, problems: Problems): void {
  for (const { name, at } of plugins) {
    try {
      createRequire(import.meta.url)('#launch')
        .load('plugins')
        .loadPlugin(root, name);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      problems.error(at, `The plug-in ${name} cannot be loaded. ${error.problem}`, error.fix ?? 'Mend it.');
    }
  }
}
