// Sorts what the files hold into jobs, transformations and connections.
import { basename, extname } from 'node:path';
import { BadCall, messageOf } from '../../common/failure.ts';
import type { Export } from '../draft.ts';

const simple = (key: string): string => key.toLowerCase().replaceAll('_', '');
const SCRIPT_PART = /<!--[\s\S]*?-->|<(api:\w+)\b(?:"[^"]*"|'[^']*'|[^"'>])*?(?:\/>|>[\s\S]*?<\/\1>)/gi;

/** One object of the API. It knows which fields were asked for, so that the rest can be reported. */
export class Entity {
  private readonly fields: Map<string, [written: string, value: unknown]>;
  private readonly asked = new Set<string>();

  constructor(
    readonly place: string,
    fields: object,
  ) {
    this.fields = new Map(Object.entries(fields).map(([key, value]) => [simple(key), [key, value]]));
  }

  value(name: string): unknown {
    this.asked.add(simple(name));
    return this.fields.get(simple(name))?.[1];
  }

  /** The first of these that is not empty. */
  text(...names: string[]): string {
    return names.map((name) => String(this.value(name) ?? '').trim()).find(Boolean) ?? '';
  }

  flag(name: string, usual = false): boolean {
    return this.text(name) ? /^(true|1|yes)$/i.test(this.text(name)) : usual;
  }

  queries(): string[] {
    const numbered = [...this.fields.keys()].filter((key) => /^query#\d+$/.test(key));
    const listed = ['Queries', 'Query#', 'Tasks'].flatMap((name) => this.value(name) ?? []);
    return [
      ...numbered.sort((a, b) => Number(a.slice(6)) - Number(b.slice(6))).map((key) => this.text(key)),
      ...listed.map((each) => (typeof each === 'object' ? queryOf(new Entity(this.place, each)) : String(each))),
    ].filter(Boolean);
  }

  unasked(): string[] {
    return [...this.fields]
      .filter(([key, [, value]]) => !this.asked.has(key) && !/^(false|0|)$/i.test(String(value ?? '')))
      .map(([, [written]]) => written);
  }
}

export function queryOf(task: Entity): string {
  const table = task.text('Table', 'TableName');
  return task.text('Query') || (table && `REPLICATE [${table.replaceAll(']', ']]')}]`);
}

export type Contents = Record<'jobs' | 'tasks' | 'transformations' | 'connections', Entity[]>;

function kindOf(entity: Entity): keyof Contents | undefined {
  if (entity.text('TransformationName')) return 'transformations';
  if (entity.text('Source', 'Destination')) return 'jobs';
  if (entity.text('JobName', 'JobId')) return 'tasks';
  return entity.text('ProviderName', 'ConnectionString') ? 'connections' : undefined;
}

function readJson(text: string, path: string, contents: Contents): void {
  const collect = (value: unknown): void => {
    if (typeof value !== 'object' || value === null) return;
    const entity = new Entity(basename(path), value);
    const kind = Array.isArray(value) ? undefined : kindOf(entity);
    if (kind) contents[kind].push(entity);
    else Object.values(value).forEach(collect);
  };
  try {
    collect(JSON.parse(text));
  } catch (error) {
    throw new BadCall(`${path} is not whole JSON: ${messageOf(error)}.`, 'Export it again.');
  }
}

export function readContents(exports: Export[]): Contents {
  const contents: Contents = { jobs: [], tasks: [], transformations: [], connections: [] };
  const written = new Map<string, { path: string; script: string; statements: string }>();
  for (const { path, bytes } of exports) {
    let text: string;
    try {
      text = new TextDecoder('utf-8', { fatal: true }).decode(bytes).replaceAll('\r\n', '\n');
    } catch {
      throw new BadCall(`${path} is not UTF-8 text.`, 'Save it as UTF-8.');
    }
    const count = Object.values(contents).flat().length;
    if (/^\s*[{[]/.test(text)) readJson(text, path, contents);
    else if (/\b(REPLICATE|CHECKCACHE)\b|<api:/i.test(text)) {
      // A script and a file of statements with one name make one job.
      const name = basename(path, extname(path));
      const job = written.get(name) ?? { path, script: '', statements: '' };
      job.script += (text.match(SCRIPT_PART) ?? []).join('\n');
      job.statements += `${text.replace(SCRIPT_PART, '')}\n;`;
      written.set(name, job);
      continue;
    }
    if (count === Object.values(contents).flat().length) {
      throw new BadCall(
        `${path} is not from CData Sync.`,
        'Give REPLICATE statements, or the jobs, tasks and transformations that its API returns.',
      );
    }
  }
  for (const [JobName, { path, script, statements }] of written) {
    const job = { JobName, Source: 'source', Destination: 'destination', PreJob: script, Queries: statements };
    contents.jobs.push(new Entity(basename(path), job));
  }
  return contents;
}
