// A flow's queues, state and provenance. Steps change them in memory; a commit writes all that changed, as one.
import { join } from 'node:path';
import type Database from 'better-sqlite3';
import type { Item } from '../item.ts';
import { decode, encode, type Vault } from './codec.ts';
import { ContentFiles } from './content-files.ts';
import { openDatabase } from './database.ts';
import { FlowTime } from './flow-time.ts';
import { DEAD, STAGED } from './keys.ts';
import { Provenance } from './provenance.ts';
import { Queue, type Shelf } from './queue.ts';
import { DONE, MOST_BYTES_IN_MEMORY, MOST_ITEMS_IN_MEMORY, Segment, segmentsOf, WAITING } from './segment.ts';
import { StateTable } from './state-table.ts';

const MOST_BORROWED = 6;

const STATEMENTS = {
  put: 'INSERT OR REPLACE INTO segments VALUES (?, ?, ?, ?, ?, ?)',
  putBody: 'INSERT INTO bodies VALUES (?, ?, ?)',
  remove: 'DELETE FROM segments WHERE id = ?',
  removeBody: 'DELETE FROM bodies WHERE id = ?',
  body: 'SELECT body FROM bodies WHERE id = ?',
  flow: 'UPDATE flow SET next_id = ?, clocks = ?',
};

type Row = [
  id: number,
  queue: string,
  marks: Buffer,
  bytes: number,
  notBefore: number,
  counts?: string,
  files?: string,
];

export class FlowStore implements Shelf {
  readonly database: Database.Database;
  readonly queues = new Map<string, Queue>();
  readonly files: ContentFiles;
  readonly state: StateTable;
  readonly provenance: Provenance;
  readonly time: FlowTime;
  /** The start of every item's uuid. */
  readonly prefix: string;
  nextId: number;
  /** About how much content in memory the next commit may have to write. */
  unwrittenBytes = 0;
  private readonly dirty = new Set<Segment>();
  /** The earliest first. */
  private readonly borrowed = new Set<Segment>();
  private lastChanged: Segment | undefined;
  private lastRow = 0;
  private readonly sql: Record<keyof typeof STATEMENTS, Database.Statement>;

  /** One who does not hold the flow's lock sees it as it is now, and must not commit. */
  constructor(
    folder: string,
    isOwner: boolean,
    private readonly vault?: Vault,
  ) {
    const database = openDatabase(folder);
    this.database = database;
    this.files = new ContentFiles(join(folder, 'content'));
    this.state = new StateTable(database, vault);
    this.provenance = new Provenance(database, vault);
    const prepared = Object.entries(STATEMENTS).map(([name, text]) => [name, database.prepare(text)]);
    this.sql = Object.fromEntries(prepared);
    if (!isOwner) database.exec('BEGIN');
    const [prefix, nextId, clocks] = database.prepare('SELECT * FROM flow').raw().get() as [string, number, string?];
    [this.prefix, this.nextId, this.time] = [prefix, nextId, new FlowTime(clocks ? JSON.parse(clocks) : undefined)];
    const rows = database.prepare<[], Row>('SELECT segments.*, files FROM segments JOIN bodies USING (id) ORDER BY id');
    for (const row of rows.raw().iterate()) this.restore(row, isOwner);
    if (isOwner) this.files.sweep();
  }

  get hasChanges(): boolean {
    return this.dirty.size > 0 || this.state.hasChanges || this.provenance.pending.length > 0;
  }

  queue(key: string): Queue {
    const queue = this.queues.get(key) ?? new Queue(key, this);
    this.queues.set(key, queue);
    return queue;
  }

  /** Takes charge of a new segment. Until it is enqueued, a crash forgets it. */
  stage(segment: Segment): void {
    for (const path of segment.files ?? []) if (path) this.files.retain(path);
    if (!segment.files) this.unwrittenBytes += segment.bytes;
    this.changed(segment);
  }

  enqueue(segment: Segment, queue: Queue): void {
    queue.add(segment);
    this.changed(segment);
  }

  append(queue: Queue, items: Item[], notBefore = 0): void {
    for (const segment of segmentsOf(items)) {
      segment.notBefore = notBefore;
      this.stage(segment);
      this.enqueue(segment, queue);
    }
  }

  discard(segment: Segment): void {
    for (const path of segment.files ?? []) if (path) this.files.release(path);
    segment.left = 0;
    this.changed(segment);
  }

