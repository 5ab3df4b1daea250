// What a flow remembers apart from its items, such as how far each source has read. It goes with the flow from disk to disk.
import { mkdirSync } from 'node:fs';
import type Database from 'better-sqlite3';
import { BadCall } from '../../../common/failure.ts';
import { type FlowPlan, type ProcessorPlan, routesOf } from '../../../flow/definition/plan.ts';
import { lockFlow, openDatabase } from '../../../flow/store/database.ts';
import { settleScope } from '../../../flow/store/keys.ts';
import type { Store } from '../../../store/store.ts';

const MOST_BYTES = 32 * 1024 * 1024;
/** They take away what they read, or make it up. */
const FORGETFUL = ['get_file', 'consume_mqtt', 'generate_flow_file', 'execute_process'];
const LOCAL_KINDS = ['get_file', 'list_file', 'tail_file', 'fetch_file', 'put_file'];
const LOCAL_URL = /^(file|sqlite|duckdb):/i;

/** What is noted about one item, or about a write that is under way, stays with the items. */
const TRAVELS = `instr(scope, @settle) <> 1 AND scope NOT IN (SELECT value FROM json_each(@writers))
  AND instr(CAST(key AS TEXT), (SELECT prefix FROM flow)) IS NOT 1`;

/** A key that holds a secret is a digest, and is given in hex. */
type Entry = [scope: string, key: string, concealedKey: string | null, value: string];

export function sourcesOf({ processors }: FlowPlan): ProcessorPlan[] {
  const fed = new Set(processors.flatMap(routesOf).map(({ to }) => to));
  return processors.filter(
    ({ name, declaration: { input = 'required' } }) => input !== 'required' && !(input === 'optional' && fed.has(name)),
  );
}

export class Memory {
  /** Whether none of its sources keeps a position. */
  readonly isForgetful: boolean;
  /** Whether it keeps positions and uses files that another machine may not have. */
  readonly isLocal: boolean;
  private readonly travels: { settle: string; writers: string };
  private readonly note: string;
  private saved: string | undefined;

  constructor(
    private readonly store: Store,
    plan: FlowPlan,
    text: string,
    private readonly folder: string,
  ) {
    const { processors, connections } = plan;
    const writers = processors.filter(({ declaration: { kind } }) => kind.startsWith('put_'));
    const words = new Set(text.split(/[^\p{L}\p{N}_-]+/u));
    this.travels = { settle: settleScope(''), writers: JSON.stringify(writers.map(({ name }) => name)) };
    this.note = `flow memory ${plan.name}`;
    this.isForgetful = sourcesOf(plan).every(
      ({ declaration: { kind, input } }) => input === 'listener' || FORGETFUL.includes(kind),
    );
    this.isLocal =
      !this.isForgetful &&
      (processors.some(({ declaration: { kind } }) => LOCAL_KINDS.includes(kind)) ||
        Object.entries(connections).some(([name, { url }]) => words.has(name) && LOCAL_URL.test(url)));
  }

  /** Copies it to the store, and gives the number of its entries, or undefined if it is too large. */
  async save(): Promise<number | undefined> {
    const entries = this.using((database) => {
      const size = `SELECT total(length(scope) + length(key) + length(value) + 20) FROM state WHERE ${TRAVELS}`;
      if (Number(database.prepare(size).pluck().get(this.travels)) > MOST_BYTES) return undefined;
      const select = `SELECT scope, iif(concealed_key IS NULL, key, hex(key)), concealed_key, value FROM state WHERE ${TRAVELS}`;
      return database.prepare(select).raw().all(this.travels);
    });
    const text = JSON.stringify(entries);
    if (entries && text !== this.saved) await this.store.writeNote(this.note, entries);
    this.saved = text;
    return entries?.length;
  }

  /** Replaces this disk's with the store's. */
  async fetch(): Promise<void> {
    const entries = await this.store.readNote<Entry[]>(this.note);
    if (!entries) return;
    mkdirSync(this.folder, { recursive: true });
    const lock = lockFlow(this.folder);
    if (!lock) throw new BadCall(`A process outside the cluster is running the flow in ${this.folder}.`, 'Stop it.');
    try {
      this.using((database) => {
        const put = database.prepare('REPLACE INTO state VALUES (?, ?, ?, ?)');
        database.transaction(() => {
          database.prepare(`DELETE FROM state WHERE ${TRAVELS}`).run(this.travels);
          for (const [scope, key, concealed, value] of entries)
            put.run(scope, concealed === null ? key : Buffer.from(key, 'hex'), concealed, value);
        })();
      });
    } finally {
      lock.close();
    }
  }

  private using<Result>(work: (database: Database.Database) => Result): Result {
    mkdirSync(this.folder, { recursive: true });
    const database = openDatabase(this.folder);
    try {
      return work(database);
    } finally {
      database.close();
    }
  }
}
