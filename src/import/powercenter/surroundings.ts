// What ties an object to its site: paths, connections and variables.
import type { Draft, Imported, Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';
import { descriptionOf, isYes, nameOf, type Repository } from './repository.ts';

export interface Site {
  draft: Draft;
  repository: Repository;
}

export type Remarks = Pick<Imported, 'reasons' | 'notes'>;

const SCHEMES: [RegExp, string][] = [
  [/oracle/i, 'oracle'],
  [/sql server/i, 'mssql'],
  [/mysql/i, 'mysql'],
];

export function pathOf({ draft }: Site, remarks: Remarks, folder: string, name = ''): string {
  const isWhole = /^([A-Za-z]:)?[\\/]|^\$PM\w+Dir/.test(name) || folder === '';
  const joined = isWhole || name === '' ? name || folder : `${folder.replace(/[\\/]+$/, '')}/${name}`;
  return draft.moved(joined, remarks).replaceAll('\\', '/');
}

/** An export holds no host or login. A parameter stays one, and names its connection when the session runs. */
export function connectionOf({ draft }: Site, written: string, databaseType: string): string {
  const name = written.replace(/^\w+:/, '');
  if (/^\$(?!Source$|Target$)/i.test(name)) return name;
  const scheme = SCHEMES.find(([type]) => type.test(databaseType))?.[1] ?? 'postgres';
  const plain = name.replace(/^\$/, '');
  return draft.connection(plain, `${scheme}://USER:${draft.secret(plain, 'password')}@host.invalid/DATABASE`);
}

const TYPES: [RegExp, string][] = [
  [/^(small )?integer$/, 'integer'],
  [/^bigint$/, 'bigint'],
  [/^decimal$/, 'decimal'],
  [/^(double|real)$/, 'double'],
  [/^date/, 'datetime'],
];

const NAME_COMES_NEXT = /(\b(FROM|JOIN|INTO|UPDATE|TABLE|USE|EXEC|EXECUTE)\s+|[\w.[])$/i;

const useOf = (name: string): string => `${name.replace(/\W/g, '\\$&')}(?!\\w)`;
export const startOfCommand = (name: string): RegExp =>
  new RegExp(`((?:^|[;&|\\n])\\s*)(${useOf(name)})(?![/\\\\])`, 'gi');

/** PowerCenter pastes a value in. Where that makes it a name or code, the variable must say so. */
function splicedType(name: string, { sql, shell }: Texts): string | undefined {
  const uses = new RegExp(useOf(name), 'gi');
  const bare = sql.map((text) => text.replace(/'[^']*'|--.*/g, "''"));
  const places = bare.flatMap((text) =>
    Array.from(text.matchAll(uses), ({ index }) => [text.slice(0, index), text.slice(index + name.length)]),
  );
  const isName = ([before = '', after = '']: string[]): boolean =>
    NAME_COMES_NEXT.test(before.slice(-20)) || after.startsWith('.');
  if (places.length > 0) return places.every(isName) ? 'identifier' : 'sql';
  return shell.some((text) => startOfCommand(name).test(text)) ? 'shell' : undefined;
}

export interface Texts {
  sql: string[];
  shell: string[];
}

export function variableOf(element: Element, texts: Texts): [name: string, declaration: Yaml] {
  const name = nameOf(element);
  const type =
    TYPES.find(([written]) => written.test(element.get('DATATYPE')))?.[1] ?? splicedType(name, texts) ?? 'string';
  const start = isYes(element.get('ISNULL')) ? { expr: 'NULL' } : { default: element.get('DEFAULTVALUE') || undefined };
  return [name.replace(/^\$\$/, ''), { description: descriptionOf(element), type, ...start }];
}
