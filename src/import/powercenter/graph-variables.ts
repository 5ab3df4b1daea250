// The variables of a workflow or a worklet, which may stand for SQL or for whole commands.
import type { Yaml } from '../draft.ts';
import type { Element } from '../xml.ts';
import { isYes, nameOf } from './repository.ts';
import type { Converting } from './tasks.ts';
import { startOfCommand, variableOf } from './variables.ts';

/** The texts at or below each key called `wanted`. */
export function textsUnder(wanted: string, value: unknown, isInside = false): string[] {
  if (typeof value === 'string') return isInside ? [value] : [];
  return Object.entries(Object(value)).flatMap(([key, inner]) => textsUnder(wanted, inner, isInside || key === wanted));
}

/** In lower case. */
function assignedIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    key === 'assign' || key === 'returns' ? Object.keys(inner).map((name) => name.toLowerCase()) : assignedIn(inner),
  );
}

/** A computed value is never spliced as shell code, so a command that means to run one says `eval`. */
function evaluate(value: object, variable: string, isCommand = false): void {
  for (const [key, inner] of Object.entries(value)) {
    const holdsCommand = isCommand || key === 'command';
    if (typeof inner === 'object' && inner !== null) evaluate(inner, variable, holdsCommand);
    else if (holdsCommand && typeof inner === 'string')
      Object.assign(value, { [key]: inner.replace(startOfCommand(`$$${variable}`), '$1eval $2') });
  }
}

export function graphVariables(holder: Element, tasks: Yaml, converting: Converting): Yaml {
  const { needs, remarks } = converting;
  const own = holder.all('WORKFLOWVARIABLE').filter((each) => each.get('USERDEFINED') !== 'NO');
  const declared = new Map([...needs.parameters, ...own].map((each) => [nameOf(each).toLowerCase(), each]));
  if (declared.size === 0) return {};
  const texts = { sql: [...needs.sql, ...textsUnder('query', tasks)], shell: textsUnder('command', tasks) };
  const assigned = new Set(assignedIn(tasks));
  const variables = Array.from(declared.values(), (element) => {
    const [name, declaration] = variableOf(element, texts, converting);
    const isAssigned = assigned.has(name.toLowerCase());
    if (declaration.type === 'shell' && isAssigned) {
      evaluate(tasks, name);
      declaration.type = 'string';
      remarks.notes.add(`$$${name} is computed, and then run as a command.`);
    }
    return [name, { ...declaration, persistent: isYes(element.get('ISPERSISTENT')) || undefined }];
  });
  return Object.fromEntries(variables);
}
