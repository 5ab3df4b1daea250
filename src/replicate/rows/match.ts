// Pairs a source's rows with a destination's, in flat memory.
import { decodeRows } from '../../connectors/formats/wire.ts';
import type { RowBatch } from '../../connectors/types.ts';
import { Spool, spooled, type Workbench } from './spool.ts';
import { type Field, identityOf, type Row } from './values.ts';

/** The rows of each side that have one identity, in the order in which they were read. */
export interface Match {
  fresh: Row[];
  stored: Row[];
}

/** Decoded, rows take ten times this. */
const PART_BYTES = 4 * 1024 * 1024;
const PART_BUFFER_BYTES = 12 * 1024;

function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash ^ (hash >>> 15)) >>> 0;
}

async function partition(whole: Spool, identity: Field[], count: number, bench: Workbench): Promise<Spool[]> {
  if (count <= 1) return [whole];
  const parts = Array.from({ length: count }, () => new Spool(bench, PART_BUFFER_BYTES));
  for await (const batch of whole.read()) {
    for (const row of decodeRows(batch)) parts[hashOf(identityOf(row, identity)) % count]?.addRow(row);
  }
  whole.discard();
  return parts;
}

/** Both sides have the identity's fields in the same places. They are read one after the other. */
export async function matchRows(
  sides: { fresh: AsyncIterable<RowBatch>; stored?: AsyncIterable<RowBatch> },
  identity: Field[],
  bench: Workbench,
  visit: (match: Match) => void,
): Promise<void> {
  const fresh = await spooled(sides.fresh, bench);
  const stored = sides.stored ? await spooled(sides.stored, bench) : new Spool(bench);
  const count = Math.max(1, Math.ceil((fresh.size + stored.size + 64 * (fresh.count + stored.count)) / PART_BYTES));
  const parts = {
    fresh: await partition(fresh, identity, count, bench),
    stored: await partition(stored, identity, count, bench),
  };
  for (let index = 0; index < count; index++) {
    const matches = new Map<string, Match>();
    for (const side of ['fresh', 'stored'] as const) {
      const part = parts[side][index] as Spool;
      for await (const batch of part.read()) {
        for (const row of decodeRows(batch)) {
          const key = identityOf(row, identity);
          const match = matches.get(key) ?? { fresh: [], stored: [] };
          match[side].push(row);
          matches.set(key, match);
        }
      }
      part.discard();
    }
    for (const match of matches.values()) visit(match);
  }
}
