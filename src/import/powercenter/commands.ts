// Variables that stand for whole commands.
import { startOfCommand } from './surroundings.ts';

export function commandsIn(value: unknown, isCommand = false): string[] {
  if (typeof value === 'string') return isCommand ? [value] : [];
  return Object.entries(Object(value)).flatMap(([key, inner]) => commandsIn(inner, isCommand || key === 'command'));
}

/** In lower case. */
export function assignedIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    key === 'assign' || key === 'returns' ? Object.keys(inner).map((name) => name.toLowerCase()) : assignedIn(inner),
  );
}

/** A computed value is never spliced as shell code, so a command that means to run one says `eval`. */
export function evaluate(value: object, variable: string, isCommand = false): void {
  for (const [key, inner] of Object.entries(value)) {
    const holdsCommand = isCommand || key === 'command';
    if (typeof inner === 'object' && inner !== null) evaluate(inner, variable, holdsCommand);
    else if (holdsCommand && typeof inner === 'string')
      Object.assign(value, { [key]: inner.replace(startOfCommand(`$$${variable}`), '$1eval $2') });
  }
}
