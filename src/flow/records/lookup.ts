// The work of lookup_record. The keys of many records are looked up at once.
import { Failure } from '../../common/failure.ts';
import { withScratch } from '../../connectors/scratch.ts';
import { copyJson, type Json, type JsonObject, textOfJson } from '../../language/nifi/json/value.ts';
import { type Field, setField } from '../../language/nifi/record-path/index.ts';
import { host } from '../expressions.ts';
import type { ProcessorContext, Worker } from '../processor.ts';
import type { LookupOptions } from '../processors/lookup-record.ts';
import { RecordBuilder } from './builder.ts';
import { recordTools } from './io.ts';
import { objectsOf } from './objects.ts';
import { lookupRole } from './records.ts';

export async function recordLooker(options: LookupOptions, context: ProcessorContext): Promise<Worker> {
  const { read, write } = await recordTools(options, context);
  const lookup = await context.service(lookupRole, options.lookup_service);
  const paths = Object.values(options.properties);
  const replaces = options.record_update_strategy === 'replace-existing-values';
  const routes = options.routing_strategy === 'route-to-success' ? ['success'] : ['matched', 'unmatched'];

  function put(result: Json, field: Field): void {
    const addsFields = options.record_result_contents === 'record-fields' || !field.parent;
    if (addsFields && result instanceof Map && field.value instanceof Map)
      for (const [name, value] of result) field.value.set(name, value);
    else if (field.parent) setField(field, result);
    else throw new Failure('The result is not a record, so it needs a field.', 'Name one in "result_recordpath".');
  }

  /** Whether every key of the record was found. */
  function enrich(record: JsonObject, keys: Field[], found: ReadonlyMap<string, Json>): boolean {
    const results = keys.map(({ value }) => (value === null ? undefined : found.get(textOfJson(value) as string)));
    if (!replaces && keys.length > 1) return false;
    for (const [index, result] of results.entries()) {
      if (result === undefined) continue;
      if (replaces) setField(keys[index] as Field, copyJson(result));
      else for (const field of options.result_recordpath?.select(record, host) ?? []) put(copyJson(result), field);
    }
    return results.length > 0 && !results.includes(undefined);
  }

  return {
    each: (item, step) =>
      withScratch(async (scratch) => {
        const records = await read(item);
        const builders = routes.map(() => new RecordBuilder(scratch, records.columns));
        for await (const batch of objectsOf(records)) {
          const keys = batch.map((record) => paths.flatMap((path) => path.select(record, host)));
          const found = await lookup.find(new Set(keys.flat().flatMap(({ value }) => textOfJson(value) ?? [])));
          for (const [index, record] of batch.entries())
            builders.at(enrich(record, keys[index] as Field[], found) ? 0 : -1)?.add(record);
        }
        for (const [index, builder] of builders.entries()) {
          if (builder.count === 0 && routes.length > 1) continue;
          const { content, attributes } = await write(builder.finish(), item, step);
          const output = routes.length > 1 ? step.create(item, attributes, content) : item.with(attributes, content);
          step.send(output, routes[index] as string);
        }
        if (routes.length > 1) step.drop(item);
      }),
  };
}
