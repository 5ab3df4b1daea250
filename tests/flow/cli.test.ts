import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { example, project } from '../support/project.ts';

const until = (isTrue) => vi.waitUntil(isTrue, { timeout: 30_000, interval: 20 });

const SAVING = `
  flow: saving
  parameters: {to: {default: out}}
  processors:
    get: {get_file: {input_directory: in, settle_time: 0s}, routes: {success: save}}
    save: {put_file: {directory: "#{to}", create_missing_directories: false}, routes: {success: end}}`;

test('the error-route example saves a file, and then takes the failure route', async () => {
  const folder = example('error-route');
  const run = folder.start(['run', 'save_files.yaml', '--watch']);
  await until(() => run.output().includes('watching'));
  folder.write('input/first.txt', 'one');
  await until(() => folder.has('output/first.txt'));
  expect(await folder.millrace('run', 'save_files')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already running'),
  });

  rmSync(folder.path('output'), { recursive: true });
  folder.write('input/second.txt', 'two');
  await until(() => folder.has('errlog/second.txt'));
  run.child.kill('SIGINT');
  const { code, output } = await run.ended;
  expect([code, folder.has('output'), folder.read('errlog/second.txt')]).toEqual([0, false, 'two']);
  expect([readdirSync(folder.path('input')), folder.has('errlog/first.txt')]).toEqual([['.gitkeep'], false]);
  expect(output).toMatch(/\[save\] second.txt failed: The folder .*output does not exist/);
});

test('dead letters can be listed, traced, shown, dropped and replayed', async () => {
  const folder = project({ 'flows/saving.yaml': SAVING, 'millrace.yaml': '', 'in/a': 'A', 'in/b': 'B', 'in/c': 'C' });
  const flow = (command, ...args) => folder.millrace('flow', command, 'saving', ...args);
  const first = await folder.millrace('run', 'saving', '--json');
  expect(first.code).toBe(1);
  expect(first.json()).toMatchObject({
    status: 'FAILED',
    processors: { save: { in: 3, out: { failure: 3 } } },
    queued: 0,
    deadLetters: 3,
  });

  const dead = (await flow('dead', '--json')).json();
  const a = dead.find(({ attributes }) => attributes.filename === 'a');
  expect(a.attributes['error.processor']).toBe('save');
  expect((await flow('content', a.id)).stdout).toBe('A');
  expect((await flow('drop')).code).toBe(2);
  expect((await flow('drop', 'b')).stdout).toBe('Dropped 1 dead letter.\n');
  await flow('replay', a.id);
  expect((await flow('queues', '--json')).json()).toMatchObject({ queues: [{ to: 'save', count: 1 }], deadLetters: 1 });

  folder.write('there/.keep', '');
  const run = folder.start(['run', 'saving', '--watch', '--param', 'to=there']);
  await until(() => folder.has('there/a'));
  expect((await flow('replay', '--all', '--json')).json()).toEqual({ count: 1 });
  await until(() => folder.has('there/c'));
  run.child.kill('SIGTERM');
  expect([(await run.ended).code, folder.has('there/b')]).toEqual([0, false]);
  const [{ events }] = (await flow('trace', 'a', '--json')).json();
  expect(events.map(({ type }) => type).join(' ')).toBe(
    'RECEIVE ROUTE ERROR ATTRIBUTES_MODIFIED DEAD_LETTER REPLAY SEND DROP',
  );
});

test('a trace follows a fragment back to its file, until its events are no longer kept', async () => {
  const yaml = (top) => `
    flow: lines
    ${top}
    processors:
      get: {get_file: {input_directory: in, settle_time: 0s}, routes: {success: split}}
      split: {split_text: {line_split_count: 1}, routes: {splits: name, original: end}}
      name: {update_attribute: {properties: {filename: "part\${fragment.index}"}}, routes: {success: end}}`;
  const folder = project({ 'lines.yaml': yaml(''), 'in/all': 'a\nb' });
  await folder.millrace('run', 'lines');
  expect((await folder.millrace('flow', 'trace', 'lines', 'part2')).stdout).toMatch(
    /get +RECEIVE .*in\/all.*split +FORK +from.*name +DROP/s,
  );
  folder.write('lines.yaml', yaml('provenance: {size: 1 B}'));
  await folder.millrace('run', 'lines');
  expect((await folder.millrace('flow', 'trace', 'lines', 'part2')).code).toBe(2);
});

