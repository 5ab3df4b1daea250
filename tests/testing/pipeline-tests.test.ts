import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DOMParser } from '@xmldom/xmldom';
import { expect, test } from 'vitest';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { project, repository } from '../support/project.ts';

/** Each test's findings by its name. One that passes has none. */
async function findings(folder, options?) {
  const { stdout, stderr } = await folder.start(['test', '--json'], options).ended;
  const { tests } = JSON.parse(stdout);
  expect(tests, stderr).toBeDefined();
  return Object.fromEntries(
    tests.map(({ name, findings }) => [name, findings.flatMap(({ message, diff }) => [message, ...diff])]),
  );
}

async function expectToPass(folder, count, options?) {
  const found = await findings(folder, options);
  expect(Object.entries(found).filter(([, lines]) => lines.length > 0)).toEqual([]);
  expect(Object.keys(found)).toHaveLength(count);
}

test.each(readdirSync(join(repository, 'examples')))('the example %s has tests, which pass', async (name) => {
  const { code, output } = await project().millrace('test', '--project', join(repository, 'examples', name));
  expect(output).toMatch(/^\d+ tests? passed\.$/m);
  expect(code).toBe(0);
});

test('time is simulated for timers, retries, time-outs, events, pools and other workflows', async () => {
  const folder = project({
    'workflows/slow.yaml': `
      workflow: slow
      variables: {started: {expr: "TO_CHAR(SYSDATE, 'YYYY-MM-DD HH24:MI')"}, got: {type: integer, default: 0}}
      hooks: {failure: {command: page}}
      tasks:
        nap: {timer: 2d}
        fetch: {after: [nap], http: "https://api.example.com/{pipeline:started}", retry: {attempts: 3, delay: 1h, backoff: 2}, timeout: 10m}
        go: {after: [fetch], wait: {event: go, external: true}}
        each:
          after: [go]
          for_each: {items: [a, b, c], as: item, max_parallel: 3, tasks: {work: {command: work, pool: one}}}
        child: {after: [each], workflow: {name: inner, returns: {got: $$count}}}`,
    'workflows/inner.yaml': `
      workflow: inner
      variables: {count: {type: integer, default: 0}}
      tasks:
        ask: {command: ask}
        keep: {after: [ask], assign: {count: $ask.answer}}`,
    'tests/slow.yaml': `
      test: slow
      run: slow
      now: 2031-05-01T10:00:00+02:00
      stand_in:
        fetch: [fails, {takes: 1d}, succeeds]
        each.work: {takes: 1m}
        each[2].work: {takes: 5m}
        inner/ask: {takes: 1h, outputs: {answer: 42}}
        ":failure": succeeds
      cases:
        passes:
          given: {events: {go: 3d}}
          expect:
            takes: 3d1h7m
            variables: {started: 2031-05-01 08:00, got: 42}
            tasks:
              fetch: {attempts: 3, ended_at: 2031-05-03T11:10:00Z, options: {url: {contains: 2031-05-01}}}
              ":failure": NOTSTARTED
        resumes:
          stand_in: {fetch: {takes: 1d}}
          expect: {error: fetch, tasks: {":failure": SUCCEEDED}}
          followed_by:
            - resume: true
              stand_in: {"*": succeeds, child: {variables: {got: 7}}}
              given: {events: {go: 1m}}
              expect: {takes: 1m, variables: {got: 7}, tasks: {nap: {attempts: 1}}}`,
  });
  await expectToPass(folder, 2);
});

