// The body of each kind of task.
import { plainName, type Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';
import { SessionSettings } from './mapping/session-settings.ts';
import type { Mappings } from './mappings.ts';
import { isYes, nameOf, setting, tidy } from './repository.ts';
import { durationOf, momentOf } from './schedule.ts';
import { pathOf, type Remarks, type Site } from './surroundings.ts';

export interface Converting extends Site {
  mappings: Mappings;
  remarks: Remarks;
}

const WINDOWS_COMMAND =
  /(^|[&|\n(])\s*(del|copy|move|ren|xcopy|robocopy|call|cmd|powershell|erase)\s|\.(bat|cmd|exe|ps1|vbs)\b/i;
const STARTS: Record<string, string> = {
  START_RELATIVE_TO_PARENT_WORKFLOW: 'parent',
  START_RELATIVE_TO_TOPLEVEL_WORKFLOW: 'workflow',
};
const NOTHING = { decision: 'TRUE' };

export function pairsOf(holder: Element): Element[] {
  return holder.all('VALUEPAIR').sort((a, b) => Number(a.get('EXECORDER')) - Number(b.get('EXECORDER')));
}

export function assignmentsOf(pairs: Element[], { reasons }: Remarks): Yaml {
  const entries = pairs.map((pair) => [nameOf(pair).replace(/^\$\$/, ''), tidy(pair.get('VALUE')) || 'NULL']);
  const repeated = pairs.find((pair, index) => pairs.findIndex((each) => nameOf(each) === nameOf(pair)) < index);
  if (repeated)
    reasons.add(`${repeated.place}: ${nameOf(repeated)} is assigned twice in one task. Make that two tasks.`);
  return Object.fromEntries(entries);
}

function command(task: Element, layers: Element[], { draft, remarks }: Converting): Yaml {
  const run = pairsOf(task)
    .map((pair) => draft.moved(tidy(pair.get('VALUE')), remarks))
    .filter(Boolean);
  for (const each of run.filter((text) => WINDOWS_COMMAND.test(text)))
    remarks.notes.add(`A Windows command: ${each.split('\n')[0]}`);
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

function session(layers: Element[], converting: Converting): Yaml {
  const { repository, mappings, remarks } = converting;
  const own = layers.at(-1) as Element;
  const settings = new SessionSettings(converting, layers);
  const mapping = repository.find('MAPPING', own.get('MAPPINGNAME'), own);
  if (!mapping)
    remarks.reasons.add(
      `${own.place}: the mapping ${own.get('MAPPINGNAME')} is not in these files. Import its export too.`,
    );
  if (isYes(settings.setting('Enable Test Load')))
    remarks.reasons.add(`${own.place}: it is a test load, which writes nothing.`);

  const component = (type: RegExp): Element | undefined =>
    layers.flatMap((layer) => layer.all('SESSIONCOMPONENT')).find((each) => type.test(each.get('TYPE')));
  const assigned = (type: RegExp): Yaml => assignmentsOf(pairsOf(component(type) ?? own), remarks);
  const hook = (type: RegExp, tolerated: boolean): Yaml[] => {
    const holder = component(type);
    const task = holder && (holder.first('TASK') ?? repository.find('TASK', holder.get('REFOBJECTNAME'), holder));
    if (holder && !task && holder.get('REFOBJECTNAME'))
      remarks.reasons.add(`${holder.place}: the task ${holder.get('REFOBJECTNAME')} is not in these files.`);
    const body = task ? bodyOf([holder as Element, task], converting) : NOTHING;
    return body === NOTHING ? [] : [{ ...body, on_error: tolerated ? 'continue' : undefined }];
  };
  if (Object.keys(assigned(/failure variable/i)).length > 0) {
    remarks.reasons.add(
      `${component(/failure variable/i)?.place}: it sets variables after a failure, and "returns" acts only after success.`,
    );
  }

  const file = settings.setting('Parameter Filename');
  const body = {
    ...(mapping ? mappings.use(mapping, settings) : { mapping: plainName(own.get('MAPPINGNAME')) }),
    with: assigned(/^Pre-session variable/i),
    returns: assigned(/success variable/i),
    parameter_file: file ? pathOf(converting, remarks, file) : undefined,
  };
  const hooks = {
    before: [
      ...hook(/^Pre-session command/i, /continue/i.test(settings.configured('On Pre-session command task error'))),
      ...settings.hooks.before,
    ],
    success: [...settings.hooks.success, ...hook(/success command/i, false), ...hook(/^Success Email/i, true)],
    failure: [...hook(/failure command/i, false), ...hook(/^Failure Email/i, false)],
  };
  return {
    session: body,
    hooks: Object.fromEntries(
      Object.entries(hooks).map(([stage, list]) => [stage, list.length === 1 ? list[0] : list]),
    ),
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
      return pairsOf(task).length > 0 ? { assign: assignmentsOf(pairsOf(task), converting.remarks) } : NOTHING;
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
