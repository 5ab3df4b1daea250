// The only files that the API can read or change: a project's definitions.
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BadCall, Conflict } from '../common/failure.ts';
import { Catalog } from '../definition/catalog.ts';
import { FOLDERS, PROJECT_FILE, readText, sourcesOnDisk } from '../definition/sources.ts';

export interface ProjectFile {
  text: string;
  /** Null for a file that does not exist. */
  version: string | null;
}

const versioned = (text: string): ProjectFile => ({
  text,
  version: createHash('sha256').update(text).digest('hex').slice(0, 32),
});

export function checkedPath(root: string, path: string): string {
  const steps = path.split('/');
  const isPlain = /\.ya?ml$/i.test(path) && steps.every((step) => /^[\p{L}\p{N}_][\p{L}\p{N}_. -]*$/u.test(step));
  const isLinked = (): boolean =>
    steps.some((_, last) =>
      lstatSync(join(root, ...steps.slice(0, last + 1)), { throwIfNoEntry: false })?.isSymbolicLink(),
    );
  const isDefinition = (): boolean =>
    steps.length > 1
      ? FOLDERS.includes(steps[0] ?? '')
      : path === PROJECT_FILE || new Catalog(sourcesOnDisk(root)).definitionFile(path) !== undefined;
  if (isPlain && !isLinked() && isDefinition()) return join(root, path);
  throw new BadCall(
    `"${path}" is not a definition file of this project.`,
    `Name ${PROJECT_FILE}, or a .yaml file in ${FOLDERS.join('/, ')}/.`,
  );
}

export function readProjectFile(root: string, path: string): ProjectFile {
  const full = checkedPath(root, path);
  if (!existsSync(full)) return { text: '', version: null };
  const text = readText(full, path);
  return versioned(text);
}

/** With no text, deletes it. Nothing here waits, so no other request can come between the check and the change. */
export function changeProjectFile(
  root: string,
  path: string,
  text: string | undefined,
  version: string | null,
): ProjectFile {
  const full = checkedPath(root, path);
  if (readProjectFile(root, path).version !== version) {
    throw new Conflict(
      version === null ? `${path} exists already.` : `${path} has changed since it was opened.`,
      'Load it again.',
    );
  }
  if (text === undefined) {
    rmSync(full, { force: true });
    return { text: '', version: null };
  }
  const staged = `${full}.${process.pid}.tmp`;
  mkdirSync(dirname(full), { recursive: true });
  writeFileSync(staged, text, { flush: true, flag: 'wx', mode: statSync(full, { throwIfNoEntry: false })?.mode });
  renameSync(staged, full);
  return versioned(text);
}
