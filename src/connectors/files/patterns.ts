// File patterns, such as 2024/**/sales_*.csv.

import { posix } from 'node:path';
import picomatch from 'picomatch';
import { Failure } from '../../common/failure.ts';
import type { Folder } from './folder.ts';
import { tableNameOf } from './formats.ts';

const WILDCARD = /[*?]|\[[^/]+\]|\{[^/]+\}/;
const LONGEST_PATH = 32_767;
const PLAIN_SIGNS = { nocase: true, nonegate: true, noextglob: true };

/** The folder before the first wildcard, and the rest. Undefined if there is no wildcard. */
export function splitPattern(path: string): { folder: string; pattern: string } | undefined {
  if (path.length > LONGEST_PATH) throw new Failure('The path is longer than 32,767 characters.', 'Check the URL.');
  const wildcard = path.search(WILDCARD);
  const start = path.lastIndexOf('/', wildcard) + 1;
  return wildcard < 0 ? undefined : { folder: path.slice(0, start), pattern: path.slice(start) };
}

/** `sales_*.csv` is `sales`. A pattern with no word of its own is named after its folder. */
export function patternName(pattern: string, folder: string): string {
  const words = tableNameOf(pattern).replace(new RegExp(WILDCARD, 'g'), '');
  return words.replace(/^[-_. ]+|[-_. ]+$/g, '') || posix.basename(folder.replaceAll('\\', '/')) || 'files';
}

/** In the order of their names, with numbers by value. Hidden files and Office's lock files match no wildcard. */
export async function matchingFiles(folder: Folder, written: string): Promise<string[]> {
  const pattern = written.replace(/^\.\//, '');
  const matcher = (glob: string) => picomatch(glob.replace(/[()]/g, '\\$&'), PLAIN_SIGNS);
  const steps = pattern.split('/').slice(0, -1);
  const ways = steps.map((_, depth) => matcher(steps.slice(0, depth + 1).join('/')));
  const names = await folder.list(ways.length > 0 ? (below) => ways.some((leadsOn) => leadsOn(below)) : undefined);
  if (names.includes(pattern)) return [pattern];
  const matches = matcher(pattern);
  return names
    .filter((name) => matches(name) && !posix.basename(name).startsWith('~$'))
    .sort(new Intl.Collator('en', { numeric: true }).compare);
}
