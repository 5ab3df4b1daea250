import { Failure } from '../../common/failure.ts';
import type { Rows, TableEntry } from '../database.ts';
import { overlapped } from '../storage/storage.ts';
import type { Folder } from './folder.ts';
import type { FileFormat } from './formats.ts';
import { matchingFiles } from './patterns.ts';
import { type Member, unite } from './union.ts';
import { storedRows } from './write.ts';

const FETCHES_AT_ONCE = 8;

export interface FileTable extends TableEntry {
  file?: string;
  pattern?: string;
  /** As written, on top of the connection's. */
  options?: Record<string, unknown>;
}

/** Reads a folder's tables, and fetches each file once. */
export class TableReader {
  private readonly copies = new Map<string, Promise<string>>();

  constructor(
    private readonly folder: Folder,
    private readonly written: Record<string, unknown>,
    private readonly formatFor: (file: string, options?: object) => FileFormat,
  ) {}

  fetch(file: string): Promise<string> {
    const copy = this.copies.get(file) ?? this.folder.fetch(file);
    this.copies.set(file, copy);
    return copy;
  }

  /** For when the files may have changed. */
  forget(): void {
    this.copies.clear();
  }

  async rowsOf({
    name,
    alias = name,
    file = alias,
    pattern,
    options: own,
    asStored,
    asText,
    arraysAsJson,
  }: FileTable): Promise<Rows> {
    const { folder, formatFor } = this;
    const options = { ...this.written, ...own };
    const files = pattern === undefined ? [file] : await matchingFiles(folder, pattern);
    if (files.length === 0) throw new Failure(`No file in ${folder.label} matches "${pattern}".`, 'Check the pattern.');
    const members: Member[] = [];
    const copies = overlapped(files, FETCHES_AT_ONCE, async (member) => ({ member, path: await this.fetch(member) }));
    for await (const { member, path } of copies) {
      const format = formatFor(member, options);
      const texts: string[] = [];
      function withText(columns: string[]): Promise<Rows> {
        texts.push(...columns);
        const types = {
          ...(options.types as object),
          ...Object.fromEntries(texts.map((column) => [column, 'text'])),
        };
        return formatFor(member, { ...options, types }).rows(path, name);
      }
      const read = await (asStored ? storedRows(path, name, format) : format.rows(path, name));
      const rows = (arraysAsJson && (await read.nestedAsJson?.())) || read;
      // A user who has said how to read a column wants it read so.
      const isDeclared = (column: string) =>
        Object.keys(options.types ?? {}).some((declared) => declared.toLowerCase() === column.toLowerCase());
      const kept = rows.respelt?.filter((column) => asText?.includes(column.toLowerCase()) && !isDeclared(column));
      members.push({ name: member, rows: kept?.length ? await withText(kept) : rows, withText });
    }
    const fileColumn = asStored ? undefined : options.filename_column?.toString();
    return members.length > 1 || fileColumn ? unite(name, members, fileColumn) : (members[0] as Member).rows;
  }
}
