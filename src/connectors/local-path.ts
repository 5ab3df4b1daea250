import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Failure } from '../common/failure.ts';
import type { Opening } from './database.ts';
import { dataPath } from './local/project-path.ts';

/** The path after the scheme of `sqlite:shop.db`, `sqlite:/data/shop.db` or `sqlite:///data/shop.db`. */
export function localPath({ settings, context }: Pick<Opening, 'settings' | 'context'>): string {
  const path = settings.url.replace(/^\w+:(\/\/)?/, '').replace(/^\/([a-z]:)/i, '$1');
  return dataPath(context.root, path);
}

export function missingPath({ settings }: Pick<Opening, 'settings'>, path: string): Failure {
  return new Failure(
    `The connection "${settings.name}" leads to ${path}, which does not exist.`,
    'Check the path. A relative one starts at the project root.',
  );
}

/** A database file's one true path, by which the tasks of a process recognise that they share it. */
export function databasePath(opening: Opening): string {
  const path = localPath(opening);
  if (basename(path) === ':memory:') {
    throw new Failure(`The connection "${opening.settings.name}" would keep nothing.`, 'Name a file instead.');
  }
  if (existsSync(path)) return realpathSync(path);
  if (opening.access === 'read') throw missingPath(opening, path);
  mkdirSync(dirname(path), { recursive: true });
  return join(realpathSync(dirname(path)), basename(path));
}
