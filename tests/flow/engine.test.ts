import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Node } from '../../src/flow/engine/node.ts';
import { FlowStore } from '../../src/flow/store/flow-store.ts';
import { runFlow, runProcessor } from './support.ts';

const texts = (items = []) => items.map(({ text }) => text);
const withAttribute = (name, values) =>
  values.map((value) => ({ content: String(value), attributes: { [name]: value } }));
const flow = (processors, top = '') => `flow: f\n${top}\nprocessors:\n${processors}`;
const FAILING = 'put_file: {directory: missing, create_missing_directories: false}';
const until = (isTrue) => vi.waitUntil(isTrue, { timeout: 30_000, interval: 10 });

function spyOn(target, name) {
  onTestFinished(() => {
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });
  return vi.spyOn(target, name);
}

describe('routes', () => {
  test('each of several routes gets a copy with a uuid of its own', async () => {
    const { ended } = await runFlow(
      flow(`
      make: {generate_flow_file: {custom_text: hi}, routes: {success: [a, b]}}
      a: {update_attribute: {properties: {side: a}}, routes: {success: end}}
      b: {funnel: , routes: {success: end}}`),
    );
    const [[a], [b]] = [ended['a.success'], ended['b.success']];
    expect([a.text, b.text, a.attributes.side, b.attributes.side]).toEqual(['hi', 'hi', 'a', undefined]);
    expect(a.attributes.uuid).not.toBe(b.attributes.uuid);
    expect(a.attributes.filename).toBe(b.attributes.filename);
  });

  test('a loop of successes does not wait, even when it is full', async () => {
    const { ended } = await runFlow(
      flow(`
      count: {update_attribute: {properties: {n: "\${n:plus(1)}"}}, routes: {success: {to: check, back_pressure: 2}}}
      check:
        route_on_attribute: {properties: {done: "\${n:ge(20)}"}}
        routes: {done: end, unmatched: {to: count, back_pressure: 2}}`),
      { feed: { count: withAttribute('n', Array(10).fill('0')) } },
    );
    expect(ended['check.done'].map(({ attributes }) => attributes.n)).toEqual(Array(10).fill('20'));
  });

  test('back pressure leaves the rest at the source', async () => {
    const files = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`in/${at}`, 'x']));
    const { document, folder } = await runFlow(
      flow(`
      get: {get_file: {input_directory: in, settle_time: 0s}, routes: {success: {to: park, back_pressure: 5}}}
      park: {funnel: }`),
      { files },
    );
    expect([document.queued, fs.readdirSync(folder.path('in')).length]).toEqual([5, 15]);
  });

  test('priorities order a queue, also one that an earlier run left', async () => {
    const yaml = (disabled) =>
      flow(`
      a: {funnel: , routes: {success: {to: b, prioritize: priority_attribute}}}
      b: {funnel: , disabled: ${disabled}, routes: {success: end}}`);
    const { folder } = await runFlow(yaml(true), { feed: { a: ['none', ...withAttribute('priority', ['x', '10'])] } });
    await runFlow(yaml(true), { folder, feed: { a: withAttribute('priority', ['9', 'b']) } });
    expect(texts((await runFlow(yaml(false), { folder })).ended['b.success'])).toEqual(['9', '10', 'b', 'x', 'none']);
  });

  test('an item expires in its queue, also while the flow is stopped', async () => {
    const yaml = flow(`
      a: {funnel: , routes: {success: {to: park, expire: 1h}}}
      park: {funnel: }`);
    const { folder, document } = await runFlow(yaml, { feed: { a: ['x'] } });
    const [now, uptime] = [Date.now, os.uptime];
    spyOn(Date, 'now').mockImplementation(() => now() + 3_600_000);
    spyOn(os, 'uptime').mockImplementation(() => uptime() + 3600);
    syncBuiltinESMExports();
    expect([document.queued, (await runFlow(yaml, { folder })).document.queued]).toEqual([1, 0]);
  });

  test('groups have ports, and parameters of their own', async () => {
    const { ended, document } = await runFlow(
      `
        flow: f
        parameters: {who: {default: nobody}, greeting: hello}
        processors:
          make: {generate_flow_file: {batch_size: "{pipeline:many}"}, routes: {success: inner.in}}
          last: {funnel: , routes: {success: end}}
        groups:
          inner:
            parameters: {greeting: "#{greeting} there"}
            processors:
              in: {input_port: , routes: {success: say}}
              say: {update_attribute: {properties: {said: "#{greeting} \${#{who}:toUpper()} ##{kept}"}}, routes: {success: out}}
              out: {output_port: , routes: {success: last}}`,
      { params: { who: "o'hare" }, files: { 'millrace.yaml': 'variables: {many: 2}' } },
    );
    expect(ended['last.success'].map(({ attributes }) => attributes.said)).toEqual(
      Array(2).fill("hello there O'HARE #{kept}"),
    );
    expect(document.processors['inner.say']).toEqual({ in: 2, out: { success: 2 } });
  });

  test('items that wait for a processor that has been removed become dead letters', async () => {
    const { folder } = await runFlow(flow('  old: {funnel: }'), { feed: { old: ['x'] } });
    const { dead } = await runFlow(flow('  new: {funnel: }'), { folder });
    expect(dead).toMatchObject([{ text: 'x', attributes: { 'error.processor': 'old' } }]);
  });
});

