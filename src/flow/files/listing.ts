// Finds the files of a folder that pass the filters and are complete, and hands them out in batches.

import { type Dirent, readdirSync, realpathSync, type Stats } from 'node:fs';
import { sep } from 'node:path';
import type * as z from 'zod';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { steadyNow } from '../../connectors/local/clocks.ts';
import { CompleteFiles, statIfThere } from '../../connectors/local/complete-files.ts';
import type { FolderWatch } from '../../connectors/local/folder-watch.ts';
import type { ProcessorContext, Step } from '../processor.ts';
import { wakeOnChanges } from './folder-events.ts';
import type { listingFields } from './listing-options.ts';
import { pathFrom } from './paths.ts';

export type ListingOptions = z.output<z.ZodObject<typeof listingFields>>;

/** A run without --watch waits this long for a file that keeps growing. */
const LONGEST_SETTLING = 10_000;
/** A file that was judged longer ago is looked at again before it is handed out. */
const VERDICT_LIFE = 1000;
const MOST_BATCH_BYTES = 64 * 1024 * 1024;

interface Candidate {
  name: string;
  /** Its folder from the top, with forward slashes, and as an absolute path that ends in a separator. */
  within: string;
  folder: string;
  isLink: boolean;
}

export interface ListedFile extends Candidate {
  path: string;
  stats: Stats;
}

interface Rules {
  /** Whether the path filter is tried on the top folder too, as the empty text. If not, it hides that folder's files. */
  filtersTop: boolean;
  wakesOnChanges: boolean;
  /** Sees each listing's paths, if every folder could be read. */
  listed?(paths: ReadonlyMap<string, unknown>, step: Step): void;
  isWanted?(path: string, stats: Stats, step: Step): boolean;
}

export class Listing {
  private readonly complete: CompleteFiles;
  private readonly watch: FolderWatch | undefined;
  /** The next one last. */
  private backlog: ListedFile[] = [];
  /** Without --watch, what is left of the one listing. */
  private unsettled: Map<string, Candidate> | undefined;
  private judgedAt = 0;
  private retryAt = Infinity;
  private hasChanged = false;
  private giveUpAt = Infinity;
  private readonly complaints = new Set<string>();

  constructor(
    private readonly options: ListingOptions,
    private readonly context: ProcessorContext,
    private readonly rules: Rules,
  ) {
    this.top();
    this.complete = new CompleteFiles(options.settle_time);
    const wake = (): void => {
      this.hasChanged = true;
      context.wake();
    };
    this.watch = rules.wakesOnChanges ? wakeOnChanges({ ...context, wake }) : undefined;
  }

  /** The next files, oldest first. */
  next(most: number, step: Step, mostBytes = MOST_BATCH_BYTES): ListedFile[] {
    if (this.backlog.length === 0) this.list(step);
    const isStale = steadyNow() - this.judgedAt > VERDICT_LIFE;
    const batch: ListedFile[] = [];
    for (let bytes = 0; batch.length < most && bytes < mostBytes && this.backlog.length > 0; ) {
      const file = this.backlog.pop() as ListedFile;
      if (isStale && !isUnchanged(file)) this.postpone(file);
      else batch.push(file);
      bytes += file.stats.size;
    }
    return batch;
  }

  /** Asks for another poll if there are more files, or will be. */
  askAgain(step: Step): void {
    if (this.backlog.length > 0) step.again(0);
    else if (this.hasChanged) this.context.wake();
    if (this.retryAt < Infinity) step.again(Math.max(0, this.retryAt - steadyNow()));
  }

  /** Has a file that has changed meanwhile judged again. */
  postpone(file: ListedFile): void {
    this.unsettled?.set(file.path, file);
    this.retryAt = Math.min(this.retryAt, steadyNow() + this.options.settle_time);
  }

  /** Logs a thing once. */
  complain(line: string): void {
    if (this.complaints.size > 10_000) this.complaints.clear();
    if (!this.complaints.has(line)) this.context.log(line);
    this.complaints.add(line);
  }

  close(): void {
    this.watch?.close();
  }

