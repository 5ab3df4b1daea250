// The folders that put_file writes into, and the owners, modes and times that it gives what it makes.
import { chmodSync, chownSync, mkdirSync, readdirSync, type Stats, utimesSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { Failure, messageOf } from '../../common/failure.ts';
import { statIfThere } from '../../connectors/local/complete-files.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext } from '../processor.ts';
import type { PutFileOptions } from '../processors/put-file.ts';
import { accountId } from './accounts.ts';
import { pathFrom } from './paths.ts';
import { syncFolders } from './sync.ts';

export interface Folder {
  path: string;
  stats: Stats;
  staging: string;
  /** What has been written into `staging`. */
  copies: string[];
  /** Its entries, if they are counted. */
  names?: Set<string>;
}

export class OutputFolders {
  constructor(
    private readonly options: PutFileOptions,
    private readonly context: ProcessorContext,
  ) {}

  open(item: Item): Folder {
    const { directory, create_missing_directories, maximum_file_count } = this.options;
    const path = pathFrom(directory, item, this.context.root);
    if (!statIfThere(path) && create_missing_directories) {
      const first = mkdirSync(path, { recursive: true }) ?? path;
      for (let made = path; made.length >= first.length; made = dirname(made)) {
        this.decorate(made, item, true);
        syncFolders([made]);
      }
    }
    const stats = statIfThere(path);
    if (!stats) throw new Failure(`The folder ${path} does not exist, and "create_missing_directories" is false.`);
    if (!stats.isDirectory()) throw new Failure(`${path} is not a folder.`);
    const entries = maximum_file_count === undefined ? undefined : readdirSync(path);
    const names = entries && new Set(entries.filter((name) => !name.startsWith('.millrace')));
    return { path, stats, staging: `${path}${sep}.millrace-${this.context.tag}`, copies: [], names };
  }

  /** As in NiFi, an owner that cannot be set only warns. */
  decorate(path: string, item: Item, isFolder: boolean): void {
    const { last_modified_time, permissions, owner, group } = this.options;
    const time = isFolder ? undefined : last_modified_time?.(item);
    if (time) utimesSync(path, time, time);
    const mode = permissions?.(item);
    if (mode !== undefined) chmodSync(path, isFolder ? mode | ((mode & 0o444) >> 2) | ((mode & 0o222) >> 1) : mode);
    if (!owner && !group) return;
    try {
      chownSync(
        path,
        owner ? accountId('passwd', owner.evaluate(item)) : -1,
        group ? accountId('group', group.evaluate(item)) : -1,
      );
    } catch (error) {
      this.context.log(`The owner of ${item.get('filename')} was not set: ${messageOf(error)}`);
    }
  }
}
