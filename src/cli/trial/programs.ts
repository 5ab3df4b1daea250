// Finds the installed programs of which a trial cluster is made.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { delimiter, join } from 'node:path';

const DEBIAN = '/usr/lib/postgresql';

export function folderWith(programs: string[], first: string[] = []): string | undefined {
  const suffix = process.platform === 'win32' ? '.exe' : '';
  const folders = [...first, ...(process.env.PATH ?? '').split(delimiter)];
  return folders.find((folder) => programs.every((program) => existsSync(join(folder, program + suffix))));
}

/** The folder of PostgreSQL's programs, if it is installed. Debian keeps them off PATH. */
export function postgresPrograms(): string | undefined {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  return folderWith(
    ['initdb', 'postgres'],
    versions.map((version) => join(DEBIAN, version, 'bin')),
  );
}

export function freePort(): Promise<number> {
  return new Promise((resolve) => {
    const server = createServer().listen(0, '127.0.0.1', () => {
      const { port } = server.address() as AddressInfo;
      server.close(() => resolve(port));
    });
  });
}

/** PostgreSQL refuses to run as root. */
export function unprivilegedUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

/** For a throwaway server, whose superuser's password is in the file `password`. */
export const INITDB_OPTIONS = '-U millrace --pwfile=password -A scram-sha-256 -E UTF8 --no-locale --no-sync'.split(' ');