test('a flow gets items and stand-ins, and its loops and retries take no real time', async () => {
  const folder = project({
    'scripts/shout.ts': 'export default (item) => ({ content: item.text().toUpperCase() });',
    'flows/post.yaml': `
      flow: post
      processors:
        listen: {listen_http: {listening_port: 1}, routes: {success: split}}
        split: {split_text: {line_split_count: 1}, routes: {splits: shout, original: end}}
        shout: {script: scripts/shout.ts, routes: {success: send}}
        send:
          execute_stream_command: {command_path: deliver}
          retry: {attempts: 2, delay: 1h, max_delay: 1h}
          routes: {output_stream: tell, original: end}
        tell:
          put_email: {smtp_hostname: mail.example.com, to: a@example.com, subject: "Sent \${fragment.index}"}
          routes: {success: end}`,
    'tests/post.yaml': `
      test: post
      run: post
      real: shout
      cases:
        from the listener:
          given: {items: {listen: "a\\nb\\n"}}
          stand_in: {send: {route: output stream, attributes: {code: 0}}}
          expect:
            routes:
              split.splits: 2
              send.output stream: [{content: {matches: "^[AB]$"}}, {content: A, attributes: {code: 0, absent: null}}]
            mail: [{subject: Sent 2}, {subject: Sent 1, to: a@example.com}]
        from the middle:
          given: {items: {send: [{content: x, attributes: {filename: x.txt}}]}}
          stand_in: {send: {fails: It broke.}}
          expect:
            takes: 1h
            dead_letters: [{attributes: {filename: x.txt, error.message: It broke.}}]`,
  });
  await expectToPass(folder, 2);
});

test("a flow's queries, databases and workflows work within a test", async () => {
  const folder = project({
    'w.yaml': 'workflow: w\ntasks: {nap: {timer: 10m}}',
    'f.yaml': `
      flow: f
      connections: {pg: "postgres://db.example.com/x"}
      services: {r: {csv_reader: }, w: {json_record_set_writer: }}
      processors:
        query:
          query_record: {record_reader: r, record_writer: w, properties: {sums: SELECT sum(b) AS s FROM FLOWFILE}}
          routes: {sums: run, original: put}
        put:
          put_database_record: {record_reader: r, statement_type: insert, database_connection_pooling_service: pg, table_name: t}
          routes: {success: end, retry: end}
        run: {run_workflow: {workflow: w}, routes: {success: end}}`,
    'tests/f.yaml': `
      test: f
      run: f
      given: {sql: {pg: "CREATE TABLE t (a text, b integer)"}, items: {query: "a,b\\nx,1\\ny,2\\n"}}
      expect: {takes: 10m, routes: {query.sums: ['[{"s":3}]']}, tables: {pg: {t: "a,b\\nx,1\\ny,2"}}}`,
  });
  await expectToPass(folder, 1);
});

test('a mapping takes rows for any source, and shows any step, its rejects and its targets', async () => {
  const folder = project({
    'millrace.yaml': 'connections: {erp: "oracle://u:{secret:ORA}@erp.example.com/x"}\nhooks: {success: {command: no}}',
    'tests/data/days.csv': 'id,day\n1,2024-02-29\n2,soon\n',
    'tests/data/not-a-test.yaml': 'a: 1',
    'mappings/m.yaml': `
      mapping: m
      max_errors: any
      steps:
        in: {source: {connection: erp, query: SELECT 1 FROM dual, columns: {id: integer, day: date}}}
        kinds: {from: in, route: {odd: "MOD(id, 2) = 1"}}
        stamped: {from: kinds.odd, expression: {seen: SYSDATE}}
        out: {from: stamped, target: {connection: erp, table: hr.days}}`,
    'tests/m.yaml': `
      test: m
      run: mappings/m.yaml
      given: {rows: {in: {from: tests/data/days.csv}}}
      expect:
        rows: {kinds.odd: [{ID: 1.0, day: 2024-02-29}]}
        rows_rejected: 1
        tables: {erp: {hr.days: [{id: 1, seen: 2025-01-01T00:00:00Z}]}}`,
  });
  await expectToPass(folder, 1);
});

