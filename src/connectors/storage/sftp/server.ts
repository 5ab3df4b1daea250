import { createHash, randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import type { FileEntryWithStats, InputAttributes, Stats } from 'ssh2';
import { codeOf } from '../../../common/failure.ts';
import {
  type Chunks,
  changedMeanwhile,
  type Draft,
  inFolder,
  inPieces,
  overlapped,
  reasonOf,
  type Storage,
  StorageFailure,
  type StoredFile,
  unlessMissing,
} from '../storage.ts';
import type { SftpLogin } from './options.ts';
import { type Request, type SessionContext, SftpSession } from './session.ts';

export interface ServerFile extends StoredFile {
  mode: number;
  owner: number;
  group: number;
}

/** Requests overlap, so that a distant server is not waited for after each. */
const PIECE_BYTES = 128 * 1024;
const PIECES_AT_ONCE = 16;
const END_OF_FILE = '1';

function serverFile(path: string, { size = 0, mtime, mode, uid, gid }: Stats): ServerFile {
  return { path, size, modified: mtime * 1000, version: `${size} ${mtime}`, mode, owner: uid, group: gid };
}

const draftPrefix = (path: string): string =>
  `.millrace-${createHash('sha256').update(posix.basename(path)).digest('hex').slice(0, 12)}-`;

const isUnsupported = (error: unknown): boolean =>
  error instanceof StorageFailure && /^(8|unsupported)$/.test(error.answer?.code ?? '');

/** It connects at first use, and again after a connection was lost. */
export class SftpServer implements Storage<ServerFile> {
  private session: Promise<SftpSession> | undefined;
  /** By folder, as they were when it was first asked about. */
  private readonly drafts = new Map<string, ServerFile[]>();

  constructor(
    readonly login: SftpLogin,
    private readonly context: SessionContext,
  ) {}

  urlOf(path: string): string {
    const { user, host, port } = this.login;
    return `sftp://${user}@${host}${port === 22 ? '' : `:${port}`}${posix.join(path.startsWith('/') ? '/' : '/~', path)}`;
  }

  /** Links to files are followed, and links to folders are not. */
  async *list(folder: string, enters?: (folder: string) => boolean, below = ''): AsyncGenerator<ServerFile> {
    const here = below ? inFolder(folder, below) : folder;
    const reading = this.entries(here);
    for (const { filename, attrs: listed } of (await (below ? reading.catch(unlessMissing) : reading)) ?? []) {
      // The server chooses these names, and none may lead out of the folder.
      if (/^\.{0,2}$|[/\0]/.test(filename)) continue;
      const [path, relative] = [inFolder(here, filename), inFolder(below, filename)];
      // The protocol lets a listing leave out any attribute.
      const isComplete = [listed.mode, listed.size, listed.mtime].every((value) => value !== undefined);
      const attrs = isComplete
        ? listed
        : await this.ask<Stats>('read', path, (sftp, done) => sftp.lstat(path, done)).catch(unlessMissing);
      if (!attrs) continue;
      if (attrs.isDirectory() && enters?.(relative)) yield* this.list(folder, enters, relative);
      const file = attrs.isSymbolicLink() ? await this.stat(path) : attrs.isFile() && serverFile(path, attrs);
      if (file) yield file;
    }
  }

  async stat(path: string): Promise<ServerFile | undefined> {
    const stats = await this.stats(path);
    return stats?.isFile() ? serverFile(path, stats) : undefined;
  }

  async *read({ path, size, version }: StoredFile): AsyncGenerator<Buffer> {
    const session = await this.connected();
    const [url, doing] = [this.urlOf(path), `read ${this.urlOf(path)}`];
    const handle = await session.ask<Buffer>(doing, (sftp, done) => sftp.open(path, 'r', done));
    const readInto = (space: Buffer, position: number) =>
      session.ask<number>(doing, (sftp, done) =>
        sftp.read(handle, space, 0, space.length, position, (error, read) =>
          codeOf(error) === END_OF_FILE ? done(null, 0) : done(error, read),
        ),
      );
    async function readPiece(position: number): Promise<Buffer> {
      const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, size - position));
      for (let at = 0; at < piece.length; ) {
        const count = await readInto(piece.subarray(at), position + at);
        if (!count) throw changedMeanwhile(url);
        at += count;
      }
      return piece;
    }
    try {
      const positions = Array.from({ length: Math.ceil(size / PIECE_BYTES) }, (_, index) => index * PIECE_BYTES);
      yield* overlapped(positions, PIECES_AT_ONCE, readPiece);
      // A server may give no size, or too small a one for a file that it makes as it is read. Only a read finds the end.
      const isLonger = async () => (await readInto(Buffer.allocUnsafe(1), size)) > 0;
      const [stats, hasMore] = await Promise.all([
        session.ask<Stats>(doing, (sftp, done) => sftp.fstat(handle, done)),
        isLonger(),
      ]);
      if (serverFile(path, stats).version !== version) throw changedMeanwhile(url);
      for (let position = size, count = Number(hasMore); count > 0; position += count) {
        const piece = Buffer.allocUnsafe(PIECE_BYTES);
        count = await readInto(piece, position);
        if (count > 0) yield piece.subarray(0, count);
      }
    } finally {
      await session.ask(doing, (sftp, done) => sftp.close(handle, done)).catch(() => {});
    }
  }

  /** @param name The draft's own, in the same folder. By default it keeps the permissions of what it replaces. */
  async stage(
    path: string,
    chunks: Chunks,
    {
      name = `${draftPrefix(path)}${randomBytes(8).toString('hex')}.part`,
      ...attributes
    }: InputAttributes & { name?: string } = {},
  ): Promise<Draft<void>> {
    const draft = inFolder(posix.dirname(path), name);
    const discard = () => this.remove(draft).catch(() => {});
    try {
      const mode = attributes.mode ?? (await this.stat(path))?.mode;
      await this.write(draft, `write ${this.urlOf(path)}`, chunks, attributes, mode);
    } catch (error) {
      if (reasonOf(error) !== 'unreachable') await discard();
      throw error;
    }
    return { publish: (over) => this.publish(draft, path, over), discard };
  }

  async discardDrafts(path: string, before: number): Promise<void> {
    const folder = posix.dirname(path);
    const drafts = this.drafts.get(folder) ?? [];
    try {
      if (!this.drafts.has(folder)) {
        this.drafts.set(folder, drafts);
        for await (const file of this.list(folder)) if (file.path.endsWith('.part')) drafts.push(file);
      }
      for (const draft of drafts) {
        if (posix.basename(draft.path).startsWith(draftPrefix(path)) && draft.modified < before)
          await this.remove(draft.path);
      }
    } catch {
      // A user who may write need not be allowed to list or delete.
    }
  }

  /** See `Draft.publish`. */
  async publish(draft: string, path: string, over?: string | null): Promise<void> {
    const isAsExpected = async () => ((await this.stat(path))?.version ?? null) === over;
    if (over !== undefined && !(await isAsExpected())) throw changedMeanwhile(this.urlOf(path));
    if (over !== null) return this.rename(draft, path);
    // The protocol's own rename never replaces.
    await this.ask('write', path, (sftp, done) => sftp.rename(draft, path, done)).catch(async (error) => {
      throw reasonOf(error) === 'refused' && !(await isAsExpected()) ? changedMeanwhile(this.urlOf(path)) : error;
    });
  }

  async makeFolder(folder: string): Promise<void> {
    if (await this.stats(folder)) return;
    if (posix.dirname(folder) !== folder) await this.makeFolder(posix.dirname(folder));
    await this.ask('create', folder, (sftp, done) => sftp.mkdir(folder, done)).catch(async (error) => {
      if (!(await this.stats(folder))) throw error;
    });
  }

  async remove(path: string): Promise<void> {
    await this.ask('delete', path, (sftp, done) => sftp.unlink(path, done)).catch(unlessMissing);
  }

  /** A server without OpenSSH's extension cannot replace in one step. There the old file is moved aside first. */
  private async rename(from: string, to: string): Promise<void> {
    try {
      return await this.ask('write', to, (sftp, done) => sftp.ext_openssh_rename(from, to, done));
    } catch (error) {
      if (!isUnsupported(error)) throw error;
    }
    const move = (old: string, path: string) => this.ask('write', to, (sftp, done) => sftp.rename(old, path, done));
    if (!(await this.stat(to))) return move(from, to);
    const aside = inFolder(posix.dirname(to), `.${posix.basename(to)}.replaced`);
    await this.remove(aside);
    await move(to, aside);
    await move(from, to).catch(async (error) => {
      await move(aside, to);
      throw error;
    });
    await this.remove(aside);
  }

  async close(): Promise<void> {
    (await this.session?.catch(() => undefined))?.close();
  }

  private async write(
    path: string,
    doing: string,
    chunks: Chunks,
    asked: InputAttributes,
    mode: InputAttributes['mode'],
  ): Promise<void> {
    const session = await this.connected();
    const handle = await session.ask<Buffer>(doing, (sftp, done) => sftp.open(path, 'w', { mode }, done));
    try {
      let size = 0;
      // The library sends a larger piece in turns, between those of others. Servers on object storage need all in order.
      const bytes = Math.min(PIECE_BYTES, session.mostWritten);
      const writePiece = (piece: Buffer) => {
        size += piece.length;
        return session.ask(doing, (sftp, done) =>
          sftp.write(handle, piece, 0, piece.length, size - piece.length, done),
        );
      };
      for await (const _ of overlapped(
        inPieces(chunks, () => bytes),
        PIECES_AT_ONCE * Math.min(4, Math.floor(PIECE_BYTES / bytes)),
        writePiece,
      ));
      const unlessUnsupported = (error: unknown) => (isUnsupported(error) ? undefined : Promise.reject(error));
      const isAsked = Object.values(asked).some((value) => value !== undefined);
      if (isAsked || mode !== undefined) {
        // Many servers let no client set attributes. An inherited mode is then as `open` left it, which is no wider.
        await session
          .ask(doing, (sftp, done) => sftp.fsetstat(handle, { ...asked, mode }, done))
          .catch((error) => (isAsked || reasonOf(error) === 'unreachable' ? unlessUnsupported(error) : undefined));
      }
      await session.ask(doing, (sftp, done) => sftp.ext_openssh_fsync(handle, done)).catch(unlessUnsupported);
    } finally {
      await session.ask(doing, (sftp, done) => sftp.close(handle, done));
    }
  }

  /** A page at a time, so that the time-out holds for each answer, and not for the whole of a large folder. */
  private async entries(folder: string): Promise<FileEntryWithStats[]> {
    const [session, doing] = [await this.connected(), `list ${this.urlOf(folder)}`];
    const handle = await session.ask<Buffer>(doing, (sftp, done) => sftp.opendir(folder, done));
    const entries: FileEntryWithStats[] = [];
    try {
      for (;;) {
        const page = await session.ask<FileEntryWithStats[] | undefined>(doing, (sftp, done) =>
          sftp.readdir(handle, (error, list) => (codeOf(error) === END_OF_FILE ? done() : done(error, list))),
        );
        if (!page) return entries;
        entries.push(...page);
      }
    } finally {
      await session.ask(doing, (sftp, done) => sftp.close(handle, done)).catch(() => {});
    }
  }

  private stats(path: string): Promise<Stats | undefined> {
    return this.ask<Stats>('read', path, (sftp, done) => sftp.stat(path, done)).catch(unlessMissing);
  }

  private async ask<T = void>(doing: string, path: string, request: Request<T>): Promise<T> {
    return (await this.connected()).ask(`${doing} ${this.urlOf(path)}`, request);
  }

  private async connected(): Promise<SftpSession> {
    const earlier = this.session;
    const session = await earlier?.catch(() => undefined);
    if (session && !session.ended) return session;
    if (this.session === earlier) this.session = SftpSession.open(this.login, this.context);
    return this.session as Promise<SftpSession>;
  }
}
