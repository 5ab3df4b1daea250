import { type Dirent, readdirSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import picomatch from 'picomatch';
import { codeOf, Failure } from '../../common/failure.ts';
import { dataPath } from './project-path.ts';

const WILDCARD = /[*?[{]/;

/** A path, or a pattern with `*`, `?`, `[a-z]`, `{a,b}` and `**`. As in a shell, wildcards pass over hidden files. */
export class FilePattern {
  /** The deepest folder that is named without a wildcard. */
  private readonly base: string;
  private readonly literal: string;
  private readonly depth: number = 0;
  private readonly test: ((path: string) => boolean) | undefined;

  constructor(root: string, pattern: string) {
    const steps = pattern.replaceAll(sep, '/').split('/');
    const first = steps.findIndex((step) => WILDCARD.test(step));
    this.literal = dataPath(root, pattern);
    this.base = first < 0 ? dirname(this.literal) : dataPath(root, [...steps.slice(0, first), '.'].join('/'));
    if (first < 0) return;
    const rest = steps.slice(first);
    this.depth = rest.includes('**') ? Number.POSITIVE_INFINITY : rest.length - 1;
    this.test = picomatch(rest.join('/').replace(/[()|]/g, '\\$&'), { nonegate: true, noextglob: true });
  }

  /** Whether a change to this path could change what `list` gives. */
  mayConcern(path: string): boolean {
    return this.depth > 0 || path === this.base || this.matches(path);
  }

  /** The absolute paths that may match. `enter` hears of each folder before it is read. */
  list(enter: (folder: string) => void): string[] {
    const found = new Set([this.literal]);
    const folders: [folder: string, depth: number][] = [[this.base, 0]];
    for (const [folder, depth] of folders) {
      enter(folder);
      for (const entry of this.test ? entriesOf(folder) : []) {
        const path = join(folder, entry.name);
        if (!entry.isDirectory() && this.matches(path)) found.add(path);
        if (entry.isDirectory() && depth < this.depth && !entry.name.startsWith('.')) folders.push([path, depth + 1]);
      }
    }
    return [...found];
  }

  private matches(path: string): boolean {
    return (
      path === this.literal ||
      (this.test?.(path.slice(this.base.length).replaceAll(sep, '/').replace(/^\//, '')) ?? false)
    );
  }
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return [];
    throw new Failure(`The folder ${folder} cannot be read (${codeOf(error)}).`, 'Check its permissions.');
  }
}
