// What a picture of a workflow shows, in whatever format it is drawn.
import { START, type TaskPlan } from '../../definition/plan.ts';

export interface Box {
  id: string;
  title: string;
  /** Its kind, and whatever changes when it runs. */
  caption: string;
  description?: string;
  disabled: boolean;
  joinsAny: boolean;
  inside?: Picture;
}

export interface Arrow {
  from: string;
  to: string;
  label?: string;
  /** Any one of the arrows into its box is enough. */
  isAlternative: boolean;
}

export interface Picture {
  boxes: Box[];
  arrows: Arrow[];
}

function captionOf({ kind, graph, use, join, disabled, onError }: TaskPlan): string {
  const source = graph?.worklet ?? use;
  const notes = [join === 'any' && 'join: any', disabled && 'disabled', onError !== 'fail' && `on_error: ${onError}`];
  return [source ? `${kind} ${source}` : kind, ...notes].filter(Boolean).join(' · ');
}

/** Ids are made up, so that no task's name can be a keyword or markup. */
export function pictureOf(owner: TaskPlan, prefix = 't'): Picture {
  const tasks = owner.graph?.tasks ?? [];
  const ids = new Map(tasks.map(({ name }, index) => [name, `${prefix}${index + 1}`]));
  const idOf = (name: string): string => ids.get(name) ?? `${prefix}0`;
  const boxes = tasks.map(
    (task): Box => ({
      id: idOf(task.name),
      title: task.name,
      caption: captionOf(task),
      description: task.description,
      disabled: task.disabled,
      joinsAny: task.join === 'any',
      inside: task.graph?.tasks.length ? pictureOf(task, `${idOf(task.name)}_`) : undefined,
    }),
  );
  const arrows = tasks.flatMap(({ name, after, join }) =>
    after.map(({ from, when }): Arrow => {
      const label = when === 'succeeded' ? undefined : when === 'always' ? when : when.text.replace(/\s+/g, ' ').trim();
      return { from: idOf(from), to: idOf(name), label, isAlternative: join === 'any' };
    }),
  );
  if (arrows.some(({ from }) => from === `${prefix}0`)) {
    boxes.unshift({ id: `${prefix}0`, title: START, caption: '', disabled: false, joinsAny: false });
  }
  return { boxes, arrows };
}
