import { isUtf8 } from 'node:buffer';
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { Content } from '../content.ts';
import { expression } from '../expressions.ts';
import { choice, dataSize, whole } from '../fields.ts';
import { defineProcessor, type State, type Step } from '../processor.ts';
import { cacheName, keyFrom } from '../signals.ts';

/** Its values are base64. */
const cacheOf = (step: Step, name: string): State => step.shared(`map ${name}`);

const entry = z.strictObject({
  cache_entry_identifier: expression.prefault('${hash.value}').meta({ description: "The entry's key." }),
  distributed_cache_service: cacheName,
});

export const putDistributedMapCache = defineProcessor({
  kind: 'put_distributed_map_cache',
  nifi: ['PutDistributedMapCache'],
  summary: "Keeps an item's content under a key, from run to run, for fetch_distributed_map_cache.",
  example: { cache_entry_identifier: '${customer}' },
  options: entry.extend({
    cache_update_strategy: choice(['replace', 'keeporiginal'])
      .prefault('replace')
      .meta({ description: 'With `keeporiginal`, an item whose key is there already fails.' }),
    max_cache_entry_size: dataSize.prefault('1 MB').meta({ description: 'A larger item fails, as does an empty one.' }),
  }),
  relationships: ['success', 'failure'],
  isSerial: true,
  create: (options) => ({
    each(item, step) {
      const [cache, key] = [
        cacheOf(step, options.distributed_cache_service),
        keyFrom(options.cache_entry_identifier, item),
      ];
      if (item.size === 0) throw new Failure('The item is empty, so there is nothing to cache.');
      if (item.size > options.max_cache_entry_size)
        throw new Failure(`The item has ${item.size} bytes, too many to cache.`, 'Raise "max_cache_entry_size".');
      if (options.cache_update_strategy === 'keeporiginal' && cache.get(key) !== undefined)
        return step.fail(item.with({ cached: 'false' }), `The cache has "${key}" already.`);
      cache.set(key, item.content.bytes().toString('base64'));
      step.send(item.with({ cached: 'true' }), 'success');
    },
  }),
});

export const fetchDistributedMapCache = defineProcessor({
  kind: 'fetch_distributed_map_cache',
  nifi: ['FetchDistributedMapCache'],
  summary: 'Gives an item what put_distributed_map_cache kept, as its content or in an attribute.',
  example: { cache_entry_identifier: '${customer}', put_cache_value_in_attribute: 'address' },
  options: entry.extend({
    put_cache_value_in_attribute: expression.optional().meta({
      description: 'An attribute for the value, as UTF-8. Several keys, apart by commas, give `attribute.key`.',
    }),
    max_length_to_put_in_attribute: whole
      .optional()
      .meta({ description: 'Cuts the value. By default it stays whole.' }),
  }),
  relationships: ['success', 'not-found', 'failure'],
  create: (options) => ({
    each(item, step) {
      const cache = cacheOf(step, options.distributed_cache_service);
      const key = keyFrom(options.cache_entry_identifier, item);
      const attribute = options.put_cache_value_in_attribute?.evaluate(item);
      const keys = attribute && cache.get(key) === undefined ? key.split(',').map((each) => each.trim()) : [key];
      const changes: Record<string, string> = {};
      for (const each of keys) {
        const kept = cache.get<string>(each);
        if (kept === undefined) return step.send(item.with(changes), 'not-found');
        const bytes = Buffer.from(kept, 'base64');
        if (!attribute) return step.send(item.with(undefined, Content.of(bytes)), 'success');
        if (!isUtf8(bytes)) throw new Failure(`The cached value of "${each}" is not UTF-8.`, 'Fetch it as content.');
        changes[keys.length > 1 ? `${attribute}.${each}` : attribute] = bytes
          .toString()
          .slice(0, options.max_length_to_put_in_attribute);
      }
      step.send(item.with(changes), 'success');
    },
  }),
});
