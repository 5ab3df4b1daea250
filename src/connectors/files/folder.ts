// Where the files of a connection are: on this machine, in an archive or in a remote store.
import { createWriteStream, existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Failure } from '../../common/failure.ts';
import type { WorkContext } from '../connector.ts';
import type { Database, Load, Transaction } from '../database.ts';
import { filesInZip } from '../formats/compression/codecs.ts';
import type { Scratch } from '../scratch.ts';
import { inFolder } from '../storage/storage.ts';
import type { FileFormat } from './formats.ts';
import { isPublished } from './publish.ts';
import { fileTransaction } from './transaction.ts';

export type Locate = (load: Load) => Promise<{ name: string; format: FileFormat }>;

/** Names are relative to the folder, with `/`. */
export interface Folder extends Pick<Database, 'hasCommitted'> {
  /** What messages call it. */
  label: string;
  /** Its files, and those of each folder below it that `enters` accepts. */
  list(enters?: (folder: string) => boolean): Promise<string[]>;
  /** A path on this machine with the file's bytes and its base name. */
  fetch(name: string): Promise<string>;
  transaction<T>(locate: Locate, work: (transaction: Transaction) => Promise<T>): Promise<T>;
}

/** A new path whose base name is that of `name`, since messages show it. */
export function pathNamed(name: string, scratch: Scratch): string {
  const folder = scratch.newPath();
  mkdirSync(folder);
  return join(folder, basename(name).replaceAll('\0', '_'));
}

export const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

export function localFolder(root: string, context: WorkContext): Folder {
  function list(below: string, enters?: (folder: string) => boolean): string[] {
    return readdirSync(join(root, below), { withFileTypes: true }).flatMap((entry) => {
      const name = inFolder(below, entry.name);
      if (entry.isDirectory()) return enters?.(name) ? list(name, enters) : [];
      return entry.isFile() || isFile(join(root, name)) ? name : [];
    });
  }
  return {
    label: root,
    list: async (enters) => (existsSync(root) ? list('', enters) : []),
    fetch: async (name) => join(root, name),
    transaction: (locate, work) => loadsInto((name) => join(root, name), locate, context, work),
    hasCommitted: async (mark) => isPublished(mark),
  };
}

/** A transaction on files of this machine, each at the path that `pathOf` gives for its name. */
export function loadsInto<T>(
  pathOf: (name: string, load: Load, format: FileFormat) => string | Promise<string>,
  locate: Locate,
  context: WorkContext,
  work: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  async function place(load: Load) {
    const { name, format } = await locate(load);
    const path = await pathOf(name, load, format);
    if (existsSync(path)) await format.refuseToReplace?.(path);
    return { path, format };
  }
  return fileTransaction(place, context, work);
}

/** It can only be read. Every file counts as being at its top, since people often zip a folder and not its files. */
export async function zipFolder(path: string, scratch: Scratch, signal: AbortSignal): Promise<Folder> {
  const label = basename(path);
  const entries = new Map((await filesInZip(path, label, signal)).map((entry) => [entry.name, entry]));
  return {
    label,
    list: async () => [...entries.keys()],
    async fetch(name) {
      const copy = pathNamed(name, scratch);
      await pipeline(entries.get(name)?.read() ?? [], createWriteStream(copy));
      return copy;
    },
    transaction: () => Promise.reject(new Failure(`${label} can only be read.`)),
  };
}
