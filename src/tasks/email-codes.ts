// PowerCenter's post-session codes, such as %s and %a<path>, which speak of a hook's owner.
import { hostname } from 'node:os';
import { formatDuration } from '../common/duration.ts';
import type { Template } from '../language/template.ts';
import type { TaskContext } from './task.ts';

type Owner = NonNullable<ReturnType<TaskContext['owner']>>;

export interface Expanded {
  text: string;
  files: string[];
  attachesLog: boolean;
}

/** A letter or digit after it makes it ordinary text, as in `100%sure` or a URL's `%c3%a9`. */
const CODE = /%a<([^>\n]*)>|%([smwndvuebcilrtgyz])(?![\p{L}\p{N}])|%%/gu;
/** Stands for a value while codes are read, so that nothing in a value is taken for one. */
const MARKER = /\0(\d+)\0/g;

function factsOf(owner: Owner, { run, attempt }: TaskContext): Record<string, [label: string, value: unknown]> {
  const { path, status, startedAt, endedAt, rowsRead, rowsWritten, rowsRejected, kind, options } = owner;
  return {
    s: ['Session name', path || run.workflow],
    m: ['Mapping name', kind === 'session' ? (Object(options).mapping ?? options) : ''],
    w: ['Workflow name', run.workflow],
    n: ['Folder name', run.folder],
    d: ['Environment', run.environment],
    v: ['Host', hostname()],
    u: ['User', process.env.USER ?? process.env.USERNAME],
    e: ['Status', status],
    b: ['Start time', startedAt],
    c: ['Completion time', endedAt],
    i: ['Elapsed time', startedAt && endedAt && formatDuration(Date.parse(endedAt) - Date.parse(startedAt))],
    l: ['Rows loaded', rowsWritten],
    r: ['Rows rejected', rowsRejected],
    t: ['Rows', `${rowsRead} read, ${rowsWritten} written, ${rowsRejected} rejected`],
    y: ['Run mode', Math.max(attempt, owner.attempts) > 1 ? 'Recovery' : 'Normal'],
    z: ['Run', run.id],
  };
}

/** Fills in values, through `escapeValue`, and in a hook the codes too. A code alone on its line gets a label. */
export function expand(
  { parts }: Template,
  place: 'subject' | 'body',
  context: TaskContext,
  escapeValue: (text: string) => string = String,
): Expanded {
  const values: string[] = [];
  const mark = (value: string): string => `\0${values.push(value) - 1}\0`;
  const fill = (text: string, write: (value: string) => string): string =>
    text.replace(MARKER, (_, index: string) => write(values[Number(index)] ?? ''));
  let text = parts
    .map((part) => (typeof part === 'string' ? part.replaceAll('\0', '') : mark(part.value.text ?? '')))
    .join('');
  const files: string[] = [];
  let attachesLog = false;

  const owner = context.owner();
  if (owner && text.search(CODE) >= 0) {
    const facts = factsOf(owner, context);
    text = text
      .replace(/%a<[^>\n]*>|\\[nt]/g, (found) => ({ '\\n': '\n', '\\t': '\t' })[found] ?? found)
      .replace(CODE, (found, path: string | undefined, letter: string | undefined, at: number, whole: string) => {
        if (found === '%%') return '%';
        if (path !== undefined) files.push(fill(path, String));
        attachesLog ||= letter === 'g';
        const fact = facts[letter ?? ''];
        if (!fact) return '';
        const isAlone = place === 'body' && (whole[at - 1] ?? '\n') === '\n' && (whole[at + 2] ?? '\n') === '\n';
        return mark(`${isAlone ? `${fact[0]}: ` : ''}${fact[1] ?? ''}`);
      });
  }
  return { text: fill(text, escapeValue), files, attachesLog };
}
