import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { BadCall, codeOf, messageOf } from '../common/failure.ts';
import type { SourceFile } from './problems.ts';

export const PROJECT_FILE = 'millrace.yaml';
export const FOLDERS = ['workflows', 'worklets', 'tasks', 'mappings', 'flows'];
export const TESTS_FOLDER = 'tests';
const MOST_BYTES = 32 * 1024 * 1024;

/** A project's definition files: those on disk, or those that a run started with. */
export interface Sources {
  /** A run records only the files that it used. */
  isWhole: boolean;
  list(): string[];
  read(path: string): SourceFile | undefined;
}

/** The nearest folder at or above this one that holds `millrace.yaml`, else this one. */
export function findRoot(folder: string): string {
  for (let above = resolve(folder); ; above = dirname(above)) {
    if (existsSync(join(above, PROJECT_FILE))) return above;
    if (above === dirname(above)) return resolve(folder);
  }
}

class NotUtf8 extends BadCall {}

export function readText(path: string, shownAs: string): string {
  try {
    if (statSync(path).size > MOST_BYTES) throw new Error('it is larger than 32 MB');
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') throw new BadCall(`${shownAs} does not exist.`, 'Check the path.');
    if (error instanceof TypeError) throw new NotUtf8(`${shownAs} is not UTF-8 text.`, 'Save it as UTF-8.');
    throw new BadCall(`${shownAs} cannot be read: ${messageOf(error)}.`);
  }
}

/** A file that cannot be read stops only the runs that need it. */
function readSource(full: string, path: string): SourceFile {
  try {
    return { path, text: readText(full, path) };
  } catch (fault) {
    if (!(fault instanceof BadCall)) throw fault;
    const text = fault instanceof NotUtf8 ? readFileSync(full, 'utf8').replace(/[\0\uFFFD]/g, '') : '';
    return { path, text, fault };
  }
}

export function sourcesOnDisk(root: string): Sources {
  const inFolder = (folder: string): string[] =>
    statSync(join(root, folder), { throwIfNoEntry: false })?.isDirectory()
      ? readdirSync(join(root, folder), { recursive: true, withFileTypes: true }).map(({ parentPath, name }) =>
          relative(root, join(parentPath, name)),
        )
      : [];
  return {
    isWhole: true,
    list: () =>
      [...readdirSync(root), ...FOLDERS.flatMap(inFolder)]
        .map((path) => path.replaceAll(sep, '/'))
        .filter((path) => /(^|\/)[^./][^/]*\.ya?ml$/i.test(path) && path !== PROJECT_FILE)
        .sort(),
    read: (path) =>
      existsSync(join(root, path)) && statSync(join(root, path)).isFile()
        ? readSource(join(root, path), path)
        : undefined,
  };
}

export function recordedSources(files: SourceFile[]): Sources {
  return {
    isWhole: false,
    list: () => files.map((file) => file.path).filter((path) => path !== PROJECT_FILE),
    read: (path) => files.find((file) => file.path === path),
  };
}
