// What ties an object to its site: paths, commands and connections.
import type { Draft, Imported } from '../draft.ts';
import type { Passwords } from './passwords.ts';
import type { Repository } from './repository.ts';

export interface Site {
  draft: Draft;
  repository: Repository;
  passwords: Passwords;
}

export type Remarks = Pick<Imported, 'reasons' | 'notes'>;

const SCHEMES: [RegExp, string][] = [
  [/oracle/i, 'oracle'],
  [/sql server/i, 'mssql'],
  [/mysql/i, 'mysql'],
];

const WINDOWS_COMMAND =
  /(^|[&|\n(])\s*(del|copy|move|ren|xcopy|robocopy|call|cmd|powershell|erase)\s|\.(bat|cmd|exe|ps1|vbs)\b/i;

export const schemeOf = (databaseType: string): string =>
  SCHEMES.find(([type]) => type.test(databaseType))?.[1] ?? 'postgres';

export function commandOf({ draft, passwords }: Site, remarks: Remarks, written: string): string {
  const text = draft.moved(passwords.conceal(written), remarks);
  if (WINDOWS_COMMAND.test(text)) remarks.notes.add(`A Windows command: ${text.split('\n')[0]}`);
  return text;
}

export function pathOf({ draft }: Site, remarks: Remarks, folder: string, name = ''): string {
  const isWhole = /^([A-Za-z]:)?[\\/]|^\$PM\w+Dir/.test(name) || folder === '';
  const joined = isWhole || name === '' ? name || folder : `${folder.replace(/[\\/]+$/, '')}/${name}`;
  return draft.moved(joined, remarks).replaceAll('\\', '/');
}

/** An export holds no host or login. A parameter stays one, and names its connection when the session runs. */
export function connectionOf({ draft }: Site, written: string, databaseType: string): string {
  const name = written.replace(/^\w+:/, '');
  if (/^\$(?!Source$|Target$)/i.test(name)) return name;
  const scheme = schemeOf(databaseType);
  const plain = name.replace(/^\$/, '');
  return draft.connection(plain, `${scheme}://USER:${draft.secret(plain, 'password')}@host.invalid/DATABASE`);
}