test('expected rows and bytes may come from files, however those were saved', async () => {
  const head = `
      run: m
      given: {rows: {orders: {from: tests/data/orders.csv}, named: [{id: 1, name: Zoë}]}}`;
  const folder = project({
    'millrace.yaml': 'connections: {shop: "postgres://db.example.com/shop"}',
    'tests/data/orders.csv': 'id,total,day,code\n1,19.90,2024-01-31,1.50\n2,1.00,2024-02-15,x\n',
    'tests/data/saved.csv': '\uFEFFID;total;day;code;\r\n1;19,9;31.01.2024;1.50;\r\n',
    'tests/data/out.csv': 'id,total,day,code,name\n1,19.90,2024-01-31,1.50,Zoë\n',
    'mappings/m.yaml': `
      mapping: m
      steps:
        orders: {source: {connection: shop, table: orders}}
        large: {from: orders, filter: total > 10}
        named: {from: large, lookup: {connection: shop, table: names, on: id}}
        out: {from: named, target: {file: out.csv}}`,
    'tests/a.yaml': `
      test: m${head}
      cases:
        same:
          expect:
            rows: {large: {from: tests/data/saved.csv}}
            files: {out.csv: {from: tests/data/out.csv, rows: {in_order: {from: tests/data/saved.csv}}}}
            rows_filtered: 1
            mail: 0
        unseen: {expect: {rows: {named: [{name: "Zoe\\u0308"}]}}}`,
    'tests/b.yaml': 'test: bare\nrun: m\nexpect: {rows: {large: 0}}',
  });
  expect(await findings(folder)).toEqual({
    'm: same': [],
    'm: unseen': ['rows.named has other rows.', ' name', '-Zoe\\u{308}', '+Zoë'],
    bare: [expect.stringContaining('There is no table "orders" in "shop".')],
  });
});

test('no real file, connection, secret or history is touched, even by an absolute path', async () => {
  const real = project({ 'in/a.txt': 'real', 'rows.csv': 'id\n9\n' });
  const folder = project({
    '.env': 'TOKEN=real-token-value',
    'load.sql': 'CREATE TABLE t AS SELECT 1 AS id',
    'millrace.yaml': `connections: {db: "sqlite:${real.root}/real.db", pg: "postgres://127.0.0.1:1/none", up: "file:../../.."}`,
    'flows/move.yaml': `
      flow: move
      processors:
        get: {get_file: {input_directory: ${real.root}/in}, routes: {success: put}}
        put: {put_file: {directory: ${real.root}/out}, routes: {success: end}}`,
    'mappings/m.yaml': `
      mapping: m
      steps:
        in: {source: {file: ${real.root}/rows.csv}}
        out: {from: in, target: {file: ${real.root}/copy.csv}}`,
    'workflows/all.yaml': `
      workflow: all
      tasks:
        move: {flow: move}
        map: {session: m}
        table: {sql: {connection: db, file: load.sql}}
        attach: {on_error: continue, sql: {connection: db, query: "ATTACH '${real.root}/other.db' AS other"}}
        export: {on_error: continue, sql: {connection: pg, query: "COPY (SELECT 1) TO '${real.root}/leak.csv'"}}
        flag: {wait: {file: ${real.root}/*.flag, delete: true}}
        token: {command: 'printf %s "{secret:TOKEN}" > token.txt'}`,
    'tests/all.yaml': `
      test: all
      run: all
      real: token
      given: {files: {${real.root}/in/b.txt: given, ${real.root}/rows.csv: "id\\n1\\n", ${real.root}/go.flag: }}
      expect:
        tasks: {attach: {error: In a test}, export: {error: Permission}, flag: {outputs: {file: ${real.root}/go.flag}}}
        files: {${real.root}/out: [b.txt], ${real.root}/copy.csv: "id\\n1\\n", token.txt: {lacks: real}}
        tables: {db: {t: 1}}`,
  });
  const before = readdirSync(folder.root, { recursive: true });
  const elsewhere = { MILLRACE_STORE: 'postgres://127.0.0.1:1/none', MILLRACE_TEMPORAL: '127.0.0.1:1' };
  await expectToPass(folder, 1, { env: elsewhere });
  expect(readdirSync(real.root, { recursive: true }).sort()).toEqual(['in', 'in/a.txt', 'rows.csv']);
  expect(readdirSync(folder.root, { recursive: true })).toEqual(before);
});

postgresTest('a connection that the test names is really opened', async () => {
  const folder = project({
    '.env': `TEST_DB=${(await postgresDatabase()).url}`,
    'millrace.yaml': 'connections: {db: "{secret:PRODUCTION}"}',
    'tasks/ask.yaml': 'task: ask\nsql: {connection: db, query: "SELECT version() AS server, sum(id) AS total FROM t"}',
    'tests/ask.yaml': `
      test: ask
      run: ask
      connections: {db: "{secret:TEST_DB}"}
      given: {sql: {db: CREATE TABLE t (id smallint)}, tables: {db: {t: [{id: 2}, {id: 3}]}}}
      expect: {tasks: {ask: {outputs: {server: {contains: PostgreSQL}, total: 5}}}}`,
  });
  await expectToPass(folder, 1);
});

