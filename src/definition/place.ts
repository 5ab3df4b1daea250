import { inLinkOrder, isInLinkOrder } from './link-order.ts';
import { hooksOf, START, type TaskPlan } from './plan.ts';
import type { TaskReader } from './task-reader.ts';

/** Where in a workflow something is read or set. */
export interface Place {
  /** The task that it belongs to; for a hook, the hook's owner. */
  task: TaskPlan;
  /** Whether it happens as that task starts or once it has ended. */
  moment: 'start' | 'end';
  /** The tasks whose graphs hold it, innermost first. */
  graphs: TaskPlan[];
  /** Whether something before it gives outputs whose names only the run will tell. */
  afterOutputs: boolean;
  inHook: boolean;
}

export interface Visitor {
  /** `inside` is the end of the task's own graph, if it has one. */
  task(task: TaskPlan, place: Place, inside: Place): void;
  /** The links into a task, each evaluated at its source's end. */
  links(task: TaskPlan, placeAfter: (source: string) => Place): void;
}

export function givesOutputs(task: TaskPlan, reader: TaskReader): boolean {
  const body = reader.tasks.get(task)?.body;
  // A task that could not be read is given the benefit of the doubt.
  if (!body) return task.graph === undefined;
  return body.spec.givesOutputs === true || body.spec.givesOutputsWith?.(task.options) === true;
}

/** Visits every task and hook of a workflow. */
export function walkPlaces(root: TaskPlan, reader: TaskReader, visitor: Visitor): void {
  const gives = (task: TaskPlan): boolean => givesOutputs(task, reader);

  function visit(task: TaskPlan, reached: Place): void {
    const before = task.hooks.before ?? [];
    const place = before.some(gives) ? { ...reached, afterOutputs: true } : reached;
    const inside = task.graph ? visitGraph(task, place) : place;
    visitor.task(task, place, inside);
    const seen = task === root ? inside : place;
    for (const hook of hooksOf(task)) {
      const isBefore = before.includes(hook);
      const earlier = Object.values(task.hooks).find((stage) => stage.includes(hook)) ?? [];
      const afterOutputs =
        (isBefore ? reached.afterOutputs : seen.afterOutputs || gives(task)) ||
        earlier.slice(0, earlier.indexOf(hook)).some(gives);
      visit(hook, { ...seen, task: place.task, moment: isBefore ? 'start' : 'end', afterOutputs, inHook: true });
    }
  }

  function visitGraph(owner: TaskPlan, outer: Place): Place {
    const tasks = owner.graph?.tasks ?? [];
    const start: Place = { ...outer, task: owner, moment: 'start', graphs: [owner, ...outer.graphs] };
    const { graphs, inHook } = start;
    const ends = new Map<string, Place>();
    const placeAfter = (source: string): Place => ends.get(source) ?? start;
    for (const task of isInLinkOrder(tasks) ? tasks : new Set([...inLinkOrder(tasks), ...tasks])) {
      // A link to an unknown task or round a cycle is reported already, and is not made the cause of more.
      const afterOutputs =
        start.afterOutputs || task.after.some(({ from }) => ends.get(from)?.afterOutputs ?? from !== START);
      visitor.links(task, placeAfter);
      visit(task, { task, moment: 'start', graphs, afterOutputs, inHook });
      ends.set(task.name, { task, moment: 'end', graphs, afterOutputs: afterOutputs || gives(task), inHook });
    }
    return { ...start, moment: 'end', afterOutputs: start.afterOutputs || tasks.some(gives) };
  }

  visit(root, { task: root, moment: 'start', graphs: [], afterOutputs: false, inHook: false });
}