describe('failures', () => {
  const files = {
    'flaky.ts': `let calls = 0;
      export default (item, { state }) => {
        const earlier = state.get('touched');
        state.set('touched', true);
        if (++calls < 3) throw new Error('call ' + calls);
        return { content: calls + ' ' + earlier };
      };`,
  };

  test.each([
    [3, { success: [{ text: '3 undefined' }] }],
    [2, { failure: [{ text: 'x', attributes: { 'error.message': 'call 2', 'error.processor': 'it' } }] }],
  ])('with %i attempts, each failed one is undone', async (attempts, expected) => {
    const out = await runProcessor(`{script: flaky.ts, retry: {attempts: ${attempts}, delay: 5ms}}`, ['x'], { files });
    expect({ ...out }).toMatchObject(expected);
  });

  test('an error in a processor with no failure route makes a dead letter of that item alone', async () => {
    const out = await runProcessor(
      'update_attribute: {properties: {m: "${n:divide(${n})}"}}',
      withAttribute('n', ['1', '0', '2']),
    );
    expect([texts(out.success), texts(out.dead), out.document.status]).toEqual([['1', '2'], ['0'], 'FAILED']);
  });

  test('what was sent before an error is undone, even when it had gone to disk', async () => {
    const many = `export default function* (item) {
      for (let at = 0; at < (item.text() === 'bad' ? 12000 : 2); at++) yield { content: item.text() };
      if (item.text() === 'bad') throw new Error('late');
    }`;
    const out = await runProcessor('script: many.js', ['a', 'bad', 'b'], { files: { 'many.js': many } });
    expect([texts(out.success), texts(out.failure), out.document.queued]).toEqual([['a', 'a', 'b', 'b'], ['bad'], 0]);
  });

  test('an item that loops back waits, and nothing runs meanwhile (NIFI-9689)', async () => {
    const advance = spyOn(Node.prototype, 'advance');
    const yaml = flow(`  save: {${FAILING}, penalty: 1h, routes: {success: end, failure: save}}`);
    const watch = async ({ log }) => {
      await until(() => log.length > 0);
      await new Promise((resolve) => setTimeout(resolve, 300));
    };
    const { document, folder } = await runFlow(yaml, { feed: { save: ['x'] }, watch });
    expect(document).toMatchObject({ processors: { save: { in: 1 } }, queued: 1 });
    expect(advance.mock.calls.length).toBeLessThan(100);
    expect((await runFlow(yaml, { folder })).document).toMatchObject({ status: 'SUCCEEDED', queued: 1 });
    expect((await folder.millrace('flow', 'queues', 'f')).stdout).toMatch(
      /save.failure -> save .* 1 waiting to be tried again/,
    );
  });

  test('a run waits for a loop that retry_flow_file ends', async () => {
    const { ended, document } = await runFlow(
      flow(`
      save: {${FAILING}, routes: {success: end, failure: again}}
      again:
        retry_flow_file: {maximum_retries: 2, properties: {gave_up: "yes"}}
        penalty: 10ms
        routes: {retry: save, retries_exceeded: end}`),
      { feed: { save: ['x'] } },
    );
    expect(document.processors.save.in).toBe(3);
    expect(ended['again.retries_exceeded'][0].attributes).toMatchObject({ gave_up: 'yes' });
  });

  test.each([
    ['its store', () => spyOn(FlowStore.prototype, 'commit'), 'SQLITE_FULL'],
    ['the output', () => spyOn(fs, 'linkSync'), 'ENOSPC'],
  ])('a full disk under %s pauses the flow, and fails nothing', async (_, spy, code) => {
    const full = spy().mockImplementation(() => {
      throw Object.assign(new Error('no space left'), { code });
    });
    syncBuiltinESMExports();
    const watch = async ({ log, ended }) => {
      await until(() => log.join().includes('Paused until there is room'));
      expect(ended).toEqual({});
      full.mockRestore();
      syncBuiltinESMExports();
      await until(() => ended['it.success']);
    };
    const out = await runProcessor('put_file: {directory: out}', [{ content: 'x', attributes: { filename: 'a' } }], {
      watch,
    });
    expect([Object.keys(out), out.folder.read('out/a')]).toEqual([['success'], 'x']);
  });
});

