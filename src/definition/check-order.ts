// Warns where what a task reads depends on which branch happens to be faster.
import type { Compiled } from './compile.ts';
import type { Names, Use } from './names.ts';
import type { Place } from './place.ts';
import { type TaskPlan, tasksWithin, type VariablePlan } from './plan.ts';
import type { Problems } from './problems.ts';

/** The search is quadratic in the worst case, so on very large graphs it stops early. */
const MOST_STEPS = 300_000;

interface Moment {
  later: Moment[];
  earlier: Moment[];
}

class Timeline {
  private readonly moments = new Map<TaskPlan, Record<Place['moment'], Moment>>();
  private readonly reached = new Map<Moment, Set<Moment>>();
  private steps = 0;

  constructor({ plan, reader }: Compiled) {
    const tasks = [plan.root, ...Array.from(tasksWithin(plan.root), (chain) => chain.at(-1) ?? plan.root)];
    const events = new Map<string, Moment>();
    for (const task of tasks) {
      const { start, end } = this.of(task);
      precede(start, end);
      const siblings = new Map(task.graph?.tasks.map((inner) => [inner.name, inner]));
      for (const inner of siblings.values()) {
        precede(start, this.of(inner).start);
        precede(this.of(inner).end, end);
        for (const source of inner.after.flatMap(({ from }) => siblings.get(from) ?? [])) {
          precede(this.of(source).end, this.of(inner).start);
        }
      }
      const event = reader.tasks.get(task)?.body?.spec.event?.(task.options);
      if (!event) continue;
      const raised = events.get(event.name.toLowerCase()) ?? { later: [], earlier: [] };
      events.set(event.name.toLowerCase(), raised);
      if (event.role === 'raises') precede(end, raised);
      else precede(raised, end);
    }
  }

  get exhausted(): boolean {
    return this.steps > MOST_STEPS;
  }

  of(task: TaskPlan): Record<Place['moment'], Moment> {
    const moments = this.moments.get(task) ?? { start: { later: [], earlier: [] }, end: { later: [], earlier: [] } };
    this.moments.set(task, moments);
    return moments;
  }

  /** Whether one of the two always comes before the other. */
  ordered(first: Moment, { task, moment }: Place): boolean {
    this.steps++;
    const second = this.of(task)[moment];
    if (first === second || second.earlier.includes(first)) return true;
    let reached = this.reached.get(first);
    if (!reached) {
      reached = new Set([...this.walk(first, 'later'), ...this.walk(first, 'earlier')]);
      this.reached.set(first, reached);
    }
    return reached.has(second);
  }

  private walk(from: Moment, direction: keyof Moment): Set<Moment> {
    const seen = new Set([from]);
    for (const moment of seen) for (const next of moment[direction]) seen.add(next);
    this.steps += seen.size;
    return seen;
  }
}

function precede(first: Moment, second: Moment): void {
  first.later.push(second);
  second.earlier.push(first);
}

export function warnOfRaces(compiled: Compiled, names: Names, writes: Use<VariablePlan>[], problems: Problems): void {
  if (writes.length === 0 && names.taskReads.length === 0) return;
  const timeline = new Timeline(compiled);
  const fix = 'Link the two with "after", or with an event.';
  for (const { target, place, at } of names.taskReads) {
    if (timeline.exhausted) return;
    if (timeline.ordered(timeline.of(target).end, place)) continue;
    problems.warn(at, `"${target.name}" may or may not have ended when this is read.`, fix);
  }

  const readers = new Map<VariablePlan, Use<VariablePlan>[]>(writes.map(({ target }) => [target, []]));
  for (const read of names.variableReads) readers.get(read.target)?.push(read);
  for (const { target, place: writer } of writes) {
    for (const { place, at } of readers.get(target) ?? []) {
      if (timeline.exhausted) return;
      if (timeline.ordered(timeline.of(writer.task)[writer.moment], place)) continue;
      problems.warn(at, `"${writer.task.name}" may or may not have assigned "${target.name}" when this is read.`, fix);
    }
  }
}
