// Sorts what the files hold into jobs, transformations and connections.
import { basename, extname } from 'node:path';
import { BadCall } from '../../common/failure.ts';
import type { Export } from '../draft.ts';
import { textOf } from '../text.ts';
import { Entity } from './entity.ts';

const SCRIPT_PART = /<!--[\s\S]*?-->|<(api:\w+)\b(?:"[^"]*"|'[^']*'|[^"'>])*?(?:\/>|>[\s\S]*?<\/\1>)/gi;

export type Contents = Record<'jobs' | 'tasks' | 'transformations' | 'connections', Entity[]>;

/** Only its own keys count, and not those of an object that it wraps. */
function kindOf(fields: object): keyof Contents | undefined {
  const has = (keys: RegExp): boolean => Object.keys(fields).some((key) => keys.test(key.replace(/[-_]/g, '')));
  if (has(/^RunStartDate$/i)) return undefined;
  if (has(/^(Source|Destination)(Connection)?$/i)) return 'jobs';
  if (has(/^(Query|Table|TableName)$/i) && !has(/^Connection$/i)) return 'tasks';
  if (has(/^TransformationName$/i)) return 'transformations';
  return has(/^(ProviderName|ConnectionString)$/i) ? 'connections' : undefined;
}

function readJson(text: string, path: string, contents: Contents): void {
  const collect = (value: unknown): void => {
    if (typeof value !== 'object' || value === null) return;
    const kind = kindOf(value);
    if (kind) contents[kind].push(new Entity(basename(path), value));
    else Object.values(value).forEach(collect);
  };
  try {
    collect(JSON.parse(text));
  } catch (error) {
    // A JSON error quotes the text around it, which may be a password.
    const cause = error instanceof SyntaxError ? 'is not whole JSON' : 'nests too deep';
    throw new BadCall(`${path} ${cause}.`, 'Export it again.');
  }
}

export function readContents(exports: Export[]): Contents {
  const contents: Contents = { jobs: [], tasks: [], transformations: [], connections: [] };
  const written = new Map<string, { path: string; script: string; statements: string }>();
  for (const { path, bytes } of exports) {
    let text: string;
    try {
      text = textOf(bytes).replace(/\r\n?/g, '\n');
    } catch {
      throw new BadCall(`${path} is not UTF-8 text.`, 'Save it as UTF-8.');
    }
    const count = Object.values(contents).flat().length;
    if (/^\s*[{[]/.test(text)) readJson(text, path, contents);
    else if (/(^|;|\*\/)\s*(REPLICATE|CHECKCACHE)\b|<api:/im.test(text)) {
      // A script and a file of statements with one name make one job.
      const name = basename(path, extname(path));
      const job = written.get(name) ?? { path, script: '', statements: '' };
      job.script += (text.match(SCRIPT_PART) ?? []).join('\n');
      job.statements += `${text.replace(SCRIPT_PART, '')}\n;`;
      written.set(name, job);
      continue;
    }
    // The API answers so where there is nothing of a kind.
    if (/"value"\s*:\s*\[\s*\]/.test(text)) continue;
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
