// The work of update_record.
import { Failure } from '../../common/failure.ts';
import { isPlainNumber } from '../../connectors/loading/numbers.ts';
import { withScratch } from '../../connectors/scratch.ts';
import { copyJson, type Json, JsonNumber, type JsonObject, textOfJson } from '../../language/nifi/json/value.ts';
import { type Field, recordPath, setField } from '../../language/nifi/record-path/index.ts';
import { type Expression, host } from '../expressions.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Worker } from '../processor.ts';
import type { UpdateOptions } from '../processors/update-record.ts';
import { RecordBuilder } from './builder.ts';
import { explaining, recordTools } from './io.ts';
import { decodeObjects, isNumeric, objectsOf } from './objects.ts';
import { overlaid } from './overlay.ts';
import type { Records } from './records.ts';

function typeName(value: Json): string {
  if (value instanceof JsonNumber) return /^-?\d+$/.test(value.text) ? 'LONG' : 'DECIMAL';
  if (typeof value === 'boolean') return 'BOOLEAN';
  return Array.isArray(value) ? 'ARRAY' : value instanceof Map ? 'RECORD' : 'STRING';
}

/** Text that replaces a number or a boolean is one too, if it can be without a change. */
function literal(text: string, { value, name }: Field, isTop: boolean, { columns }: Records): Json {
  const kind = value === null && isTop ? columns.find((column) => column.name === name)?.type.kind : undefined;
  const wasNumber = value instanceof JsonNumber || (kind !== undefined && isNumeric(kind));
  if (wasNumber && isPlainNumber(text)) return new JsonNumber(text);
  if ((typeof value === 'boolean' || kind === 'boolean') && /^(true|false)$/.test(text)) return text === 'true';
  // An expression spells null as the empty string.
  return text === '' && value === null ? null : text;
}

/** Several values become an array, or a record where they replace one. */
function gathered(found: Field[], target: Field): Json {
  if (found.length <= 1) return copyJson(found[0]?.value ?? null);
  if (target.value instanceof Map) return new Map(found.map(({ name, value }) => [name, copyJson(value)]));
  return found.map(({ value }) => copyJson(value));
}

export async function recordUpdater(options: UpdateOptions, context: ProcessorContext): Promise<Worker> {
  const { read, write } = await recordTools(options, context);
  const updates = Object.entries(options.properties).map(([target, value]) => ({ target: recordPath(target), value }));
  const isPath = options.replacement_value_strategy === 'record-path-value';
  const names = updates.flatMap(({ target }) => target.topField ?? []);
  /** Set if no other field is read or changed, so that the rest of a row can stay bytes. */
  const touched = !isPath && names.length > 0 && names.length === updates.length ? new Set(names) : undefined;

  function textFor(value: Expression, item: Item, field: Field, index: number): string {
    const get = (name: string) => {
      if (name === 'field.value') return textOfJson(field.value) ?? undefined;
      if (name === 'field.name') return field.name;
      return name === 'field.type' ? typeName(field.value) : name === 'record.index' ? String(index) : undefined;
    };
    return value.evaluate(item, { get });
  }

  function updated(given: JsonObject, index: number, item: Item, records: Records): JsonObject {
    let record = given;
    for (const { target, value } of updates) {
      for (const field of target.select(record, host)) {
        const text = textFor(value, item, field, index);
        const next = isPath
          ? gathered(recordPath(text).select(record, host, field), field)
          : literal(text, field, target.topField !== undefined, records);
        if (field.parent) setField(field, next);
        else if (next instanceof Map) record = next;
        else throw new Failure(`Record ${index} cannot be replaced by a value that is not a record.`);
      }
    }
    return record;
  }

  return explaining((item, step) =>
    withScratch(async (scratch) => {
      const records = await read(item);
      const only = records.objects || records.columns.length === 0 ? undefined : touched;
      const former = records.columns.filter(({ name }) => only?.has(name) ?? !('/' in options.properties));
      const builder = new RecordBuilder(scratch, former);
      for await (const batch of only ? decodeObjects(records, only) : objectsOf(records))
        for (const record of batch) builder.add(updated(record, builder.count + 1, item, records));
      const { content, attributes } = await write(
        only ? overlaid(records, builder.finish()) : builder.finish(),
        item,
        step,
      );
      step.send(item.with(attributes, content), 'success');
    }),
  );
}
