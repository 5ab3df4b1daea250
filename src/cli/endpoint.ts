import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ConnectionSettings } from '../connectors/connector.ts';
import { isTableFile } from '../connectors/files/formats.ts';
import { withoutOptions } from '../connectors/url-options.ts';
import type { ConnectionContext } from '../tasks/task.ts';

const URL_START = /^[a-z][\w+-]+:/i;
const DATABASE_FILES: [RegExp, string][] = [
  [/\.(db|sqlite3?)$/i, 'sqlite'],
  [/\.(duckdb|ddb)$/i, 'duckdb'],
];

/** What a command's argument stands for: a URL, a connection's name, or a path from the current folder. */
export function endpoint(argument: string, context: ConnectionContext): ConnectionSettings {
  if (URL_START.test(argument)) return context.connection(argument);
  const path = withoutOptions(argument);
  const isFile = isTableFile(path) || statSync(path, { throwIfNoEntry: false })?.isFile();
  const database = DATABASE_FILES.find(([extension]) => extension.test(argument))?.[1];
  const isPath = /[/\\]|^\.\.?$/.test(argument) || (isFile && argument.includes('.'));
  if (!database && !isPath) return context.connection(argument);
  return { name: argument, url: `${database ?? 'file'}:${resolve(path)}${argument.slice(path.length)}`, options: {} };
}
