// put_file at work: a batch is staged, synced, noted and published together.
import {
  chmodSync,
  chownSync,
  constants,
  createWriteStream,
  mkdirSync,
  readdirSync,
  rmSync,
  type Stats,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { statIfThere } from '../../connectors/local/complete-files.ts';
import { MOST_INLINE } from '../content.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import type { PutFileOptions } from '../processors/put-file.ts';
import { isDiskFull } from '../store/database.ts';
import { accountId } from './accounts.ts';
import { fileNameOf, pathFrom } from './paths.ts';
import { holds, isTaken, type Note, outlast, publish, resolved, type Witness, witnessOf } from './publishing.ts';
import { NEW_FILE_MODE } from './sources.ts';
import { syncFiles, syncFolder, syncFolders } from './sync.ts';

const NOTE = 'publishing';
const NO_NOTE: Note = { staged: [], witnesses: [], published: [], doubtful: [], folders: [] };
const MOST_COPIED_BYTES = 256 * 1024 * 1024;
const SET_GROUP = 0o2000;

interface Folder {
  path: string;
  stats: Stats;
  staging: string;
  /** What has been written into `staging`. */
  copies: string[];
  /** Its entries, if they are counted. */
  names?: Set<string>;
}

interface Delivery {
  item: Item;
  folder: Folder;
  name: string;
  target: string;
  staged: string;
}

export class FileWriter implements Worker {
  private readonly mayMove: boolean;
  /** Folders on the store's device that a rename still cannot reach, as through a bind mount. */
  private readonly unreachable = new Set<string>();
  private witnesses: Witness[] = [];
  private readonly user = process.getuid?.();
  private readonly group = process.getgid?.();

  constructor(
    private readonly options: PutFileOptions,
    private readonly context: ProcessorContext,
  ) {
    this.mayMove = context.leads('success') === 'end' && !(options.permissions || options.owner || options.group);
  }

  async batch(items: Item[], step: Step): Promise<void> {
    const earlier = step.state.get<Note>(NOTE) ?? NO_NOTE;
    const note = resolved(earlier);
    if (earlier.staged.length > 0) step.checkpoint(NOTE, note);
    const [published, doubtful] = [new Set(note.published), new Set(note.doubtful)];
    const folders = new Map<string, Folder>();
    const deliveries: Delivery[] = [];
    const stagings = (): string[] => [...folders.values()].flatMap(({ staging, copies }) => (copies[0] ? staging : []));
    let copied = 0;
    try {
      for (const item of items) {
        if (published.delete(item.id)) step.send(item, 'success');
        else if (copied > MOST_COPIED_BYTES) step.putBack(item, 0);
        else {
          try {
            const delivery = this.address(item, folders);
            if (doubtful.delete(item.id) && holds(delivery.target, item.content)) step.send(item, 'success');
            else if (item.size > MOST_INLINE && this.isRefused(delivery)) this.conflict(delivery, step);
            else {
              if (!this.moves(delivery, step)) {
                const pending = this.copy(delivery);
                if (pending) await pending;
                copied += item.size;
              }
              this.decorate(delivery.staged, item, false);
              deliveries.push(delivery);
            }
          } catch (error) {
            this.failed(item, error, step);
          }
        }
      }
      const witnesses = this.witnessesOf(deliveries);
      this.witnesses = [...witnesses];
      for (const { staging, copies } of folders.values()) if (copies[0]) await syncFiles(staging, copies);
      await outlast(witnesses);
      const staged = deliveries.map(({ item, staged: path }): Note['staged'][number] => [item.id, path]);
      if (staged[0]) step.checkpoint(NOTE, { ...note, staged, witnesses, folders: [...note.folders, ...stagings()] });
    } catch (error) {
      this.settle(stagings());
      throw error;
    }
    for (const delivery of deliveries) this.deliver(delivery, step);
    for (const { path } of folders.values()) syncFolder(path);
    step.state.set(NOTE, { ...NO_NOTE, published: [...published], doubtful: [...doubtful] });
    const litter = [...note.folders, ...stagings()];
    if (litter[0]) step.afterCommit(litter);
  }

  settle(stagings: string[]): void {
    for (const staging of stagings) rmSync(staging, { recursive: true, force: true });
  }

  /** A rename needs none. The store's folder of contents is swept at each start, so its witness stands beside it. */
  private witnessesOf(deliveries: Delivery[]): Witness[] {
    if (this.options.conflict_resolution_strategy === 'replace') return [];
    const paths = new Map<string, string>();
    for (const { staged, folder } of deliveries) {
      const within = dirname(staged);
      paths.set(
        within,
        within === folder.staging ? `${within}${sep}.witness` : `${within}-${this.context.tag}.witness`,
      );
    }
    return Array.from(paths, ([within, path]) => witnessOf(within, path));
  }

  private address(item: Item, folders: Map<string, Folder>): Delivery {
    const { directory } = this.options;
    const name = fileNameOf(item);
    const key = directory.evaluate(item);
    const folder = folders.get(key) ?? this.folder(pathFrom(directory, item, this.context.root), item);
    folders.set(key, folder);
    return { item, folder, name, target: folder.path + sep + name, staged: '' };
  }

  private folder(path: string, item: Item): Folder {
    const { create_missing_directories, maximum_file_count } = this.options;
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

  /** The flow's own file can be the output, if nothing else needs it and it is just as a new one would be. */
  private moves(delivery: Delivery, step: Step): boolean {
    const { item, folder } = delivery;
    const path = this.mayMove && !(folder.stats.mode & SET_GROUP) && step.soleFile(item);
    if (!path || this.unreachable.has(folder.path)) return false;
    const { dev, size, nlink, mode, uid, gid } = statSync(path);
    const isLikeNew = nlink === 1 && (mode & 0o7777) === NEW_FILE_MODE && uid === this.user && gid === this.group;
    if (!isLikeNew || dev !== folder.stats.dev || size !== item.size) return false;
    const now = Date.now() / 1000;
    utimesSync(path, now, now);
    delivery.staged = path;
    return true;
  }

  private copy(delivery: Delivery): Promise<void> | undefined {
    const { folder, item } = delivery;
    const { source, start, size } = item.content;
    if (!folder.copies[0]) {
      this.settle([folder.staging]);
      mkdirSync(folder.staging);
    }
    const staged = `${folder.staging}${sep}.${item.id}`;
    delivery.staged = staged;
    folder.copies.push(staged);
    if (size <= MOST_INLINE) return void writeFileSync(staged, item.content.bytes());
    if (typeof source !== 'string' || start > 0 || statSync(source).size !== size) {
      return pipeline(item.content.stream(), createWriteStream(staged));
    }
    return copyFile(source, staged, constants.COPYFILE_FICLONE).then(() => chmodSync(staged, NEW_FILE_MODE));
  }

  /** As in NiFi, an owner that cannot be set only warns. */
  private decorate(path: string, item: Item, isFolder: boolean): void {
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

  private isRefused({ target }: Delivery): boolean {
    return this.options.conflict_resolution_strategy !== 'replace' && isTaken(target);
  }

  private deliver(delivery: Delivery, step: Step): void {
    const { item, folder, name, target, staged } = delivery;
    const { maximum_file_count: most = Infinity, conflict_resolution_strategy } = this.options;
    try {
      if (folder.names && folder.names.size - Number(folder.names.has(name)) >= most) {
        throw new Failure(`${folder.path} has reached its "maximum_file_count" of ${most}.`);
      }
      if (publish(staged, target, conflict_resolution_strategy === 'replace')) {
        folder.names?.add(name);
        if (staged === item.content.source) step.movedAway(staged);
        step.record('SEND', item, target);
        step.send(item, 'success');
      } else this.conflict(delivery, step);
    } catch (error) {
      // A link that fails, as on a full disk, can change the staged file too.
      for (const { path } of this.witnesses.splice(0)) rmSync(path, { force: true });
      if (codeOf(error) !== 'EXDEV' || staged.startsWith(folder.staging)) this.failed(item, error, step);
      else {
        this.unreachable.add(folder.path);
        step.putBack(item, 0);
      }
    }
  }

  private conflict({ item, target }: Delivery, step: Step): void {
    if (this.options.conflict_resolution_strategy === 'ignore') step.send(item, 'success');
    else step.fail(item, `${target} already exists.`);
  }

  private failed(item: Item, error: unknown, step: Step): void {
    if (isDiskFull(error)) throw error;
    step.fail(item, messageOf(error));
  }
}
