import type { Entries } from './yaml/data.ts';

export const PROJECT_FILE = 'millrace.yaml';
export const ITEM_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_-]*$/u;

export const KINDS = {
  workflow: { title: 'Workflow', about: 'Tasks that run in order or side by side: replicate, run SQL, send mail.' },
  mapping: { title: 'Mapping', about: 'Reads rows, then filters, joins and totals them. A session task runs it.' },
  flow: { title: 'Flow', about: 'Routes files and messages as they arrive.' },
  worklet: { title: 'Worklet', about: 'A group of tasks that several workflows share.' },
  task: { title: 'Reusable task', about: 'One task that several workflows share.' },
};
export type Kind = keyof typeof KINDS;

const isKind = (word: string): word is Kind => Object.hasOwn(KINDS, word);

/** A file says what it is with its first such key. */
export const kindOf = (data: Entries): Kind | undefined => [...data.keys()].find(isKind);

/** What a new file starts with, from its folder and its name. */
export function starterFor(file: string): Entries {
  const [, kind = '', name = ''] = /^(\w+)s\/(?:.*\/)?(.+)\.ya?ml$/i.exec(file) ?? [];
  const starter: Entries = new Map(isKind(kind) ? [[kind, name]] : []);
  // A server would run a flow as soon as it is saved, and one that is half drawn may delete what it picks up.
  return kind === 'flow' ? starter.set('enabled', false) : starter;
}
