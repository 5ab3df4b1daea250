// Workflows, worklets and reusable tasks. PowerCenter's lenient rules are written out in each.
import { isDeepStrictEqual } from 'node:util';
import type { Draft, Export, Imported, Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';
import { graphVariables } from './graph-variables.ts';
import { linkedTasks } from './links.ts';
import { Mappings } from './mappings.ts';
import { Passwords } from './passwords.ts';
import { descriptionOf, folderOf, identityOf, isYes, nameOf, Repository, setting } from './repository.ts';
import { scheduleOf } from './schedule.ts';
import { pathOf, type Site } from './surroundings.ts';
import { assignmentsOf, bodyOf, type Converting, type Needs, pairsOf } from './tasks.ts';

const SUSPENDING = /^(Session|Command|Worklet|Email)$/;
const TAGS: Record<string, string> = { Session: 'SESSION', Worklet: 'WORKLET' };

const CONCURRENT = ['same run instance name', 'unique run instance name'];

const noNeeds = (): Needs => ({ sql: [], parameters: new Set() });

class PowerCenterImport {
  private readonly site: Site;
  private readonly mappings: Mappings;
  private readonly reusable = new Map<Element, { object: Imported; needs: Needs }>();

  constructor(exports: Export[], draft: Draft) {
    this.site = { draft, repository: new Repository(exports), passwords: new Passwords(draft) };
    this.mappings = new Mappings(this.site);
  }

  run(): void {
    const all = (tag: string): Element[] => this.site.repository.folders.flatMap((folder) => folder.all(tag));
    for (const workflow of all('WORKFLOW')) this.workflow(workflow);
    for (const element of [...all('WORKLET'), ...all('SESSION'), ...all('TASK')])
      this.reused(element, false, noNeeds());
    for (const mapping of [...all('MAPPING'), ...all('MAPPLET')]) this.mappings.addIfUnused(mapping);
  }

  private converting(remarks: Imported): Converting {
    return { ...this.site, mappings: this.mappings, remarks, needs: noNeeds() };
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
    if (element.get('ISENABLED') === 'NO') object.notes.add('It was disabled, so PowerCenter did not start it.');
    object.body = {
      description: descriptionOf(element),
      folder: nameOf(folderOf(element)),
      overlap: CONCURRENT.some((kind) => isYes(setting(`Allow concurrent run with ${kind}`, element)))
        ? 'allow'
        : 'refuse',
      suspend_on_error: suspends || undefined,
      parameter_file: file ? pathOf(this.site, object, file) : undefined,
      schedule,
      hooks: { suspend: mail && bodyOf([mail], converting) },
      ...this.graph(element, converting, suspends),
    };
  }

  /** Gives its name. Where several exports hold the same object, it is written once. */
  private reused(element: Element, suspends: boolean, needs: Needs): string {
    let known = this.reusable.get(element);
    if (!known) {
      const { draft } = this.site;
      const object = draft.add(element.tag === 'WORKLET' ? 'worklet' : 'task', nameOf(element));
      const converting = this.converting(object);
      known = { object, needs: converting.needs };
      this.reusable.set(element, known);
      const body =
        element.tag === 'WORKLET' ? this.graph(element, converting, suspends) : bodyOf([element], converting);
      object.body = { description: descriptionOf(element), ...body };
      const [, twin] =
        [...this.reusable].find(
          ([other, each]) =>
            other !== element &&
            identityOf(other) === identityOf(element) &&
            isDeepStrictEqual(each.object.body, object.body),
        ) ?? [];
      if (twin) {
        draft.remove(object);
        known.object = twin.object;
      }
    }
    needs.sql.push(...known.needs.sql);
    for (const parameter of known.needs.parameters) needs.parameters.add(parameter);
    return known.object.name;
  }

  private graph(holder: Element, converting: Converting, suspends: boolean): Yaml {
    const tasks: Yaml = {};
    for (const { instance, name, after, join, isReached } of linkedTasks(holder)) {
      if (!isReached)
        converting.remarks.notes.add(`${instance.place}: no link leads from Start to ${name}, so it never runs.`);
      const failsParent =
        isYes(instance.get('FAIL_PARENT_IF_INSTANCE_FAILS')) || (suspends && SUSPENDING.test(instance.get('TASKTYPE')));
      tasks[name] = {
        description: descriptionOf(instance),
        after,
        join,
        on_error: failsParent ? undefined : 'continue',
        must_run: isYes(instance.get('FAIL_PARENT_IF_INSTANCE_DID_NOT_RUN')) || undefined,
        disabled: instance.get('ISENABLED') === 'NO' || undefined,
        ...this.instance(instance, converting, suspends),
      };
    }
    return {
      variables: graphVariables(holder, tasks, converting),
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
        ? { use: this.reused(task, suspends, converting.needs) }
        : { ...(descriptionOf(task) && { description: descriptionOf(task) }), ...bodyOf([instance, task], converting) };
    }
    const pairs = (isReverse: boolean): Yaml =>
      assignmentsOf(
        pairsOf(instance).filter((pair) => isYes(pair.get('REVERSEASSIGNMENT')) === isReverse),
        converting,
      );
    const inside = isShared
      ? { name: this.reused(task, suspends, converting.needs) }
      : this.graph(task, converting, suspends);
    return { worklet: { ...inside, with: pairs(false), returns: pairs(true) } };
  }
}

export function importPowerCenter(exports: Export[], draft: Draft): void {
  new PowerCenterImport(exports, draft).run();
}
