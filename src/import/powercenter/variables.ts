// A variable's declaration, with the type that the places where it stands call for.
import { isSecretName, type Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';
import { descriptionOf, isYes, nameOf } from './repository.ts';
import type { Site } from './surroundings.ts';

const TYPES: [RegExp, string][] = [
  [/^(small )?integer$/, 'integer'],
  [/^bigint$/, 'bigint'],
  [/^decimal$/, 'decimal'],
  [/^(double|real)$/, 'double'],
  [/^date/, 'datetime'],
];

const NAME_COMES_NEXT = /(\b(FROM|JOIN|INTO|UPDATE|TABLE|USE|EXEC|EXECUTE)\s+|[\w.[])$/i;

export const useOf = (name: string): string => `${name.replace(/\W/g, '\\$&')}(?!\\w)`;
export const startOfCommand = (name: string): RegExp =>
  new RegExp(`((?:^|[;&|\\n])\\s*)(${useOf(name)})(?![/\\\\])`, 'gi');

/** PowerCenter pastes a value in. Where that makes it a name or code, the variable must say so. */
export function splicedType(name: string, { sql, shell }: Texts): string | undefined {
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

export function variableOf(element: Element, texts: Texts, { passwords }: Site): [name: string, declaration: Yaml] {
  const name = nameOf(element);
  const type =
    TYPES.find(([written]) => written.test(element.get('DATATYPE')))?.[1] ?? splicedType(name, texts) ?? 'string';
  const [bare, written] = [name.replace(/^\$\$/, ''), element.get('DEFAULTVALUE')];
  const value = written && isSecretName(name) ? passwords.reference(bare, written) : passwords.conceal(written);
  const start = isYes(element.get('ISNULL')) ? { expr: 'NULL' } : { default: value || undefined };
  return [bare, { description: descriptionOf(element), type, ...start }];
}
