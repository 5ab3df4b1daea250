// A session that is cut off on either side of a commit neither loses nor doubles a row, or else says why it stops.
import { describe, expect, test } from 'vitest';
import { mappingProject } from '../mapping/support.ts';
import { mariadbTest } from '../support/mariadb.ts';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { eventually, writtenPid } from '../support/processes.ts';
import { relay } from '../support/relay.ts';
import { startRemoteStores } from '../support/remote-stores.ts';
import { serve } from '../support/server.ts';
import { store } from '../support/stores.ts';
import { EFFORT, eachOnce, idsCsv, onceWhen, onPort, preloading, TALLY } from './support.ts';

const remote = await startRemoteStores();
const SIDES = ['before', 'after'];
const RETRIED = 'm\n    retry: {attempts: 2, delay: 1ms}';

async function killed(made, moment) {
  const { code } = await made.start(['run', 'w'], { env: { ...preloading('kill-at-proof.cjs'), KILL_AT: moment } })
    .ended;
  expect(code, `killed ${moment}`).toBe(null);
}

async function resumed(made, ...options) {
  const { variables, tasks } = (await made.millrace('resume', 'last', '--json', ...options)).json();
  return { ...tasks.s, variables, ending: tasks.s.error ?? tasks.s.status };
}

const appending = (connection, session = undefined) =>
  mappingProject(
    'steps: {a: {source: {file: in.csv}}, b: {from: a, target: {connection: out, table: t}}}',
    { 'in.csv': idsCsv(3), 'millrace.yaml': JSON.stringify({ connections: { out: connection } }) },
    session,
  );

describe('in stages', () => {
  const STAGES = `
    max_errors: any
    variables: {seen: {type: bigint, default: -1, keeps: max}}
    steps:
      old: {source: {file: old.csv, columns: {id: integer}}}
      noted: {from: old, expression: {top: "SETMAXVARIABLE($$seen, id)"}}
      archive: {from: noted, target: {connection: db, table: archive, commit: true}}
      rows: {source: {file: in.csv}}
      keyed: {from: rows, sequence: key}
      stamped: {from: keyed, expression: {at: "TO_CHAR(SYSDATE, 'HH24:MI:SS.MS')"}}
      audit: {from: stamped, sql: {connection: db, query: "INSERT INTO archive VALUES (?key? + 100, 0)"}}
      parents: {from: audit, target: {connection: db, table: t, commit: true}}
      children: {from: stamped, target: {file: children.csv, mode: append}}`;
  const staged = () =>
    mappingProject(STAGES, {
      'in.csv': idsCsv(3),
      'old.csv': 'id\n7\nbad\n',
      'workflows/w.yaml':
        'workflow: w\nvariables: {last: {type: bigint}}\ntasks: {s: {session: {mapping: m, returns: {last: $$seen}}}}',
    });

  const all = [1, 2, 3, 4].flatMap((commit) => SIDES.map((side) => `${side} ${commit}`));

  test.for(EFFORT > 1 ? all : ['before 1', 'after 2', 'before 3', 'after 3'])('killed %s', async (moment) => {
    const made = staged();
    await killed(made, moment);
    // A stage that is committed does not read its source again.
    if (moment !== 'before 1') made.write('old.csv', 'id\n7\n8\n');
    expect(await resumed(made)).toMatchObject({
      ending: 'SUCCEEDED',
      rowsRead: 5,
      rowsWritten: 7,
      rowsRejected: 1,
      variables: { last: 7 },
    });
    const [counts, ...parents] = await made.query(`
      SELECT count(*) || ' ' || (SELECT count(*) FROM _millrace_state) FROM archive
      UNION ALL SELECT id || ',' || v || ',' || key || ',' || at FROM t`);
    expect([counts, parents.length]).toEqual(['4 0', 3]);
    expect(made.lines('children.csv').slice(1)).toEqual(parents);
    expect(made.rejects()).toHaveLength(1);
  });

  test('it stops while a source that two commits share has other rows', async () => {
    const made = staged();
    await killed(made, 'after 3');
    made.write('in.csv', idsCsv(4));
    expect((await resumed(made)).ending).toMatch(
      /committed "archive", "audit", "parents", and "stamped" now gives other/,
    );
    expect(made.has('children.csv')).toBe(false);
  });
});

