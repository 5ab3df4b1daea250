import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import { Failure } from '../../common/failure.ts';
import type { Database, Load, Opening, TableEntry } from '../database.ts';
import { localPath, missingPath } from '../local-path.ts';
import type { FileOptions } from './connector.ts';
import { formatOf, isTableFile, tableExtensions } from './formats.ts';
import { fileTransaction } from './transaction.ts';

const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

export async function openFiles(opening: Opening<FileOptions>): Promise<Database> {
  const { settings, options, access, context } = opening;
  const path = localPath(opening);
  if (access === 'read' && !existsSync(path)) throw missingPath(opening, path);
  const holdsOneTable = existsSync(path) ? isFile(path) : isTableFile(path);
  if (holdsOneTable && !isTableFile(path)) {
    throw new Failure(
      `${path} is not a kind of file that holds a table.`,
      `These are: ${tableExtensions().join(', ')}.`,
    );
  }
  const folder = holdsOneTable ? dirname(path) : path;

  function listTables(): TableEntry[] {
    const files = holdsOneTable ? [basename(path)] : existsSync(folder) ? readdirSync(folder).sort() : [];
    return files
      .filter((file) => isTableFile(file) && isFile(join(folder, file)))
      .map((file) => ({
        name: parse(file).name,
        alias: file,
        inDefaultSchema: true,
        derived: !holdsOneTable && file.startsWith('.'),
      }));
  }

  function destinationOf(name: string): string {
    if (holdsOneTable) return path;
    if (/[/\\\0]/.test(name)) {
      throw new Failure(`The table name "${name}" cannot be the name of a file.`, 'Give it another one with "as".');
    }
    if (isTableFile(name)) return join(folder, name);
    const present = options.format ? [] : listTables().filter((table) => table.name === name);
    if (present.length > 1) {
      const files = present.map(({ alias }) => alias).join(' or ');
      throw new Failure(`In ${folder}, the table "${name}" could be ${files}.`, 'Name it with its extension.');
    }
    return join(folder, present[0]?.alias ?? `${name}.${options.format ?? 'csv'}`);
  }

  function locate({ table }: Load) {
    const file = destinationOf(table.name);
    return { path: file, format: formatOf(file, settings.options, context) };
  }

  return {
    hasSchemas: false,
    ignoresCase: process.platform !== 'linux',
    holdsOneTable,
    listTables: async () => listTables(),
    rowsOf: ({ name, alias = name }) => formatOf(alias, settings.options, context).rows(join(folder, alias), name),
    transaction: (work) => fileTransaction(locate, context, work),
    close: async () => {},
  };
}