test('failures show their line and a diff, in text, JSON and JUnit', async () => {
  const folder = project({
    'workflows/w.yaml': `
      workflow: w
      connections: {db: "sqlite:w.db"}
      variables: {waits: 0}
      tasks:
        hold: {after: {start: $$waits = 1}, wait: {file: never}}
        call: {after: {start: $$waits = 2}, command: rm -r x, on_error: continue}
        spin: {after: {start: $$waits = 3}, command: sleep 30}`,
    'tests/w.yaml': `
      test: w <&>
      run: w
      cases:
        differs:
          given: {files: {a.txt: "one\\ntwo\\n"}, tables: {db: {t: [{id: 1, zip: "01"}, {id: 2, zip: ""}]}}}
          expect:
            files: {a.txt: "one\\n2\\n"}
            tables: {db: {t: [{id: 2, zip: null}, {id: 1, zip: "01"}]}}
            mail: [{to: a@example.com}]
        waits: {params: {waits: 1}}
        has no stand-in: {params: {waits: 2}}
        is slow: {params: {waits: 3}, real: spin, time_limit: 300ms}
        passes: {}`,
  });
  const { code, stderr, json } = await folder.millrace('test', '--json', '--junit', 'out/report.xml');
  expect(code).toBe(1);
  expect(stderr).toContain('tests/w.yaml:7:15: files.a.txt differs.');
  expect(json()).toMatchObject({ passed: 1, failed: 4 });
  expect(json().tests.map(({ findings }) => findings.flatMap(({ message, diff }) => [message, ...diff]))).toEqual([
    [
      ...['files.a.txt differs.', ' one', '-2', '+two'],
      ...['tables.db.t has other rows.', ' id, zip', ' 1, 01', '-2, NULL', '+2, ""'],
      ...['mail has 0, and should have 1.', 'mail[1] is missing.'],
    ],
    [expect.stringContaining('would wait for ever, in "hold"')],
    [expect.stringContaining('"call" (command) could reach outside the test')],
    [expect.stringContaining('has not ended after 300ms')],
    [],
  ]);
  const report = new DOMParser().parseFromString(folder.read('out/report.xml'), 'text/xml').documentElement;
  expect(['tests', 'failures', 'errors'].map((name) => report.getAttribute(name))).toEqual(['5', '1', '3']);
  expect(report.getElementsByTagName('testcase')[0].getAttribute('name')).toBe('w <&>: differs');
  expect(report.getElementsByTagName('failure')[0].textContent).toContain('+ two');
});

test('init writes a test that passes, and slips in a test are definition errors', async () => {
  const folder = project();
  await folder.millrace('init');
  expect((await folder.millrace('test', 'hello')).stdout).toContain('1 test passed.');
  expect(folder.read('millrace.schema.json')).toContain('"stand_in"');
  folder.write('tests/untitled.yaml', 'tset: x');
  folder.write('tests/kind.yaml', 'test: x\nrun: hello\nexpect: {rows: {a: 1}}');
  folder.write(
    'tests/slips.yaml',
    `
    test: slips
    run: hello
    expects: {}
    stand_in: {reprot: succeeds}
    given: {copy: dta, tables: {warehous: {a: id}}}`,
  );
  const [validated, tested] = await Promise.all([folder.millrace('validate'), folder.millrace('test')]);
  expect([validated.code, tested.code]).toEqual([2, 2]);
  expect(tested.stderr).toBe(validated.stderr);
  expect(tested.stderr).toMatch(/slips.yaml:3:1: "expects" is not a known key here.\s+Did you mean "expect"/);
  expect(tested.stderr).toMatch(/slips.yaml:4:12: .*"reprot".\s+Did you mean "report"/);
  expect(tested.stderr).toMatch(/dta does not exist[\s\S]*Did you mean "warehouse"/);
  expect(tested.stderr).toContain('"expect.rows" is for a mapping');
  expect(tested.stderr).toContain('untitled.yaml:1:1: The file does not say that it is a test.');
});