test("neither a source's pre_sql nor a later run makes a resume lose or double rows", async () => {
  const db = await store(
    'sqlite',
    'CREATE TABLE s AS SELECT 1 AS id; CREATE TABLE t (id int); CREATE TABLE u (id int)',
  );
  const made = mappingProject(`
    steps:
      a: {source: {connection: "${db.url}", table: s, pre_sql: DELETE FROM u}}
      b: {from: a, target: {connection: "${db.url}", table: t}}
      c: {from: a, target: {connection: "${db.url}", table: u}}`);
  await killed(made, 'after 1');
  const [{ id }] = (await made.millrace('runs', '--json')).json();
  await made.run();
  expect((await made.millrace('resume', id)).code).toBe(0);
  expect(await db.rows('SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM u)')).toEqual([['2', '1']]);
});

test("a source's post_sql uses up its rows only once the targets have them", async () => {
  const db = await store('sqlite', 'CREATE TABLE queue AS SELECT 1 AS id, 2 AS v');
  const made = mappingProject(`
    steps:
      a: {source: {connection: "${db.url}", table: queue, post_sql: DELETE FROM queue}}
      b: {from: a, target: {file: out.csv, mode: append}}`);
  await killed(made, 'after 1');
  expect([made.lines('out.csv'), await db.rows('SELECT id FROM queue')]).toEqual([['id,v', '1,2'], [['1']]]);
  expect((await resumed(made)).ending).toBe('SUCCEEDED');
  expect([made.lines('out.csv'), await db.rows('SELECT id FROM queue')]).toEqual([['id,v', '1,2'], []]);
});

test('an upsert by a generated key is made once', async () => {
  const made = mappingProject(
    `steps:
      a: {source: {file: in.csv}}
      b: {from: a, sequence: n}
      c: {from: b, target: {connection: db, table: t, mode: upsert, key: n}}`,
    { 'in.csv': idsCsv(3) },
  );
  await killed(made, 'after 1');
  expect([(await resumed(made)).ending, await made.query(TALLY)]).toEqual(['SUCCEEDED', ['3|3']]);
});

test('a file that is read and replaced is changed once', async () => {
  const made = mappingProject(
    'steps: {a: {source: {file: n.csv}}, b: {from: a, expression: {n: n + 1}}, c: {from: b, target: {file: n.csv}}}',
    { 'n.csv': 'n\n1\n' },
  );
  await killed(made, 'after 1');
  expect([(await resumed(made)).ending, made.read('n.csv')]).toEqual(['SUCCEEDED', 'n\n2\n']);
});

postgresTest('a server repeats a killed session unless it has run SQL that commits by itself', async () => {
  const { url, query } = await postgresDatabase('CREATE TABLE gate (seconds int); INSERT INTO gate VALUES (600)');
  const mapping = (name, more) => `
    mapping: ${name}
    steps:
      a: {source: {connection: "${url}", query: "SELECT 1 AS id, 2 AS v FROM gate, pg_sleep(seconds)"${more}}}
      b: {from: a, target: {file: ${name}.csv, mode: append}}`;
  const server = await serve({
    'mappings/safe.yaml': mapping('safe', ''),
    'mappings/unsafe.yaml': mapping('unsafe', ', pre_sql: UPDATE gate SET seconds = seconds'),
    'workflows/w.yaml':
      'workflow: w\ntasks: {safe: {session: safe}, unsafe: {session: unsafe}, spy: {command: echo $PPID > pid}}',
  });
  const id = await server.run('w');
  const asleep = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
  await eventually(async () => (await query(asleep)).length === 2);
  await query('UPDATE gate SET seconds = 0');
  process.kill(await writtenPid(server.folder, 'pid'), 'SIGKILL');
  expect((await server.ended(id)).tasks).toMatchObject({
    safe: { status: 'SUCCEEDED', attempts: 2 },
    unsafe: { status: 'FAILED', error: expect.stringContaining('may have taken effect') },
  });
  expect(server.folder.read('safe.csv')).toBe('id,v\n1,2\n');
});

