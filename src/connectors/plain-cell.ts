// A result's values and names, as JSON holds them.
import type { Cell } from './database.ts';
import { isTrue } from './loading/conversion.ts';
import { isNonFinite } from './loading/numbers.ts';

export function plainCell(cell: Cell): string | number | boolean | null {
  if (cell === null) return null;
  const { kind, text } = cell;
  if (kind === 'boolean') return isTrue(text);
  // Whatever a reader's floats would round is a string. So is JSON, whose numbers may be of any size.
  const isNumber = kind === 'integer' ? Number.isSafeInteger(Number(text)) : kind === 'float' && !isNonFinite(text);
  return isNumber ? Number(text) : text;
}

/** An object holds a name once, so a repeated one is numbered. */
export function distinctKeys(names: string[]): string[] {
  const taken = new Set(names);
  return names.map((name, index) => {
    if (names.indexOf(name) === index) return name;
    let number = 2;
    while (taken.has(`${name}_${number}`)) number++;
    taken.add(`${name}_${number}`);
    return `${name}_${number}`;
  });
}
