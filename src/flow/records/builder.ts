// Collects records that a processor has made or changed, and finds the columns that hold them.
import { Profile } from '../../connectors/formats/inference/profile.ts';
import { TextFile } from '../../connectors/formats/text-file.ts';
import { type Converter, converterFor } from '../../connectors/loading/conversion.ts';
import { isNonFinite } from '../../connectors/loading/numbers.ts';
import type { Scratch } from '../../connectors/scratch.ts';
import type { Column, LogicalType } from '../../connectors/types.ts';
import { type Json, JsonNumber, type JsonObject, writeJson } from '../../language/nifi/json/value.ts';
import { Spool } from '../spool.ts';
import { bytesOf } from './batches.ts';
import { isNumeric, objectsOfLines, recordsOf } from './objects.ts';
import type { Records } from './records.ts';

const CHUNK_CHARACTERS = 256 * 1024;

/** A column keeps the type that it had for as long as its values fit it. */
class GrowingColumn {
  private readonly kinds = new Set<'text' | 'boolean' | 'number' | 'json'>();
  private numbers: Profile | undefined = new Profile();
  private readonly check: Converter | undefined;

  constructor(private former?: LogicalType) {
    this.check = former && converterFor({ kind: 'text' }, { type: former });
  }

  observe(value: Json): void {
    if (value === null || this.former?.kind === 'json') return;
    const kind = this.former?.kind ?? 'json';
    let fits = false;
    if (value instanceof JsonNumber) {
      this.kinds.add('number');
      if (!this.numbers?.acceptText(value.text)) this.numbers = undefined;
      fits = isNumeric(kind) && this.check?.(value.text) === value.text;
    } else if (typeof value === 'string') {
      this.kinds.add('text');
      fits = kind !== 'boolean' && (!isNumeric(kind) || isNonFinite(value));
      fits &&= !this.check || this.check(value) === value;
    } else {
      this.kinds.add(typeof value === 'boolean' ? 'boolean' : 'json');
      fits = typeof value === kind;
    }
    if (!fits) this.former = undefined;
  }

  get type(): LogicalType {
    const [kind = 'text', other] = this.kinds;
    if (this.former || other) return this.former ?? { kind: 'json' };
    return kind === 'number' ? (this.numbers?.type ?? { kind: 'json' }) : { kind };
  }
}

export class RecordBuilder {
  private readonly columns: Map<string, GrowingColumn>;
  private readonly spool: Spool;
  private lines = '';
  count = 0;

  /** @param former The columns that the records had before they were changed. */
  constructor(scratch: Scratch, former: Column[]) {
    this.columns = new Map(former.map(({ name, type }) => [name, new GrowingColumn(type)]));
    this.spool = new Spool(scratch);
  }

  add(record: JsonObject): void {
    for (const [name, value] of record) {
      if (!this.columns.has(name)) this.columns.set(name, new GrowingColumn());
      this.columns.get(name)?.observe(value);
    }
    this.count++;
    this.lines += `${writeJson(record)}\n`;
    if (this.lines.length >= CHUNK_CHARACTERS) this.flush();
  }

  /** The records last as long as the scratch. */
  finish(): Records {
    this.flush();
    const content = this.spool.finish();
    const file = TextFile.from('the records', () => bytesOf(content));
    const columns = Array.from(this.columns, ([name, { type }]) => ({ name, type, nullable: true }));
    return recordsOf(columns, () => objectsOfLines(file));
  }

  private flush(): void {
    this.spool.add(Buffer.from(this.lines));
    this.lines = '';
  }
}
