// A file is written aside, noted in the store, and only then given its name. After a crash the note tells how far it got.
import { existsSync, linkSync, lstatSync, renameSync, unlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '../../common/failure.ts';
import { statIfThere } from '../../connectors/local/complete-files.ts';
import { Content } from '../content.ts';

const COMPARED_AT_ONCE = 1024 * 1024;

export interface Note {
  /** The files that are about to get their names, by item. */
  staged: [id: number, path: string][];
  /** Items whose file was published by a step that did not end. */
  published: number[];
  /** Items whose staging folder has been removed by someone else, so that only the target can tell. */
  doubtful: number[];
  /** Staging folders that are still to be removed. */
  folders: string[];
}

/** Turns a note's staged files into knowledge, so that they can be removed. */
export function resolved({ staged, published, doubtful, folders }: Note): Note {
  const note: Note = { staged: [], published: [...published], doubtful: [...doubtful], folders };
  for (const [id, path] of staged) {
    const links = statIfThere(path)?.nlink;
    if (links === undefined && !existsSync(dirname(path))) note.doubtful.push(id);
    else if (links !== 1) note.published.push(id);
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
