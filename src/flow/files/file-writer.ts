// put_file at work: a batch is staged, synced, noted and published together.
import {
  chmodSync,
  constants,
  createWriteStream,
  mkdirSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { MOST_INLINE } from '../content.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import type { PutFileOptions } from '../processors/put-file.ts';
import { isDiskFull } from '../store/database.ts';
import { type Folder, OutputFolders } from './output-folders.ts';
import { fileNameOf } from './paths.ts';
import { holds, isTaken, type Note, outlast, publish, resolved, type Witness, witnessOf } from './publishing.ts';
import { NEW_FILE_MODE } from './sources.ts';
import { syncFiles, syncFolder } from './sync.ts';

const NOTE = 'publishing';
const NO_NOTE: Note = { staged: [], witnesses: [], published: [], doubtful: [], folders: [] };
const MOST_COPIED_BYTES = 256 * 1024 * 1024;
const SET_GROUP = 0o2000;

interface Delivery {
  item: Item;
  folder: Folder;
  name: string;
  target: string;
  staged: string;
}

export class FileWriter implements Worker {
  private readonly outputs: OutputFolders;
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
    this.outputs = new OutputFolders(options, context);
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
              this.outputs.decorate(delivery.staged, item, false);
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
    const folder = folders.get(key) ?? this.outputs.open(item);
    folders.set(key, folder);
    return { item, folder, name, target: folder.path + sep + name, staged: '' };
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
