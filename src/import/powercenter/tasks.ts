// The body of each kind of task.
import { isSecretName, plainName, type Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';
import type { Mappings } from './mappings.ts';
import { isYes, nameOf, setting, tidy } from './repository.ts';
import { durationOf, momentOf } from './schedule.ts';
import { session } from './session.ts';
import { commandOf, pathOf, type Remarks, type Site } from './surroundings.ts';

/** What tasks ask of the variables of the workflow or worklet that holds them. */
export interface Needs {
  /** SQL that they may stand in. */
  sql: string[];
  /** Parameters of mappings, to declare as variables too. */
  parameters: Set<Element>;
}

export interface Converting extends Site {
  mappings: Mappings;
  remarks: Remarks;
  needs: Needs;
}

const STARTS: Record<string, string> = {
  START_RELATIVE_TO_PARENT_WORKFLOW: 'parent',
  START_RELATIVE_TO_TOPLEVEL_WORKFLOW: 'workflow',
};
const NOTHING = { decision: 'TRUE' };

export const isNothing = (body: Yaml): boolean => body === NOTHING;

export function pairsOf(holder: Element): Element[] {
  return holder.all('VALUEPAIR').sort((a, b) => Number(a.get('EXECORDER')) - Number(b.get('EXECORDER')));
}

const repeatedAt = (pairs: Element[]): number =>
  pairs.findIndex((pair, at) => pairs.findIndex((each) => nameOf(each) === nameOf(pair)) < at);

export function assignmentsOf(pairs: Element[], { remarks: { reasons } }: Converting): Yaml {
  const repeated = pairs[repeatedAt(pairs)];
  if (repeated) reasons.add(`${repeated.place}: ${nameOf(repeated)} is assigned twice. Keep one of them.`);
  const entries = pairs.map((pair) => {
    const [name, value] = [nameOf(pair).replace(/^\$\$/, ''), tidy(pair.get('VALUE')) || 'NULL'];
    if (!isSecretName(name) || !/^'[^']+'$/.test(value)) return [name, value];
    reasons.add(
      `${pair.place}: the value of ${name} looks like a secret, and was left out. Read it as {secret:${name}}.`,
    );
    return [name, 'NULL'];
  });
  return Object.fromEntries(entries);
}

/** A map holds a name once, so whatever comes before a variable's last assignment goes in hooks. */
function assignment(task: Element, converting: Converting): Yaml {
  const [pairs, before] = [pairsOf(task), [] as Yaml[]];
  while (repeatedAt(pairs) > 0) before.push({ assign: assignmentsOf(pairs.splice(0, repeatedAt(pairs)), converting) });
  return pairs.length > 0 ? { hooks: { before }, assign: assignmentsOf(pairs, converting) } : NOTHING;
}

function command(task: Element, layers: Element[], converting: Converting): Yaml {
  const run = pairsOf(task)
    .map((pair) => commandOf(converting, converting.remarks, tidy(pair.get('VALUE'))))
    .filter(Boolean);
  if (run.length === 0) return NOTHING;
  const commands = run.length === 1 ? run[0] : run;
  return {
    command: isYes(setting('Fail task if any command fails', ...layers))
      ? commands
      : { run: commands, ignore_failures: true },
  };
}

function email(layers: Element[], { draft, remarks }: Converting): Yaml {
  const [to, subject, body] = ['Email User Name', 'Email Subject', 'Email Text'].map(
    (name) => setting(name, ...layers) || undefined,
  );
  if (!to) remarks.notes.add(`${layers[0]?.place}: a mail has no recipient, so nothing is sent.`);
  const connection = to && draft.mailConnection();
  return to ? { email: { connection, to, subject, body: body && draft.moved(body, remarks) } } : NOTHING;
}

function timer(task: Element): unknown {
  const clock = task.first('TIMER');
  const [type = '', start] = [clock?.get('TIMERTYPE'), clock?.first('STARTOPTIONS')];
  if (type === 'START_AT_ABSOLUTE_VARIABLE') return { until: setting('Variable', task) };
  if (type === 'START_AT_ABSOLUTE_TIME' && start) return { until: momentOf(start) };
  const delay = durationOf(clock?.first('RECURRING'));
  return STARTS[type] ? { for: delay, since: STARTS[type] } : delay;
}

function wait(value: (name: string) => string, converting: Converting): Yaml {
  if (isYes(value('User Defined Event')))
    return { event: plainName(value('Event Name')), past: isYes(value('Enable Past Events')) ? undefined : false };
  return {
    file: pathOf(converting, converting.remarks, value('Filewatch name')),
    delete: isYes(value('Delete Filewatch file')) || undefined,
  };
}

/** `layers` are whatever overrides the task, and last the task itself. */
export function bodyOf(layers: Element[], converting: Converting): Yaml {
  const task = layers.at(-1) as Element;
  const value = (name: string): string => setting(name, ...layers);
  const type = task.tag === 'SESSION' ? 'Session' : task.get('TYPE');
  switch (type) {
    case 'Session':
      return session(layers, converting);
    case 'Command':
      return command(task, layers, converting);
    case 'Email':
      return email(layers, converting);
    case 'Assignment':
      return assignment(task, converting);
    case 'Decision':
      return { decision: value('Decision Name') || 'TRUE' };
    case 'Control':
      return { control: value('Control Option').toLowerCase().replace('top-level ', '').replace(' ', '_') };
    case 'Timer':
      return { timer: timer(task) };
    case 'Event Wait':
      return { wait: wait(value, converting) };
    case 'Event Raise':
      return { raise: plainName(value('Event Name') || value('User Defined Event')) };
    default:
      converting.remarks.reasons.add(`${task.place}: Millrace has no task of the type ${type}.`);
      return NOTHING;
  }
}
