import type Database from 'better-sqlite3';
import { fromJson, toJson, type Vault } from './codec.ts';
import { idsIn, type Trail, type TrailEvent } from './trail.ts';

export interface Retention {
  keep: number;
  size: number;
}

export interface ItemEvent {
  at: number;
  processor: string;
  type: string;
  relationship?: string;
  detail?: string;
  /** The items that it was made from, or that were made from it. */
  parents?: number[];
  children?: number[];
}

function includes(ranges: number[], id: number): boolean {
  return ranges.some((first, at) => at % 2 === 0 && first <= id && id <= (ranges[at + 1] as number));
}

export class Provenance {
  /** Not yet written. */
  readonly pending: Trail[] = [];

  constructor(
    private readonly database: Database.Database,
    private readonly vault: Vault | undefined,
  ) {}

  write(): void {
    if (this.pending.length === 0) return;
    const insert = this.database.prepare('INSERT INTO trails VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)');
    for (const trail of this.pending) {
      let [low, high] = [Infinity, 0];
      for (const { ids, parents = [] } of trail.events) {
        for (const id of ids.concat(parents)) [low, high] = [Math.min(low, id), Math.max(high, id)];
      }
      if (high === 0) continue;
      const [names, events] = [toJson(trail.names, this.vault), toJson(trail.events, this.vault)];
      insert.run(trail.at, trail.processor, low, high, 64 + names.length + events.length, names, events);
    }
  }

  prune({ keep, size }: Retention): void {
    this.database
      .prepare(
        `DELETE FROM trails WHERE id <= (
          SELECT id FROM (SELECT id, at, sum(size) OVER (ORDER BY id DESC) AS total FROM trails)
          WHERE at < ? OR total > ? ORDER BY id DESC LIMIT 1)`,
      )
      .run(Date.now() - keep, size);
  }

  /** The items that were given this name, oldest first. */
  named(name: string): number[] {
    const rows = this.database.prepare<[string], string>('SELECT names FROM trails WHERE instr(names, ?) ORDER BY id');
    const found = rows.pluck().all(`,${JSON.stringify(name)}]`);
    const pairs = found.flatMap((json) => fromJson<Trail['names']>(json, undefined));
    return [...new Set(pairs.flatMap(([id, given]) => (given === name ? id : [])))];
  }

  eventsOf(id: number): ItemEvent[] {
    const rows = this.database.prepare<[number], { at: number; processor: string; events: string }>(
      'SELECT at, processor, events FROM trails WHERE ? BETWEEN low AND high ORDER BY id',
    );
    const found: ItemEvent[] = [];
    for (const { at, processor, events } of rows.iterate(id)) {
      for (const { type, relationship, ids, parents, details } of fromJson<TrailEvent[]>(events, undefined)) {
        const last = found.at(-1);
        if (includes(ids, id)) {
          const detail = details?.[[...idsIn(ids)].indexOf(id)];
          found.push({ at, processor, type, relationship, detail, parents: parents && [...idsIn(parents)] });
        } else if (!parents || !includes(parents, id)) continue;
        else if (last?.children && last.processor === processor)
          for (const child of idsIn(ids)) last.children.push(child);
        else found.push({ at, processor, type, children: [...idsIn(ids)] });
      }
    }
    return found;
  }
}
