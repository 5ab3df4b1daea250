// The links of a workflow or a worklet, as the `after` of each task.
import { freshName, plainName } from '../draft.ts';
import type { Element } from '../xml.ts';
import { isYes, nameOf, tidy } from './repository.ts';

export interface LinkedTask {
  instance: Element;
  name: string;
  after: unknown;
  join?: 'any';
  isReached: boolean;
}

/** A plain link also holds after a task that is disabled, or that failed under `on_error: continue`. */
const passesOnlySuccess = (instance: Element | undefined): boolean =>
  isYes(instance?.get('FAIL_PARENT_IF_INSTANCE_FAILS')) && instance?.get('ISENABLED') !== 'NO';

/** In the order in which links reach them from Start, and then those that none does. */
export function linkedTasks(holder: Element): LinkedTask[] {
  const taken = new Set(['start']);
  const [names, instances] = [new Map<string, string>(), new Map<string, Element>()];
  for (const each of holder.all('TASKINSTANCE')) {
    const name = each.get('TASKTYPE') === 'Start' ? 'start' : freshName(plainName(nameOf(each)), taken);
    names.set(nameOf(each).toLowerCase(), name);
    instances.set(name, each);
  }
  const nameFor = (written: string): string => names.get(written.toLowerCase()) ?? written;
  const links = holder.all('WORKFLOWLINK').map((link) => ({
    from: nameFor(link.get('FROMTASK')),
    to: nameFor(link.get('TOTASK')),
    when:
      tidy(link.get('CONDITION')).replace(/(?<!\$)\$([^\s$.()]+)\./g, (_, task) => `$${nameFor(task)}.`) || 'always',
  }));
  const reached = new Set(['start']);
  for (const name of reached) for (const { from, to } of links) if (from === name) reached.add(to);

  function afterOf(own: typeof links): unknown {
    const [first, second] = own;
    if (!first) return { start: 'FALSE' };
    if (!second && first.from === 'start' && first.when === 'always') return undefined;
    const isPlain = ({ from, when }: (typeof links)[number]): boolean =>
      passesOnlySuccess(instances.get(from)) &&
      when.replace(/\s/g, '').toLowerCase() === `$${from.toLowerCase()}.status=succeeded`;
    if (own.every(isPlain)) return second ? own.map(({ from }) => from) : first.from;
    return Object.fromEntries(own.map(({ from, when }) => [from, when]));
  }
  return [...new Set([...reached, ...instances.keys()])].flatMap((name) => {
    const [instance, own] = [instances.get(name), links.filter(({ to }) => to === name)];
    if (!instance || name === 'start') return [];
    const join = own.length > 1 && instance.get('TREAT_INPUTLINK_AS_AND') === 'NO' ? 'any' : undefined;
    return { instance, name, after: afterOf(own), join, isReached: reached.has(name) };
  });
}
