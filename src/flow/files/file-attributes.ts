import type { Stats } from 'node:fs';
import { Failure } from '../../common/failure.ts';
import { accountName } from './accounts.ts';

const LETTERS = 'rwxrwxrwx';
const times = new Map<number, string>();
const permissions = new Map<number, string>();

/** NiFi's yyyy-MM-dd'T'HH:mm:ssZ in the local zone. Neighbouring files mostly share their second. */
export function fileTime(milliseconds: number): string {
  const second = Math.floor(milliseconds / 1000);
  let text = times.get(second);
  if (text === undefined) {
    const offset = -Math.round(new Date(second * 1000).getTimezoneOffset());
    const zone = String(Math.floor(Math.abs(offset) / 60) * 100 + (Math.abs(offset) % 60)).padStart(4, '0');
    text = `${new Date((second + offset * 60) * 1000).toISOString().slice(0, -5)}${offset < 0 ? '-' : '+'}${zone}`;
    if (times.size > 1000) times.clear();
    times.set(second, text);
  }
  return text;
}

export function permissionText(mode: number): string {
  const text = permissions.get(mode) ?? LETTERS.replace(/./g, (letter, at) => (mode & (0o400 >> at) ? letter : '-'));
  permissions.set(mode, text);
  return text;
}

export function parsePermissions(text: string): number {
  if (/^0?[0-7]{3}$/.test(text)) return Number.parseInt(text, 8);
  if (/^([r-][w-][x-]){3}$/.test(text)) return Number.parseInt(text.replace(/\w/g, '1').replaceAll('-', '0'), 2);
  throw new Failure(`"${text}" is not a file's permissions.`, 'Write them as rw-r----- or 640.');
}

export function parseFileTime(text: string): Date {
  const time = new Date(/^\d{4}-\d\d-\d\dT/.test(text) ? text : Number.NaN);
  if (Number.isNaN(time.getTime()))
    throw new Failure(`"${text}" is not a time.`, 'Write it as 2025-06-01T09:30:00+0200.');
  return time;
}

/** Adds what NiFi tells of a file. */
export function withFileFacts(attributes: Record<string, string>, stats: Stats): Record<string, string> {
  attributes['file.lastModifiedTime'] = fileTime(stats.mtimeMs);
  attributes['file.creationTime'] = fileTime(stats.birthtimeMs || stats.mtimeMs);
  attributes['file.lastAccessTime'] = fileTime(stats.atimeMs);
  attributes['file.owner'] = accountName('passwd', stats.uid);
  attributes['file.group'] = accountName('group', stats.gid);
  attributes['file.permissions'] = permissionText(stats.mode);
  return attributes;
}
