// A session, with the commands, mail and assignments around it.
import { plainName, type Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';
import { textsUnder } from './graph-variables.ts';
import { SessionSettings } from './mapping/session-settings.ts';
import { isYes, nameOf } from './repository.ts';
import { pathOf } from './surroundings.ts';
import { assignmentsOf, bodyOf, type Converting, isNothing, pairsOf } from './tasks.ts';
import { useOf } from './variables.ts';

/** A hook cannot see the mapping's parameters. It reads what was passed to one, or else a variable of that name. */
function withParameters(hooks: Yaml, mapping: Element, passed: Yaml, { remarks, needs }: Converting): Yaml {
  let text = JSON.stringify(hooks);
  const texts = ['command', 'sql', 'email', 'assign'].flatMap((kind) => textsUnder(kind, hooks));
  for (const element of mapping.all('MAPPINGVARIABLE')) {
    const name = nameOf(element);
    const uses = new RegExp(useOf(name), 'gi');
    if (!texts.some((each) => each.search(uses) >= 0)) continue;
    const given = Object.entries(passed).find(([key]) => `$$${key}`.toLowerCase() === name.toLowerCase())?.[1];
    if (!isYes(element.get('ISPARAM')) || (given !== undefined && !/^\$\$\w+$/.test(String(given))))
      remarks.reasons.add(`${element.place}: a hook of its session reads ${name}, whose value only the mapping has.`);
    else if (given === undefined) needs.parameters.add(element);
    else text = text.replace(uses, () => String(given));
  }
  return JSON.parse(text);
}

export function session(layers: Element[], converting: Converting): Yaml {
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
  const assigned = (type: RegExp): Yaml => assignmentsOf(pairsOf(component(type) ?? own), converting);
  const hook = (type: RegExp, tolerated: boolean): Yaml[] => {
    const holder = component(type);
    const task = holder && (holder.first('TASK') ?? repository.find('TASK', holder.get('REFOBJECTNAME'), holder));
    if (holder && !task && holder.get('REFOBJECTNAME'))
      remarks.reasons.add(`${holder.place}: the task ${holder.get('REFOBJECTNAME')} is not in these files.`);
    const body = task && bodyOf([holder as Element, task], converting);
    return !body || isNothing(body) ? [] : [{ ...body, on_error: tolerated ? 'continue' : undefined }];
  };
  const afterFailure = assigned(/failure variable/i);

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
    failure: [
      ...hook(/failure command/i, false),
      ...(Object.keys(afterFailure).length > 0 ? [{ assign: afterFailure }] : []),
      ...hook(/^Failure Email/i, false),
    ],
  };
  converting.needs.sql.push(...settings.sql);
  if (own.get('ISVALID') === 'NO') remarks.notes.add(`${own.place}: PowerCenter held ${nameOf(own)} to be invalid.`);
  const stages = Object.fromEntries(
    Object.entries(hooks).map(([stage, list]) => [stage, list.length === 1 ? list[0] : list]),
  );
  return { session: body, hooks: mapping ? withParameters(stages, mapping, body.with, converting) : stages };
}