  private top(): string {
    const { input_directory } = this.options;
    const top = pathFrom(input_directory, undefined, this.context.root);
    if (statIfThere(top)?.isDirectory()) return top;
    this.watch?.add(top);
    throw new Failure(`There is no folder ${top}.`, 'Create it, or change "input_directory".');
  }

  private list(step: Step): void {
    const { options, context, rules } = this;
    this.hasChanged = false;
    const candidates = this.unsettled ?? this.walk(step);
    const { complete, open, settling, retryIn = Infinity } = this.complete.judge(candidates.keys());
    const now = steadyNow();
    this.judgedAt = now;
    this.retryAt = now + retryIn;
    if (!context.isWatching) {
      this.giveUpAt = Math.min(this.giveUpAt, now + LONGEST_SETTLING + options.settle_time);
      const awaited = now < this.giveUpAt ? settling : [];
      const left = awaited.length > 0 ? [] : [...open, ...settling];
      for (const path of left) this.complain(`${path} is still being written, and was left.`);
      this.unsettled = new Map([...awaited, ...open].map((path) => [path, candidates.get(path) as Candidate]));
      if (awaited.length === 0) this.retryAt = Infinity;
    }
    for (const { path, stats } of complete) {
      const age = Math.max(0, Date.now() - stats.mtimeMs);
      if (stats.size < options.minimum_file_size || stats.size > (options.maximum_file_size ?? Infinity)) continue;
      if (age > (options.maximum_file_age ?? Infinity) || rules.isWanted?.(path, stats, step) === false) continue;
      const { name, within, folder, isLink } = candidates.get(path) as Candidate;
      if (age >= options.minimum_file_age) this.backlog.push({ name, within, folder, isLink, path, stats });
      else if (context.isWatching) this.retryAt = Math.min(this.retryAt, now + options.minimum_file_age - age);
    }
    this.backlog.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs || (a.path < b.path ? 1 : -1));
  }

  private walk(step: Step): Map<string, Candidate> {
    const { file_filter, path_filter, recurse_subdirectories, ignore_hidden_files } = this.options;
    const found = new Map<string, Candidate>();
    const [visited, watched] = [new Set<string>(), new Set<string>()];
    let isWhole = true;
    const entriesOf = (path: string): Dirent[] => {
      try {
        if (visited.size === visited.add(realpathSync.native(path)).size) return [];
        watched.add(path);
        this.watch?.add(path);
        return readdirSync(path, { withFileTypes: true });
      } catch (error) {
        if (watched.size <= 1) throw error;
        if (codeOf(error) !== 'ENOENT') this.complain(`${path} cannot be listed: ${messageOf(error)}`);
        isWhole = false;
        return [];
      }
    };
    const folders = [{ path: this.top(), within: '' }];
    for (const { path, within } of folders) {
      const folder = path.endsWith(sep) ? path : path + sep;
      const isFiltered = path_filter && recurse_subdirectories;
      const takesFiles = !isFiltered || ((within !== '' || this.rules.filtersTop) && path_filter.matches(within));
      for (const entry of entriesOf(path)) {
        const { name } = entry;
        const isLink = entry.isSymbolicLink();
        if (entry.isDirectory() || (isLink && statIfThere(folder + name)?.isDirectory())) {
          if (!recurse_subdirectories || name.startsWith('.millrace')) continue;
          folders.push({ path: folder + name, within: within === '' ? name : `${within}/${name}` });
        } else if (takesFiles && (name[0] !== '.' || (!ignore_hidden_files && file_filter))) {
          if (file_filter?.matches(name) === false) continue;
          if (name.includes('\uFFFD') && !statIfThere(folder + name)) {
            this.complain(`The name of ${folder}${name} is not UTF-8, so it was left. Rename it.`);
          } else found.set(folder + name, { name, within, folder, isLink });
        }
      }
    }
    this.watch?.keepOnly(watched);
    if (isWhole) this.rules.listed?.(found, step);
    return found;
  }
}

function isUnchanged({ path, stats }: ListedFile): boolean {
  const now = statIfThere(path);
  return (
    now?.ino === stats.ino && now.size === stats.size && now.mtimeMs === stats.mtimeMs && now.ctimeMs === stats.ctimeMs
  );
}