test('two copies of a file are two files, and a moved one is as new', async () => {
  const folder = project({
    'in/a': 'A',
    'copies.yaml': `
      flow: copies
      processors:
        get: {get_file: {input_directory: in, settle_time: 0s}, routes: {success: [one, two]}}
        one: {put_file: {directory: one}, routes: {success: end}}
        two: {put_file: {directory: two}, routes: {success: end}}`,
  });
  expect((await folder.millrace('run', 'copies')).code).toBe(0);
  expect(['one/a', 'two/a'].map((name) => [folder.read(name), statSync(folder.path(name)).nlink])).toEqual([
    ['A', 1],
    ['A', 1],
  ]);
});

test('a workflow drains a flow, whose processor runs a workflow', async () => {
  const folder = project({
    "in/o'hare.txt": 'x',
    'outer.yaml': `
      workflow: outer
      tasks:
        drain: {flow: {name: calling, with: {from: "'in'"}}}`,
    'calling.yaml': `
      flow: calling
      parameters: {from: {required: true}}
      processors:
        get: {get_file: {input_directory: "#{from}", settle_time: 0s}, routes: {success: call}}
        call: {run_workflow: {workflow: inner, properties: {name: "\${filename}"}}, routes: {success: end}}`,
    'inner.yaml': `
      workflow: inner
      variables: {name: {required: true}}
      tasks:
        note: {command: 'echo "{pipeline:name}" > noted'}`,
  });
  expect((await folder.millrace('validate')).code).toBe(0);
  expect((await folder.millrace('list')).stdout).toMatch(/Flows\n {2}calling .*\n +used by outer.drain/);
  expect((await folder.millrace('run', 'outer')).code).toBe(0);
  expect(folder.read('noted')).toBe("o'hare.txt\n");
  expect(await folder.millrace('run', 'calling')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--param from='),
  });
  expect(await folder.millrace('run', 'calling', '--param', 'from=in', '--param', 'form=x')).toMatchObject({ code: 2 });
});

test('a secret in an attribute is neither stored nor shown, and is there again after a restart', async () => {
  const yaml = (disabled) => `
    flow: secret
    processors:
      make: {generate_flow_file: {properties: {token: "{secret:TOKEN}"}}, disabled: ${!disabled}, routes: {success: use}}
      use: {replace_text: {replacement_strategy: Always Replace, evaluation_mode: Entire text, replacement_value: "\${token}"}, disabled: ${disabled}, routes: {success: save}}
      save: {put_file: {directory: out}, routes: {success: end}}`;
  const folder = project({ 'secret.yaml': yaml(true), '.env': 'TOKEN=hunter2-hunter2' });
  await folder.millrace('run', 'secret');
  expect((await folder.millrace('flow', 'queues', 'secret', 'use', '--json')).json()[0].attributes.token).toBe(
    '{secret:TOKEN}',
  );
  expect(readFileSync(folder.path('.millrace/default/flows/secret/flow.db'), 'latin1')).not.toContain('hunter2');
  folder.write('secret.yaml', yaml(false));
  await folder.millrace('run', 'secret');
  expect(folder.read(`out/${readdirSync(folder.path('out'))[0]}`)).toBe('hunter2-hunter2');
});

test('a replayed dead letter still has its secret', async () => {
  const folder = project({
    '.env': 'NAME=hidden-name',
    'keep.yaml': `
      flow: keep
      processors:
        make: {generate_flow_file: {properties: {filename: "{secret:NAME}"}}, routes: {success: save}}
        save: {put_file: {directory: out, create_missing_directories: false, conflict_resolution_strategy: ignore}, routes: {success: end}}`,
  });
  expect((await folder.millrace('run', 'keep')).output).not.toContain('hidden-name');
  await folder.millrace('flow', 'replay', 'keep', '--all');
  folder.write('out/.keep', '');
  await folder.millrace('run', 'keep');
  expect(readdirSync(folder.path('out'))).toEqual(['.keep', 'hidden-name']);
});

