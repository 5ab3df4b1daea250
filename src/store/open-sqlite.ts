import { createRequire } from 'node:module';
import Database from 'better-sqlite3';
import { Failure, messageOf } from '../common/failure.ts';

let nativeBinding: Database.Options['nativeBinding'];

export function openSqlite(path: string, options?: Database.Options): Database.Database {
  try {
    // Left to itself, the driver takes milliseconds to search for this.
    nativeBinding ??= createRequire(import.meta.url)('better-sqlite3/build/Release/better_sqlite3.node');
    return new Database(path, { ...options, nativeBinding });
  } catch (error) {
    if (!/Cannot find module|NODE_MODULE_VERSION/.test(messageOf(error))) throw error;
    throw new Failure(
      'The SQLite driver, better-sqlite3, has not been built for this Node.',
      'Run "npm install-scripts approve better-sqlite3" if your npm has it, then "npm rebuild better-sqlite3".',
    );
  }
}
