// The result of SQL on a connection, gathered as rows that can be loaded.
import { appendFile } from 'node:fs/promises';
import type { ResultBatch, Rows } from '../../connectors/database.ts';
import { WireWriter } from '../../connectors/formats/wire.ts';
import { readSpool } from '../../connectors/spool.ts';
import type { Column, LogicalType } from '../../connectors/types.ts';
import type { Live, Pipeline } from '../pipeline.ts';
import type { Relation } from '../relation.ts';
import { type Loading, loadRows } from './tables.ts';

type Kind = LogicalType['kind'];

const FLUSH_BYTES = 1 << 19;

/** In SQLite each value has a kind of its own. */
function typeOf(kinds: Set<Kind>, known: LogicalType | undefined, scale: number): LogicalType {
  const [only] = kinds;
  const areNumbers = [...kinds].every((kind) => kind === 'integer' || kind === 'decimal' || kind === 'float');
  if (known?.kind === 'decimal' && areNumbers) return scale <= (known.scale ?? 0) ? known : { kind: 'decimal' };
  if (known && (!only || (kinds.size === 1 && only === known.kind) || (known.kind === 'boolean' && areNumbers)))
    return known;
  if (known && kinds.size === 1 && only === 'text' && /^(date|time)/.test(known.kind)) return known;
  if (kinds.size > 1) return areNumbers ? { kind: 'decimal' } : { kind: 'text' };
  if (only === 'integer') return { kind: only, bits: 64 };
  return only === 'float' ? { kind: only, bits: 64 } : { kind: only ?? 'text' };
}

export class Results {
  names: string[] | undefined;
  private types: LogicalType[] | undefined;
  private readonly seen: { kinds: Set<Kind>; scale: number }[] = [];
  private readonly writer = new WireWriter();
  private readonly path: string;

  constructor(private readonly pipeline: Pipeline) {
    this.path = (pipeline.live as Live).scratch.newPath();
  }

  async add({ names, types, rows }: ResultBatch): Promise<void> {
    this.names ??= names;
    this.types ??= types;
    const { writer, seen } = this;
    for (const row of rows) {
      for (const [index, cell] of row.entries()) {
        writer.text(cell === null ? null : cell.text);
        if (cell === null) continue;
        seen[index] ??= { kinds: new Set(), scale: 0 };
        const column = seen[index];
        column.kinds.add(cell.kind);
        if (cell.kind !== 'float' && cell.kind !== 'decimal') continue;
        const point = cell.text.indexOf('.');
        column.scale = Math.max(
          column.scale,
          cell.text.includes('e') ? Infinity : point < 0 ? 0 : cell.text.length - 1 - point,
        );
      }
      writer.endRow();
    }
    if (writer.size > FLUSH_BYTES) await appendFile(this.path, writer.take().bytes);
  }

  /** `table` describes the result's columns, where they are a table's. */
  async load(label: string, loading: Loading, table?: Pick<Rows, 'columns' | 'key'>): Promise<Relation> {
    const { pipeline, path, seen } = this;
    await appendFile(path, this.writer.take().bytes);
    const columns = (this.names ?? []).map((name, index): Column => {
      const { kinds = new Set<Kind>(), scale = 0 } = seen[index] ?? {};
      const known = table?.columns.find((column) => column.name === name);
      const type = typeOf(kinds, known?.type ?? this.types?.[index], scale);
      return known?.type === type ? known : { name, type, nullable: true };
    });
    const read = () => readSpool(path, (pipeline.live as Live).surroundings.signal);
    const relation = await loadRows({ label, columns, key: table?.key ?? [], read }, loading, pipeline);
    // With no values to show its type, a column must fit wherever it is used.
    const fields = relation.fields.map((field, index) =>
      seen[index] || table || this.types ? field : { ...field, type: { type: 'null' as const }, source: undefined },
    );
    return { ...relation, fields };
  }
}