describe.each(Object.keys(remote.stores))('%s', (kind) => {
  test.for(SIDES)('killed %s the upload', async (side) => {
    const folder = remote.stores[kind]();
    await folder.put('t.csv', 'id,v\n9,z\n');
    const made = appending({ url: folder.url, ...folder.options });
    await killed(made, `${side} 1`);
    expect(await resumed(made)).toMatchObject({ ending: 'SUCCEEDED', rowsWritten: 3 });
    expect(await folder.get('t.csv')).toBe(idsCsv(3).replace('\n', '\n9,z\n'));
  });

  test('it stops if someone else has written the file since', async () => {
    const folder = remote.stores[kind]();
    const made = appending({ url: folder.url, ...folder.options });
    await killed(made, 'after 1');
    await folder.put('t.csv', `${await folder.get('t.csv')}9,z\n`);
    expect((await resumed(made)).ending).toMatch(/"b" was committing to the table "t".*Someone else has written/);
  });
});

test.skipIf(!remote.s3)('a retry uploads nothing twice when every answer to an upload is lost', async () => {
  const folder = remote.stores.s3();
  let [isSent, lost] = [false, 0];
  const notice = (request) => {
    if (/^[A-Z]+ \//.test(request)) isSent = request.includes('PUT /');
  };
  const { endpoint } = folder.options;
  const port = await relay(new URL(endpoint).port, () => !isSent || !++lost, notice);
  const made = appending({ url: folder.url, ...folder.options, endpoint: onPort(endpoint, port) }, RETRIED);
  expect(await made.run()).toMatchObject({ attempts: 2, rowsWritten: 3 });
  expect([await folder.get('t.csv'), lost > 0]).toEqual([idsCsv(3), true]);
});

/** A server with a table `t`, and the URL of a user who may write nothing else. */
async function withLimitedUser(kind) {
  const server = await store(kind, 'CREATE TABLE t (id bigint, v text)');
  const username = `writer_${new URL(server.url).pathname.slice(1)}`;
  await server.rows(
    kind === 'postgres'
      ? `CREATE USER ${username} PASSWORD 'test'; REVOKE CREATE ON SCHEMA public FROM PUBLIC; GRANT ALL ON t TO ${username}`
      : `CREATE USER ${username} IDENTIFIED BY 'test'; GRANT ALL ON t TO ${username}`,
  );
  return { ...server, url: Object.assign(new URL(server.url), { username, password: 'test' }).href };
}

describe('a user who may write no receipt', () => {
  postgresTest.for(['the request', 'the answer'])('PostgreSQL tells of a commit when %s is lost', async (lost) => {
    const server = await withLimitedUser('postgres');
    const cut = onceWhen((...seen) => seen.at(-1).includes('COMMIT\0'), false);
    const judges = lost === 'the answer' ? [cut] : [() => true, cut];
    const made = appending(onPort(server.url, await relay(new URL(server.url).port, ...judges)), RETRIED);
    expect(await made.run()).toMatchObject({ attempts: 2, rowsWritten: 3 });
    expect(await server.rows(TALLY)).toEqual(eachOnce(3));
  });

  mariadbTest('MariaDB cannot tell, so the session stops and names the privilege', async () => {
    const server = await withLimitedUser('mariadb');
    const made = appending(server.url);
    await killed(made, 'after 1');
    expect((await resumed(made)).ending).toMatch(
      /cannot be known\. It could write no receipt\..*_millrace_state.*disable/,
    );
    made.write('workflows/w.yaml', 'workflow: w\ntasks: {s: {session: m, disabled: true}}');
    expect((await made.millrace('resume', 'last', '--corrected')).code).toBe(0);
    expect(await server.rows(TALLY)).toEqual(eachOnce(3));
  });
});
