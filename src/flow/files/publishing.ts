// A file is written aside, noted in the store, and only then given its name. After a crash the note tells how far it got.
import { existsSync, linkSync, lstatSync, renameSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../common/failure.ts';
import { statIfThere } from '../../connectors/local/complete-files.ts';
import { Content } from '../content.ts';

const COMPARED_AT_ONCE = 1024 * 1024;
/** The most by which the times of files lag behind the clock. */
const TICK_MS = 11;

/** A file that was made after those staged in `folder`, and the time at which it last changed. */
export interface Witness {
  folder: string;
  path: string;
  changed: number;
}

export interface Note {
  /** The files that are about to get their names, by item. */
  staged: [id: number, path: string][];
  witnesses: Witness[];
  /** Items whose file was published by a step that did not end. */
  published: number[];
  /** Items whose staging folder has been removed by someone else, so that only the target can tell. */
  doubtful: number[];
  /** Staging folders that are still to be removed. */
  folders: string[];
}

export function witnessOf(folder: string, path: string): Witness {
  writeFileSync(path, '');
  return { folder, path, changed: lstatSync(path).ctimeMs };
}

/** Resolves once any change to a file would bear a later time than these. */
export async function outlast(witnesses: Witness[]): Promise<void> {
  const wait = Math.max(0, ...witnesses.map(({ changed }) => changed + TICK_MS - Date.now()));
  if (wait > 0) await sleep(Math.min(wait, TICK_MS));
}

/**
 * A crash between link and unlink, and a consumer that then deletes the target, leave only one trace: the staged file
 * has changed. That proves nothing if its witness or a second file has changed too, as after `chown -R` or a restore.
 */
function linkedAndTaken({ staged, witnesses }: Note): number | undefined {
  const sound = witnesses.filter(({ path, changed }) => statIfThere(path)?.ctimeMs === changed);
  const since = new Map(sound.map(({ folder, changed }) => [folder, changed]));
  const touched = staged.filter(
    ([, path]) => (statIfThere(path)?.ctimeMs ?? 0) > (since.get(dirname(path)) ?? Infinity),
  );
  return touched.length === 1 ? touched[0]?.[0] : undefined;
}

/** Turns a note's staged files into knowledge, so that they can be removed. */
export function resolved(earlier: Note): Note {
  const { staged, published, doubtful, folders } = earlier;
  const taken = linkedAndTaken(earlier);
  const note: Note = { staged: [], witnesses: [], published: [...published], doubtful: [...doubtful], folders };
  for (const [id, path] of staged) {
    const links = statIfThere(path)?.nlink;
    if (links === undefined && !existsSync(dirname(path))) note.doubtful.push(id);
    else if (links !== 1 || id === taken) note.published.push(id);
  }
  return note;
}

export function isTaken(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

/** Gives a staged file its name. Tells whether it did: unless it `replaces`, it never overwrites. */
export function publish(staged: string, target: string, replaces: boolean): boolean {
  if (!replaces) {
    try {
      linkSync(staged, target);
      unlinkSync(staged);
      return true;
    } catch (error) {
      // Some file systems have no links.
      if (!/^(EEXIST|EPERM|ENOTSUP|EOPNOTSUPP|ENOSYS|EISDIR)$/.test(codeOf(error) ?? '')) throw error;
      if (isTaken(target)) return false;
    }
  }
  renameSync(staged, target);
  return true;
}

export function holds(path: string, content: Content): boolean {
  if (statIfThere(path)?.size !== content.size) return false;
  const file = new Content(path, 0, content.size);
  for (let at = 0; at < content.size; at += COMPARED_AT_ONCE) {
    if (!file.slice(at).bytes(COMPARED_AT_ONCE).equals(content.slice(at).bytes(COMPARED_AT_ONCE))) return false;
  }
  return true;
}
