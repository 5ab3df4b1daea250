// Workflows, worklets and reusable tasks. PowerCenter's lenient rules are written out in each.
import { type Draft, type Export, freshName, type Imported, plainName, type Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';
import { assignedIn, commandsIn, evaluate } from './commands.ts';
import { Mappings } from './mappings.ts';
import { descriptionOf, folderOf, isYes, nameOf, Repository, setting, tidy } from './repository.ts';
import { scheduleOf } from './schedule.ts';
import { pathOf, type Site, variableOf } from './surroundings.ts';
import { assignmentsOf, bodyOf, type Converting, pairsOf } from './tasks.ts';

const SUSPENDING = /^(Session|Command|Worklet|Email)$/;
const TAGS: Record<string, string> = { Session: 'SESSION', Worklet: 'WORKLET' };

class PowerCenterImport {
  private readonly site: Site;
  private readonly mappings: Mappings;
  private readonly reusable = new Map<Element, Imported>();

  constructor(exports: Export[], draft: Draft) {
    this.site = { draft, repository: new Repository(exports) };
    this.mappings = new Mappings(this.site);
  }

  run(): void {
    const all = (tag: string): Element[] => this.site.repository.folders.flatMap((folder) => folder.all(tag));
    for (const workflow of all('WORKFLOW')) this.workflow(workflow);
    for (const element of [...all('WORKLET'), ...all('SESSION'), ...all('TASK')]) this.reused(element, false);
    for (const mapping of all('MAPPING')) this.mappings.addIfUnused(mapping);
  }

  private converting(remarks: Imported): Converting {
    return { ...this.site, mappings: this.mappings, remarks };
  }

  private workflow(element: Element): void {
    const { draft, repository } = this.site;
    const object = draft.add('workflow', nameOf(element));
    const converting = this.converting(object);
    const suspends = isYes(element.get('SUSPEND_ON_ERROR'));
    const [file, notice] = [setting('Parameter Filename', element), setting('Suspension email', element)];
    const mail = suspends && notice ? repository.find('TASK', notice, element.children[0] ?? element) : undefined;
    const scheduler = element.first('SCHEDULER') ?? repository.find('SCHEDULER', element.get('SCHEDULERNAME'), element);
    const schedule = scheduleOf(scheduler);
    if (schedule)
      object.notes.add('Its schedule is switched off, and reads its times in UTC until you set "timezone".');
    object.body = {
      description: descriptionOf(element),
      folder: nameOf(folderOf(element)),
      overlap: /^(YES|Allow)/i.test(setting('Allow concurrent run with same instance name', element))
        ? 'allow'
        : 'refuse',
      suspend_on_error: suspends || undefined,
      parameter_file: file ? pathOf(this.site, object, file) : undefined,
      schedule,
      hooks: { suspend: mail && bodyOf([mail], converting) },
      ...this.graph(element, converting, suspends),
    };
  }

  private reused(element: Element, suspends: boolean): string {
    const known = this.reusable.get(element);
    if (known) return known.name;
    const object = this.site.draft.add(element.tag === 'WORKLET' ? 'worklet' : 'task', nameOf(element));
    this.reusable.set(element, object);
    const converting = this.converting(object);
    const body = element.tag === 'WORKLET' ? this.graph(element, converting, suspends) : bodyOf([element], converting);
    object.body = { description: descriptionOf(element), ...body };
    return object.name;
  }

  private graph(holder: Element, converting: Converting, suspends: boolean): Yaml {
    const instances = holder.all('TASKINSTANCE');
    const taken = new Set(['start']);
    const names = new Map(
      instances.map((each) => [
        nameOf(each),
        each.get('TASKTYPE') === 'Start' ? 'start' : freshName(plainName(nameOf(each)), taken),
      ]),
    );
    const byLowerCase = new Map(Array.from(names, ([written, name]) => [written.toLowerCase(), name]));
    const renamed = (text: string): string =>
      text.replace(/(?<!\$)\$([^\s$.()]+)\./g, (whole, task) =>
        byLowerCase.has(task.toLowerCase()) ? `$${byLowerCase.get(task.toLowerCase())}.` : whole,
      );
    const links = holder.all('WORKFLOWLINK').map((link) => ({
      from: names.get(link.get('FROMTASK')) ?? link.get('FROMTASK'),
      to: names.get(link.get('TOTASK')),
      when: renamed(tidy(link.get('CONDITION'))) || 'always',
    }));
    const reached = new Set<string | undefined>(['start']);
    for (const name of reached) for (const { from, to } of links) if (from === name) reached.add(to);

    const tasks: Yaml = {};
    for (const name of new Set([...reached, ...names.values()])) {
      const instance = instances.find((each) => names.get(nameOf(each)) === name);
      if (!instance || name === undefined || name === 'start') continue;
      const after = Object.fromEntries(links.filter(({ to }) => to === name).map(({ from, when }) => [from, when]));
      const count = Object.keys(after).length;
      if (!reached.has(name))
        converting.remarks.notes.add(`${instance.place}: no link leads from Start to ${name}, so it never runs.`);
      const failsParent =
        isYes(instance.get('FAIL_PARENT_IF_INSTANCE_FAILS')) || (suspends && SUSPENDING.test(instance.get('TASKTYPE')));
      tasks[name] = {
        description: descriptionOf(instance),
        after: count === 0 ? { start: 'FALSE' } : count === 1 && after.start === 'always' ? undefined : after,
        join: count > 1 && instance.get('TREAT_INPUTLINK_AS_AND') === 'NO' ? 'any' : undefined,
        on_error: failsParent ? undefined : 'continue',
        must_run: isYes(instance.get('FAIL_PARENT_IF_INSTANCE_DID_NOT_RUN')) || undefined,
        disabled: instance.get('ISENABLED') === 'NO' || undefined,
        ...this.instance(instance, converting, suspends),
      };
    }
    const texts = { sql: [], shell: commandsIn(tasks) };
    const assigned = new Set(assignedIn(tasks));
    const variables = holder
      .all('WORKFLOWVARIABLE')
      .filter((each) => each.get('USERDEFINED') !== 'NO')
      .map((element) => {
        const [name, declaration] = variableOf(element, texts);
        if (declaration.type === 'shell' && assigned.has(name.toLowerCase())) {
          evaluate(tasks, name);
          declaration.type = 'string';
          converting.remarks.notes.add(`$$${name} is computed, and then run as a command.`);
        }
        return [name, { ...declaration, persistent: isYes(element.get('ISPERSISTENT')) || undefined }];
      });
    return {
      variables: Object.fromEntries(variables),
      tasks: Object.keys(tasks).length > 0 ? tasks : { nothing: { decision: 'TRUE' } },
    };
  }

  private instance(instance: Element, converting: Converting, suspends: boolean): Yaml {
    const [type, wanted, { remarks }] = [instance.get('TASKTYPE'), instance.get('TASKNAME'), converting];
    const isReusable = isYes(instance.get('REUSABLE'));
    const task = this.site.repository.find(
      TAGS[type] ?? 'TASK',
      wanted,
      instance,
      (each) => (each.parent?.tag === 'FOLDER') === isReusable || each.parent?.tag === 'FOLDER',
    );
    if (!task) {
      remarks.reasons.add(`${instance.place}: the ${type.toLowerCase()} ${wanted} is not in these files.`);
      return { control: 'fail_me' };
    }
    const isShared = task.parent?.tag === 'FOLDER';
    if (type !== 'Worklet') {
      const overrides = instance.children.some(({ tag }) => tag !== 'METADATAEXTENSION');
      return isShared && !overrides
        ? { use: this.reused(task, suspends) }
        : { ...(descriptionOf(task) && { description: descriptionOf(task) }), ...bodyOf([instance, task], converting) };
    }
    const pairs = (isReverse: boolean): Yaml =>
      assignmentsOf(
        pairsOf(instance).filter((pair) => isYes(pair.get('REVERSEASSIGNMENT')) === isReverse),
        remarks,
      );
    const inside = isShared ? { name: this.reused(task, suspends) } : this.graph(task, converting, suspends);
    return { worklet: { ...inside, with: pairs(false), returns: pairs(true) } };
  }
}

export function importPowerCenter(exports: Export[], draft: Draft): void {
  new PowerCenterImport(exports, draft).run();
}
