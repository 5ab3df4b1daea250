import { START, type TaskPlan } from './plan.ts';

/** Whether every link leads to a task above it, as in most files. Then none is unknown, and none is on a cycle. */
export function isInLinkOrder(tasks: TaskPlan[]): boolean {
  const above = new Set([START]);
  const isAbove = ({ from }: { from: string }): boolean => above.has(from);
  return tasks.every(({ name, after }) => after.every(isAbove) && above.add(name));
}

/** Each task after all those that it links to. Tasks on a cycle are left out. */
export function inLinkOrder(tasks: TaskPlan[]): TaskPlan[] {
  const followers = new Map(tasks.map((task): [string, TaskPlan[]] => [task.name, []]));
  const unmet = new Map<TaskPlan, number>();
  for (const task of tasks) {
    const known = task.after.filter(({ from }) => followers.has(from));
    unmet.set(task, known.length);
    for (const { from } of known) followers.get(from)?.push(task);
  }
  const ordered = tasks.filter((task) => unmet.get(task) === 0);
  for (const task of ordered) {
    for (const follower of followers.get(task.name) ?? []) {
      const left = (unmet.get(follower) ?? 0) - 1;
      unmet.set(follower, left);
      if (left === 0) ordered.push(follower);
    }
  }
  return ordered;
}
