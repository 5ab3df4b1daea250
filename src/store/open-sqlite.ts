import Database from 'better-sqlite3';
import { Failure, messageOf } from '../common/failure.ts';

export function openSqlite(path: string, options?: Database.Options): Database.Database {
  try {
    return new Database(path, options);
  } catch (error) {
    if (!/bindings file|NODE_MODULE_VERSION/.test(messageOf(error))) throw error;
    throw new Failure(
      'The SQLite driver, better-sqlite3, has not been built for this Node.',
      'Run "npm install-scripts approve better-sqlite3" if your npm has it, then "npm rebuild better-sqlite3".',
    );
  }
}
