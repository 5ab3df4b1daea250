// A remote store's files as tables. Each is read from a copy on this machine, and written here before it is sent.
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Failure } from '../../common/failure.ts';
import type { WorkContext } from '../connector.ts';
import type { Database, Load, Mark, Opening, Transaction } from '../database.ts';
import { Scratch, withScratch } from '../scratch.ts';
import {
  changedMeanwhile,
  type Draft,
  inFolder,
  reasonOf,
  type Storage,
  type StoredFile,
  unlessMissing,
} from '../storage/storage.ts';
import { takeTurn } from '../turns.ts';
import { openTables } from './database.ts';
import { type Folder, type Locate, loadsInto, pathNamed } from './folder.ts';
import { type FileFormat, isTableFile } from './formats.ts';
import type { FileOptions } from './options.ts';
import { splitPattern } from './patterns.ts';
import { isUploaded, uploadMark } from './upload-marks.ts';

const MOST_ATTEMPTS = 20;
const LONGEST_UPLOAD_MS = 24 * 60 * 60 * 1000;
/** How often this process has published each file. An SFTP version misses a change of the same size in the same second. */
const publications = new Map<string, number>();

/** The next version of one remote file. */
class Upload {
  readonly loads: Load[] = [];
  draft: Draft | undefined;
  private copy: string | undefined;
  private publicationsSeen: number | undefined;
  /** The version that it was made from, null if there was none, and undefined if it replaces whatever is there. */
  private basis: string | null | undefined;

  constructor(
    private readonly storage: Storage,
    private readonly path: string,
    private readonly scratch: Scratch,
    /** A draft from before this time is taken to be a killed load's. */
    private readonly abandonedBefore: number,
  ) {}

  get url(): string {
    return this.storage.urlOf(this.path);
  }

  async localCopy({ mode }: Load, format: FileFormat): Promise<string> {
    if (this.copy) return this.copy;
    this.copy = pathNamed(this.path, this.scratch);
    this.publicationsSeen = publications.get(this.url);
    const old = mode === 'replace' && !format.refuseToReplace ? undefined : await this.download(this.copy);
    this.basis = mode === 'replace' ? undefined : (old?.version ?? null);
    return this.copy;
  }

  private async download(copy: string, attempt = 1): Promise<StoredFile | undefined> {
    try {
      const file = await this.storage.stat(this.path);
      if (file) await pipeline(this.storage.read(file), createWriteStream(copy));
      return file;
    } catch (error) {
      if (reasonOf(error) !== 'conflict' || attempt === MOST_ATTEMPTS) throw error;
      return this.download(copy, attempt + 1);
    }
  }

  /** @param draft The local file that is about to be sent. */
  mark(draft: string): Promise<Mark> {
    return uploadMark(draft, this.path, this.basis);
  }

  async stage(): Promise<void> {
    if (!this.copy || !existsSync(this.copy)) return;
    await this.storage.makeFolder(posix.dirname(this.path));
    await this.storage.discardDrafts(this.path, this.abandonedBefore);
    this.draft = await this.storage.stage(this.path, createReadStream(this.copy, { highWaterMark: 1 << 20 }));
  }

  /** If someone else has changed the file meanwhile, the loads are made again on top of that. */
  async publish(locate: Locate, context: WorkContext, beforeRedo?: () => Promise<void>): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        const published = publications.get(this.url);
        if (this.basis !== undefined && published !== this.publicationsSeen) throw changedMeanwhile(this.url);
        await this.draft?.publish(this.basis);
        publications.set(this.url, (published ?? 0) + 1);
        this.draft = undefined;
        return;
      } catch (error) {
        if (reasonOf(error) !== 'conflict' || attempt === MOST_ATTEMPTS) throw error;
      }
      await beforeRedo?.();
      await this.draft?.discard();
      [this.draft, this.copy] = [undefined, undefined];
      await loadsInto(
        (_, load, format) => this.localCopy(load, format),
        locate,
        context,
        async (again) => {
          for (const load of this.loads) await again.load({ ...load, onReject: load.onReject && (() => {}) });
        },
      );
      await this.stage();
    }
  }
}

function remoteFolder(storage: Storage, root: string, scratch: Scratch, opening: Opening): Folder {
  const { context, access } = opening;
  const listed = new Map<string, StoredFile>();
  const abandonedBefore = context.followsCrash ? Infinity : Date.now() - LONGEST_UPLOAD_MS;

  async function list(enters?: (folder: string) => boolean): Promise<string[]> {
    const names: string[] = [];
    for await (const file of storage.list(root, enters)) {
      const name = file.path.slice(inFolder(root, '').length);
      listed.set(name, file);
      names.push(name);
    }
    return names;
  }

  function transaction<T>(locate: Locate, work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return withScratch(async (drafts) => {
      const uploads = new Map<string, Upload>();
      function pathOf(name: string, load: Load, format: FileFormat): Promise<string> {
        const upload = uploads.get(name) ?? new Upload(storage, inFolder(root, name), drafts, abandonedBefore);
        uploads.set(name, upload);
        upload.loads.push(load);
        return upload.localCopy(load, format);
      }
      let redoCheck: (() => Promise<void>) | undefined;
      const remote = (local: Transaction): Transaction => ({
        ...local,
        async mark(table) {
          const draft = (await local.mark?.(table))?.draft;
          const upload = [...uploads.values()].find(({ loads }) =>
            loads.some((load) => load.table.name === table?.name),
          );
          return draft === undefined ? undefined : upload?.mark(draft);
        },
        beforeRedo(check) {
          redoCheck = check;
        },
      });
      try {
        const result = await loadsInto(pathOf, locate, context, (local) => work(remote(local)));
        for (const upload of uploads.values()) await upload.stage();
        for (const upload of uploads.values()) {
          await takeTurn(`write ${upload.url}`, context.signal, () => upload.publish(locate, context, redoCheck));
        }
        return result;
      } finally {
        listed.clear();
        for (const { draft } of uploads.values()) await draft?.discard();
      }
    });
  }

  return {
    label: storage.urlOf(root),
    list: (enters) =>
      list(enters).catch((error) => (access === 'write' ? (unlessMissing(error) ?? []) : Promise.reject(error))),
    async fetch(name) {
      const path = inFolder(root, name);
      const file = listed.get(name) ?? (await storage.stat(path));
      if (!file) throw new Failure(`${storage.urlOf(path)} does not exist.`, 'Check the URL.');
      const copy = pathNamed(name, scratch);
      await pipeline(storage.read(file), createWriteStream(copy));
      return copy;
    },
    transaction,
    hasCommitted: (mark) => isUploaded(mark, storage),
  };
}

/** @param path A folder, a file or a pattern. */
export async function openRemoteFiles(
  opening: Opening<FileOptions>,
  storage: Storage,
  path: string,
): Promise<Database> {
  const scratch = new Scratch();
  async function close(): Promise<void> {
    scratch.remove();
    await storage.close();
  }
  try {
    const pattern = splitPattern(path);
    const mayBeFile = !/(^|\/)$/.test(path) && (pattern || opening.options.format || /\.zip$/i.test(path));
    const isFile = mayBeFile && (await storage.stat(path)) !== undefined;
    const slash = path.lastIndexOf('/') + 1;
    const oneFile = { folder: path.slice(0, slash), file: path.slice(slash) };
    const place = isFile ? oneFile : (pattern ?? (isTableFile(path) ? oneFile : { folder: path }));
    return {
      ...(await openTables(opening, remoteFolder(storage, place.folder, scratch, opening), place, scratch)),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
