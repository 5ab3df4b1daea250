// Keeps attributes, which come from outside, from steering a path.

import { Failure } from '../../common/failure.ts';
import { dataPath } from '../../connectors/local/project-path.ts';
import type { Expression } from '../expressions.ts';
import type { Item } from '../item.ts';

const NOT_IN_NAMES = process.platform === 'win32' ? /[/\\:\0]/ : /[/\0]/;

const stepsUp = (path: string): number => path.split(/[/\\]/).filter((part) => part === '..').length;

export function fileNameOf(item: Item): string {
  const name = item.get('filename') ?? '';
  if (name !== '' && name !== '.' && name !== '..' && !NOT_IN_NAMES.test(name)) return name;
  throw new Failure(`"${name}" is not the plain name of a file.`, 'Set "filename" to a name without folders.');
}

/** Only its author can write ".." in it. */
export function writtenPath(written: Expression, item: Item | undefined): string {
  const path = written.evaluate(item);
  if (path === '') throw new Failure(`${written.text} gives an empty path.`, 'Set the attribute that it reads.');
  if (path.includes('..') && stepsUp(path) > stepsUp(written.text)) {
    throw new Failure(`"${path}" would lead out of its folder.`, 'Remove ".." from the attribute.');
  }
  return path;
}

/** The same, as an absolute path on this machine. */
export function pathFrom(written: Expression, item: Item | undefined, root: string): string {
  return dataPath(root, writtenPath(written, item));
}