describe('scheduling', () => {
  test.each(['10ms', '{cron: "* * * * * *"}'])(
    'a generator fires again on the schedule %s, and once without --watch',
    async (schedule) => {
      const generator = `{generate_flow_file: , schedule: ${schedule}}`;
      const watch = ({ ended }) => until(() => ended['it.success']?.length >= 2);
      expect((await runProcessor(generator, [], { watch })).success.length).toBeGreaterThan(1);
      expect((await runProcessor(generator)).success).toHaveLength(1);
    },
  );

  test('concurrent tasks overlap', async () => {
    const meet = `let arrived = 0;
      export default async () => { arrived++; while (arrived < 3) await new Promise((wake) => setTimeout(wake, 5)); };`;
    const out = await runProcessor('{script: meet.js, concurrent_tasks: 3}', ['a', 'b', 'c'], {
      files: { 'meet.js': meet },
    });
    expect(texts(out.success).sort()).toEqual(['a', 'b', 'c']);
  });
});

describe('flow control', () => {
  const waiting = (options, routes = ', wait: hold') =>
    flow(`
      hold: {wait: {release_signal_identifier: go, ${options}}, routes: {success: end, expired: end${routes}}}
      tell: {notify: {release_signal_identifier: go, attribute_cache_regular_expression: note}, routes: {success: end}}`);

  test('a release uses up its count, in this run or a later one', async () => {
    const yaml = waiting('target_signal_count: 2');
    const first = await runFlow(yaml, { feed: { hold: ['a', 'b'], tell: withAttribute('note', ['1', '2', '3']) } });
    expect(first.ended['hold.success']).toMatchObject([
      { text: 'a', attributes: { note: '3', 'wait.counter.default': '3' } },
    ]);
    expect(first.document.queued).toBe(1);
    const second = await runFlow(yaml, { folder: first.folder, feed: { tell: ['4'] } });
    expect([texts(second.ended['hold.success']), second.document.queued]).toEqual([['b'], 0]);
  });

  test('a wait expires', async () => {
    const watch = ({ ended }) => until(() => ended['hold.expired']);
    const { ended } = await runFlow(waiting('wait_mode: keep, expiration_duration: 50ms', ''), {
      feed: { hold: ['a'] },
      watch,
    });
    expect(texts(ended['hold.expired'])).toEqual(['a']);
  });

  test('control_rate holds the excess in order, or routes it, for each group', async () => {
    const rate = 'rate_control_criteria: flowfile count, maximum_rate: 2';
    const started = Date.now();
    expect(texts((await runProcessor(`control_rate: {${rate}, time_duration: 100ms}`, [...'abcde'])).success)).toEqual([
      ...'abcde',
    ]);
    expect(Date.now() - started).toBeGreaterThanOrEqual(200);
    const routed = `control_rate: {${rate}, grouping_attribute: g, rate_exceeded_strategy: route to rate exceeded}`;
    const out = await runProcessor(routed, withAttribute('g', [...'aaab']));
    expect([texts(out.success), texts(out['rate exceeded'])]).toEqual([[...'aab'], ['a']]);
  });

  test('detect_duplicate remembers from run to run', async () => {
    const detect = 'detect_duplicate: {cache_entry_identifier: "${key}", flowfile_description: "first ${key}"}';
    const first = await runProcessor(detect, withAttribute('key', ['a', 'a', '']));
    expect([first['non-duplicate'], first.duplicate, first.failure].map(texts)).toEqual([['a'], ['a'], ['']]);
    const { duplicate } = await runProcessor(detect, withAttribute('key', ['a', 'b']), { folder: first.folder });
    expect(duplicate).toMatchObject([{ attributes: { 'original.flowfile.description': 'first a' } }]);
  });

  test('a script changes, routes and drops', async () => {
    const sort = `export function sort(item: any, { properties }: any) {
      const { n } = item.json();
      if (n === 0) return null;
      return n > Number(properties.limit) ? { route: 'large', attributes: { n }, content: { twice: 2 * n } } : undefined;
    }`;
    const script = 'script: {file: sort.ts, export: sort, relationships: large, properties: {limit: 5}}';
    const out = await runProcessor(script, ['{"n":0}', '{"n":1}', '{"n":9}', 'no'], { files: { 'sort.ts': sort } });
    expect([out.success, out.large, out.failure].map(texts)).toEqual([['{"n":1}'], ['{"twice":18}'], ['no']]);
    expect(out.large[0].attributes.n).toBe('9');
  });
});