  load(segment: Segment): (Item | undefined)[] {
    const { files, counts, marks } = segment;
    segment.items ??= decode(this.sql.body.pluck().get(segment.row) as Buffer, {
      prefix: this.prefix,
      vault: this.vault,
      files,
      counts,
    }).map((item, index) => (marks[index] === DONE ? undefined : item));
    return segment.items;
  }

  borrow(segment: Segment): (Item | undefined)[] {
    const { borrowed } = this;
    if (!segment.items) borrowed.add(segment);
    for (const earliest of borrowed) {
      if (borrowed.size <= MOST_BORROWED) break;
      borrowed.delete(earliest);
      if (earliest !== segment) this.unload(earliest);
    }
    return this.load(segment);
  }

  /** Frees the memory of a stored segment that no processor is using. */
  unload(segment: Segment): void {
    if (segment.row !== undefined && segment.waiting + segment.shelved === segment.left) segment.items = undefined;
  }

  changed(segment: Segment): void {
    if (segment.left === 0 && segment.row === undefined) this.dirty.delete(segment);
    else if (segment !== this.lastChanged) this.dirty.add(segment);
    this.lastChanged = segment;
  }

  releaseFile(path: string): void {
    this.files.release(path);
  }

  /** If it throws, as on a full disk, nothing is forgotten, and it can be tried again. */
  commit(): void {
    if (this.hasChanges) {
      this.files.beforeCommit();
      const rows = this.database.transaction(() => {
        this.sql.flow.run(this.nextId, JSON.stringify(this.time.read()));
        this.state.write();
        this.provenance.write();
        return Array.from(this.dirty, (segment) => [segment, this.write(segment)] as const);
      });
      for (const [segment, row] of rows.immediate()) this.written(segment, row);
      this.dirty.clear();
      this.lastChanged = undefined;
      this.state.written();
      this.provenance.pending.length = 0;
    }
    this.unwrittenBytes = 0;
    this.files.afterCommit();
  }

  /** Commits with this change to a processor's state, or else undoes it. */
  checkpoint(scope: string, key: string, value: unknown): void {
    const before = this.state.get(scope, key);
    this.state.set(scope, key, value);
    try {
      this.commit();
    } catch (error) {
      this.state.set(scope, key, before);
      throw error;
    }
  }

  close(): void {
    this.database.close();
  }

  private write(segment: Segment): number {
    const { queue, marks, bytes, notBefore, counts, files } = segment;
    const row = segment.row ?? ++this.lastRow;
    if (segment.left === 0) {
      this.sql.remove.run(row);
      this.sql.removeBody.run(row);
      return row;
    }
    if (segment.row === undefined) {
      const names = files && JSON.stringify(files.map((path) => path && this.files.nameOf(path)));
      this.sql.putBody.run(row, names, encode(this.load(segment), this.vault));
    }
    this.sql.put.run(row, queue?.key ?? STAGED, marks, bytes, notBefore, counts && JSON.stringify(counts));
    return row;
  }

  private written(segment: Segment, row: number): void {
    const { queue } = segment;
    const isNew = segment.row === undefined;
    segment.row = row;
    const isLong =
      queue && (queue.count > MOST_ITEMS_IN_MEMORY || (queue.bytes > MOST_BYTES_IN_MEMORY && !segment.files));
    if (!queue || queue.key === DEAD || (isNew && isLong) || segment.shelved > 0) this.unload(segment);
  }

  private restore([row, key, marks, bytes, notBefore, counts, files]: Row, isOwner: boolean): void {
    const segment = new Segment(isOwner ? marks.map((mark) => (mark === DONE ? DONE : WAITING)) : marks);
    // A new run tries at once what the last one left waiting.
    Object.assign(segment, { row, bytes, notBefore: isOwner ? 0 : notBefore });
    segment.counts = counts ? JSON.parse(counts) : undefined;
    this.lastRow = row;
    if (key === STAGED) {
      this.discard(segment);
      return;
    }
    const names: (string | null)[] | undefined = files ? JSON.parse(files) : undefined;
    segment.files = names?.map((name) => name && this.files.pathOf(name));
    for (const [index, path] of segment.files?.entries() ?? []) {
      if (path && marks[index] !== DONE) this.files.retain(path);
    }
    this.queue(key).add(segment);
  }
}
