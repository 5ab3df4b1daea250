// Every path that a definition writes is resolved here, so that a pipeline test can keep them all in its own folder.
import { existsSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';

export interface Confinement {
  /** Nothing outside it is written, or read as data. It holds `root` and the temporary files. */
  folder: string;
  /** What stands for the project's root, and the real one. */
  root: string;
  project: string;
}

let confinement: Confinement | undefined;

/** Holds for the whole process, until it is called with nothing. */
export function confinePaths(to?: Confinement): void {
  confinement = to;
}

export function confinedTo(): string | undefined {
  return confinement?.folder;
}

const isWithin = (folder: string, path: string): boolean => (path + sep).startsWith(folder + sep);

/** The absolute path of data that is read or written. */
export function dataPath(from: string, written: string): string {
  const path = resolve(from, written);
  if (!confinement || isWithin(confinement.folder, path)) return path;
  return join(confinement.folder, 'outside', path.replace(/^([a-z]):/i, '$1'));
}

/** The absolute path of a file that is as much the project's code as its YAML is: SQL, a script, a schema. */
export function codePath(from: string, written: string): string {
  const path = dataPath(from, written);
  if (!confinement || existsSync(path) || !isWithin(confinement.root, path)) return path;
  return join(confinement.project, relative(confinement.root, path));
}
