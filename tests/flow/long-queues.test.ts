// Queues and bins that outgrow memory, which here is made small.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { store } from '../support/stores.ts';
import { runFlow } from './support.ts';

vi.mock('../../src/flow/store/segment.ts', async (original) => ({ ...(await original()), MOST_ITEMS_IN_MEMORY: 150 }));

const numbers = (count) => Array.from({ length: count }, (_, index) => index);
const shuffled = (count, seed) =>
  fc.sample(fc.noBias(fc.shuffledSubarray(numbers(count), { minLength: count })), { seed, numRuns: 1 })[0];

test('a long prioritized queue leaves in order, and equals as they came, also across a restart', async () => {
  const flow = (isOff) => `
    flow: sorting
    processors:
      in: {funnel: {}, routes: {success: {to: out, prioritize: priority_attribute, back_pressure: 0}}}
      out: {funnel: {}, disabled: ${isOff}, routes: {success: end}}`;
  const items = shuffled(15_000, 1).map((number, at) => ({
    content: `${at}`,
    attributes: { priority: `${number % 500}` },
  }));
  const { folder } = await runFlow(flow(true), { feed: { in: items } });
  const { ended, document } = await runFlow(flow(false), { folder });
  const expected = items.toSorted((a, b) => a.attributes.priority - b.attributes.priority);
  expect(ended['out.success'].map(({ text }) => text)).toEqual(expected.map(({ content }) => content));
  expect(document.queued).toBe(0);
});

const fragment = (name, index, count) => ({
  content: `${name}\n${index}\n`,
  attributes: { 'fragment.identifier': name, 'fragment.index': `${index}`, 'fragment.count': `${count}`, same: 'yes' },
});

test('large bins are merged whole and in order, or failed whole', async () => {
  const flow = `
    flow: merging
    processors:
      merge: {merge_content: {merge_strategy: Defragment}, routes: {merged: end, original: end, failure: end}}`;
  const items = shuffled(3000, 2).flatMap((index, at) => [
    fragment('a', index, 3000),
    fragment('b', at, 3000),
    fragment('c', index || 1, 3000),
  ]);
  const { folder, document: half } = await runFlow(flow, { feed: { merge: items.slice(0, 4500) } });
  expect(half.queued).toBe(4500);
  const { ended, document } = await runFlow(flow, { folder, feed: { merge: items.slice(4500) } });
  expect(ended['merge.merged']).toMatchObject(
    ['a', 'b'].map((name) => ({
      text: numbers(3000)
        .map((index) => `${name}\n${index}\n`)
        .join(''),
      attributes: { same: 'yes', 'merge.count': '3000' },
    })),
  );
  expect(new Set(ended['merge.original'].map(({ text }) => text)).size).toBe(6000);
  expect(ended['merge.failure']).toHaveLength(3000);
  expect(ended['merge.failure'][0].attributes['error.message']).toBe('Two fragments have the index 1.');
  expect([document.queued, document.processors.merge.in]).toEqual([0, 9000]);
  expect((await runFlow(flow, { folder })).document.queued).toBe(0);
});

test('merge_record reads a large bin back, with types from all of it', async () => {
  const flow = `
    flow: records
    services: {in: {csv_reader: {}}, out: {json_record_set_writer: {}}}
    processors:
      merge:
        merge_record: {record_reader: in, record_writer: out, minimum_number_of_records: 1200, maximum_number_of_records: 1200}
        routes: {merged: end, original: end}`;
  const values = [0.5, ...numbers(1199)];
  const { ended } = await runFlow(flow, { feed: { merge: values.map((n) => `n\n${n}\n`) } });
  expect(JSON.parse(ended['merge.merged'][0].text)).toEqual(values.map((n) => ({ n })));
});

test('wait releases each of many items by its own signal, in any order, and lets the rest expire', async () => {
  const flow = (limit) => `
    flow: waiting
    processors:
      wait:
        wait: {release_signal_identifier: "\${key}", wait_mode: keep, expiration_duration: ${limit}}
        routes: {success: end, expired: end}
      notify: {notify: {release_signal_identifier: "\${key}"}, routes: {success: end}}`;
  const keyed = (keys) => keys.map((key) => ({ content: `${key}`, attributes: { key: `k${key}` } }));
  const { folder } = await runFlow(flow('1h'), { feed: { wait: keyed([...numbers(4000), 0]) } });
  const signals = shuffled(4000, 3).filter((key) => key % 4 < 3);
  const { ended, document } = await runFlow(flow('1h'), { folder, feed: { notify: keyed(signals) } });
  const sorted = (items) => items.map(({ text }) => Number(text)).sort((a, b) => a - b);
  expect(sorted(ended['wait.success'])).toEqual(signals.toSorted((a, b) => a - b));
  expect(document.queued).toBe(1001);
  const late = await runFlow(flow('1ms'), { folder });
  expect(sorted(late.ended['wait.expired'])).toEqual([0, ...numbers(4000).filter((key) => key % 4 === 3)]);
});

test('put_sql commits many fragments in order, and puts them all back if it is to roll back', async () => {
  const db = await store('sqlite', 'CREATE TABLE seen (n int)');
  const flow = `
    flow: putting
    processors:
      put:
        put_sql: {jdbc_connection_pool: "${db.url}", sql_statement: "INSERT INTO t VALUES (\${fragment.index})", rollback_on_failure: true}
        routes: {success: end}`;
  const { ended } = await runFlow(flow, {
    feed: { put: shuffled(500, 4).map((index) => fragment('a', index, 500)) },
    async watch(result) {
      await vi.waitUntil(() => result.log.join().includes('It stays in its queue'), 20_000);
      await db.rows('ALTER TABLE seen RENAME TO t');
      await vi.waitUntil(() => result.ended['put.success'], 20_000);
    },
  });
  expect(ended['put.success']).toHaveLength(500);
  expect((await db.rows('SELECT n FROM t ORDER BY rowid')).map(Number)).toEqual(numbers(500));
});