test('validate gives every problem with its place, and run refuses the flow', async () => {
  const folder = project({
    'bad.yaml': `
      flow: bad
      processors:
        get: {GetFile: {input_directory: in}, routes: {success: save}}
        save: {put_file: {directry: out}, routes: {sucess: end, failure: [get, lgo]}}
        log: {split_text: {line_split_count: "#{lines}"}, schedule: soon, routes: {splits: g.inside, original: end}}
      groups:
        g:
          processors:
            inside: {generate_flow_file: {}}`,
  });
  const { code, stdout } = await folder.millrace('validate', '--json');
  expect(code).toBe(2);
  expect(JSON.parse(stdout).problems.map(({ at, cause, fix }) => `${at.line}:${at.column} ${cause} ${fix}`)).toEqual([
    expect.stringMatching(/^3:9 "GetFile" is not a known kind. Did you mean "get_file"/),
    expect.stringMatching(/^4:20 "put_file" has no "directory"/),
    expect.stringMatching(/^4:21 "directry" is not a known key here. Did you mean "directory"/),
    expect.stringMatching(/^4:45 "save" has no route for "success"/),
    expect.stringMatching(/^4:46 A put_file has no relationship "sucess". Did you mean "success"/),
    expect.stringMatching(/^4:74 There is no processor "lgo". Did you mean "log"/),
    expect.stringMatching(/^5:41 There is no parameter "lines"/),
    expect.stringMatching(/^5:63 "soon" is not a duration/),
    expect.stringMatching(/^5:86 "g.inside" is inside another group/),
    expect.stringMatching(/^9:7 "g.inside" has no route for "success"/),
  ]);
  expect((await folder.millrace('run', 'bad')).code).toBe(2);
});

test('graph draws a flow', async () => {
  expect((await example('error-route').millrace('graph', 'save_files')).stdout).toMatch(/p2 .*failure.* p3/);
});

test('the JSON Schema describes flows', async () => {
  const { definitions } = (await project().millrace('schema')).json();
  expect(JSON.stringify(definitions.flow_processors)).toContain('conflict_resolution_strategy');
});

test('a secret as a key of state or as the name of an attribute is not stored, and its key outlasts it', async () => {
  const folder = project({
    '.env': 'TOKEN=hunter2-hunter2',
    'in/a': 'hunter2-hunter2',
    'name.js': 'export default (item) => ({ content: "", attributes: { id: item.text(), [item.text()]: "x" } });',
    'keys.yaml': `
      flow: keys
      processors:
        get: {get_file: {input_directory: in, keep_source_file: true, settle_time: 0s}, routes: {success: name}}
        name: {script: {file: name.js, properties: {token: "{secret:TOKEN}"}}, routes: {success: once}}
        once: {detect_duplicate: {cache_entry_identifier: "\${id}"}, routes: {non-duplicate: park, duplicate: end}}
        park: {funnel: {}}`,
  });
  const run = async () => (await folder.millrace('run', 'keys', '--json')).json().processors.once.out;
  expect(await run()).toEqual({ 'non-duplicate': 1 });
  expect(readFileSync(folder.path('.millrace/default/flows/keys/flow.db'), 'latin1')).not.toContain('hunter2');
  const [parked] = (await folder.millrace('flow', 'queues', 'keys', 'park', '--json')).json();
  expect(parked.attributes['{secret:TOKEN}']).toBe('x');
  folder.write('.env', 'TOKEN=another-one');
  expect(await run()).toEqual({ duplicate: 1 });
});

test('options are taken as NiFi shows them, hyphens and all', async () => {
  const pool = 'database_connection_pooling_service: "sqlite:a.db"';
  const ends = (...names) => `routes: {${names.map((name) => `${name}: end`)}}`;
  const folder = project({
    'names.yaml': `
      flow: names
      services: {csv: {csv_reader: {}}}
      processors:
        table: {query_database_table: {${pool}, table_name: t, maximum-value_columns: id, database_type: Generic}, routes: {success: [sql, put, text, call, run, json]}}
        sql: {execute_sql: {${pool}, sql_pre-query: a, sql_post-query: b, output_batch_size: 0, fetch_size: 9}, ${ends('success')}}
        put: {put_database_record: {${pool}, record_reader: csv, statement_type: INSERT, table_name: t, database_name: d, maximum_batch_size: 9}, ${ends('success')}}
        json: {convert_json_to_sql: {jdbc_connection_pool: "sqlite:a.db", statement_type: INSERT, table_name: t, catalog_name: d}, ${ends('sql', 'original')}}
        text: {extract_text: {enable_named_groups: true, enable_case_insensitive_matching: true, properties: {a: (b)}}, ${ends('matched', 'unmatched')}}
        call: {invoke_http: {http_url: /a, request_content-type: text/plain}, ${ends('Original', 'Response')}}
        run: {execute_stream_command: {command_path: cat, command_arguments_strategy: Dynamic Property Arguments}, ${ends('output stream', 'original')}}`,
  });
  const { code, output } = await folder.millrace('validate');
  expect(code, output).toBe(0);
});
