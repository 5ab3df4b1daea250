// Which tables a folder's files make, and which file a load goes to.
import { existsSync } from 'node:fs';
import { basename, dirname, sep } from 'node:path';
import { Failure } from '../../common/failure.ts';
import type { Database, Load, Opening } from '../database.ts';
import { localPath, missingPath } from '../local-path.ts';
import { Scratch } from '../scratch.ts';
import { type Folder, isFile, localFolder, zipFolder } from './folder.ts';
import { formatOf, isArchive, isTableFile, newFileName, tableNameOf } from './formats.ts';
import type { FileOptions } from './options.ts';
import { matchingFiles, patternName, splitPattern } from './patterns.ts';
import { type FileTable, TableReader } from './read.ts';

/** What a URL names inside its folder, if not all of it. */
interface Place {
  folder: string;
  file?: string;
  pattern?: string;
}

export async function openFiles(opening: Opening<FileOptions>): Promise<Database> {
  const path = localPath(opening);
  const isThere = existsSync(path);
  // Only what the URL itself says may be a pattern, and not the name of the project's folder.
  const pattern = !isThere && splitPattern(opening.settings.url) ? patternAt(path.replaceAll(sep, '/')) : undefined;
  if (opening.access === 'read' && !isThere && !pattern) throw missingPath(opening, path);
  const isOneFile = isThere ? isFile(path) : isTableFile(path);
  const place = pattern ?? (isOneFile ? { folder: dirname(path), file: basename(path) } : { folder: path });
  return openTables(opening, localFolder(place.folder, opening.context), place, new Scratch());
}

/** A folder that exists is no pattern, whatever signs its name has. */
function patternAt(path: string): Place | undefined {
  let folder = dirname(path);
  while (!existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
  const below = splitPattern(path.slice(folder.length));
  return below && { folder: folder + below.folder, pattern: below.pattern };
}

export async function openTables(
  opening: Opening<FileOptions>,
  folder: Folder,
  { file: onlyFile, pattern: onlyPattern }: Place,
  scratch: Scratch,
): Promise<Database> {
  const { settings, options, access, context } = opening;
  if (access === 'read' && onlyFile !== undefined && isArchive(onlyFile)) {
    const archive = await zipFolder(await folder.fetch(onlyFile), scratch, context.signal);
    return openTables(opening, archive, { folder: '' }, scratch);
  }
  const formatFor = (file: string, own?: object) => formatOf(file, { ...settings.options, ...own }, context, scratch);
  const reader = new TableReader(folder, settings.options, formatFor);
  const entryOf = (file: string): FileTable => ({
    name: tableNameOf(file),
    alias: file,
    file,
    inDefaultSchema: true,
    derived: onlyFile === undefined && (/^(\.|~\$)/.test(file) || isArchive(file)),
  });
  const isNamingStated = options.format !== undefined || options.compression !== undefined;
  const written = (settings.options.tables ?? {}) as Record<string, string | { files: string }>;
  const declared = Object.entries(written).map(([name, table]): FileTable => {
    const { files, ...own } = typeof table === 'string' ? { files: table } : table;
    return { name, pattern: String(files), options: own, inDefaultSchema: true };
  });

  /** A destination has only the files that are there, and that its loads would go to. */
  async function listTables(): Promise<FileTable[]> {
    const tables = await namedTables();
    if (access === 'read' || onlyPattern !== undefined) return tables;
    const present = new Set(await folder.list(declared.length > 0 ? () => true : undefined));
    const isRival = ({ name, file }: FileTable) =>
      isNamingStated && onlyFile === undefined && file !== undefined && file !== newFileName(name, options);
    return tables
      .filter(({ file, pattern }) => present.has(file ?? pattern ?? ''))
      .map((table) => (isRival(table) ? { ...table, name: table.file as string } : table));
  }

  async function namedTables(): Promise<FileTable[]> {
    if (onlyPattern !== undefined) {
      return [{ name: patternName(onlyPattern, folder.label), pattern: onlyPattern, inDefaultSchema: true }];
    }
    if (onlyFile !== undefined) return [entryOf(onlyFile), ...(await sheetsOf(entryOf(onlyFile)))];
    const files = (await folder.list()).filter((file) => isTableFile(file) || isArchive(file)).sort();
    const claimed = new Set<string>();
    for (const { pattern = '' } of declared) for (const file of await matchingFiles(folder, pattern)) claimed.add(file);
    const entries = files.map(entryOf).filter(({ name }) => !Object.hasOwn(written, name));
    return [
      ...declared,
      ...entries.map((entry) => ({ ...entry, derived: entry.derived || claimed.has(entry.file ?? '') })),
    ];
  }

  /** When the URL is a workbook, its other sheets can be asked for by name. */
  async function sheetsOf({ name, file = '' }: FileTable): Promise<FileTable[]> {
    const { sheets } = formatFor(file);
    const names = access === 'read' && sheets ? await sheets(await reader.fetch(file)) : [];
    return names
      .filter((sheet) => sheet.toLowerCase() !== name.toLowerCase())
      .map((sheet) => ({ name: sheet, file, options: { sheet }, inDefaultSchema: true, derived: true }));
  }

  async function destinationOf(name: string): Promise<FileTable> {
    const table = declared.find((entry) => entry.name === name);
    const pattern = onlyPattern ?? table?.pattern;
    if (pattern !== undefined && splitPattern(pattern)) {
      throw new Failure(`The pattern "${pattern}" can be read, but not written to.`, 'Name one file, or a folder.');
    }
    if (table) return { ...table, file: pattern };
    if (onlyFile !== undefined) return entryOf(onlyFile);
    if (/[/\\\0]/.test(name)) {
      throw new Failure(`The table name "${name}" cannot be the name of a file.`, 'Give it another one with "as".');
    }
    if (isTableFile(name)) return entryOf(name);
    const present = isNamingStated
      ? []
      : (await folder.list()).filter((file) => tableNameOf(file) === name && isTableFile(file));
    if (present.length > 1) {
      const files = present.sort().join(' or ');
      throw new Failure(`In ${folder.label}, the table "${name}" could be ${files}.`, 'Name it with its extension.');
    }
    return entryOf(present[0] ?? newFileName(name, options));
  }

  async function locate({ table }: Load) {
    const { file = '', options: own } = await destinationOf(table.name);
    return { name: file, format: formatFor(file, own) };
  }

  return {
    hasSchemas: false,
    ignoresCase: process.platform !== 'linux',
    holdsOneTable: onlyFile !== undefined,
    awaitsAllRows: async ({ name }) => /\.parquet$/i.test((await destinationOf(name)).file ?? ''),
    writesJson: async ({ name }) => /\.(jsonl?|ndjson)(\.\w+)?$/i.test((await destinationOf(name)).file ?? ''),
    listTables,
    rowsOf: (table) => reader.rowsOf(table),
    transaction: (work) => folder.transaction(locate, work).finally(() => reader.forget()),
    hasCommitted: folder.hasCommitted,
    close: async () => scratch.remove(),
  };
}
