// Copies a state folder while it is in use, and puts a copy back.
import { existsSync, linkSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { create, extract } from 'tar';
import { BadCall, codeOf, messageOf } from '../common/failure.ts';
import { openSqlite } from './open-sqlite.ts';

const MANIFEST = 'millrace-backup-1';
/** Locks, and SQLite's own side files. */
const PASSING = /^(owners|lock|millrace-backup-\d+)$|-(wal|shm|journal)$/;

/** Files other than databases never change in place, so a link is as good as a copy. */
function linkFiles(from: string, to: string, withFolders: boolean): void {
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const { name } = entry;
    if (PASSING.test(name) || name.endsWith('.db')) continue;
    if (entry.isDirectory() && withFolders) linkFiles(join(from, name), join(to, name), true);
    try {
      if (entry.isFile()) linkSync(join(from, name), join(to, name));
    } catch (error) {
      if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'EEXIST') throw error;
    }
  }
}

/** `alongside` runs at the moment that is copied, while nobody can commit. */
async function copyDatabase(from: string, to: string, alongside: () => void): Promise<void> {
  const [writer, reader] = [openSqlite(from, { timeout: 60_000 }), openSqlite(from)];
  try {
    writer.exec('BEGIN IMMEDIATE');
    reader.exec('BEGIN; SELECT count(*) FROM sqlite_schema');
    alongside();
    writer.exec('ROLLBACK');
    writeFileSync(to, '', { mode: 0o600 });
    await reader.backup(to);
  } finally {
    writer.close();
    reader.close();
  }
}

export async function backUp(stateFolder: string, archive: string): Promise<void> {
  if (!existsSync(stateFolder)) throw new BadCall('This project has no state yet.');
  if (existsSync(archive)) throw new BadCall(`${archive} exists already.`, 'Name another file.');
  if (!existsSync(dirname(archive)))
    throw new BadCall(`The folder ${dirname(archive)} does not exist.`, 'Create it first.');
  const staging = mkdtempSync(`${stateFolder}.backup-`);
  const partial = `${archive}.partial`;
  try {
    linkFiles(stateFolder, staging, true);
    const databases = readdirSync(stateFolder, { recursive: true, encoding: 'utf8' }).filter((name) =>
      name.endsWith('.db'),
    );
    for (const name of databases) {
      // A flow's database names the files in the folders beside it.
      const folder = dirname(name);
      const linkLatest = (): void => linkFiles(join(stateFolder, folder), join(staging, folder), folder !== '.');
      await copyDatabase(join(stateFolder, name), join(staging, name), linkLatest);
    }
    writeFileSync(join(staging, MANIFEST), `${new Date().toISOString()}\n`);
    await create(
      { file: partial, cwd: staging, gzip: { level: 1 }, mode: 0o600, portable: true },
      readdirSync(staging),
    );
    writeFileSync(partial, '', { flag: 'a', flush: true });
    renameSync(partial, archive);
  } finally {
    rmSync(partial, { force: true });
    rmSync(staging, { recursive: true, force: true });
  }
}

/** Gives the folder to which the present state was moved, if there was one. */
export async function restore(stateFolder: string, archive: string): Promise<string | undefined> {
  mkdirSync(dirname(stateFolder), { recursive: true });
  const staging = mkdtempSync(`${stateFolder}.restore-`);
  try {
    const filter = (_: string, entry: object): boolean => /^(File|Directory)$/.test(Reflect.get(entry, 'type'));
    await extract({ file: archive, cwd: staging, strict: true, preserveOwner: false, filter }).catch(
      (error: unknown) => {
        throw new BadCall(`${archive} cannot be read: ${messageOf(error)}.`, 'Nothing was changed.');
      },
    );
    if (!existsSync(join(staging, MANIFEST)))
      throw new BadCall(`${archive} is not a backup that this Millrace can read.`);
    const aside = existsSync(stateFolder) ? `${stateFolder}.before-${Date.now()}` : undefined;
    if (aside) renameSync(stateFolder, aside);
    renameSync(staging, stateFolder);
    return aside;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
