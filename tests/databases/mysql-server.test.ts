// Sessions, privileges and SQL, and a server whose every setting is in the way.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { sqlTask } from '../../src/tasks/sql.ts';
import { hasMariadb } from '../support/mariadb.ts';
import {
  connectMariadb,
  createMariadbDatabase,
  mariadbProgram,
  queryMariadb,
  startMariadb,
} from '../support/mariadb-server.ts';
import { contextFor, failureOf, files, replicate, runSql, store } from '../support/stores.ts';
import { databaseName, differing, EVERY_TYPE, EVERY_VALUE, entryOf, opened } from './support.ts';

const all = { tables: ['t'] };
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });
const HOSTILE = "a\\' \" ` \\\n'); DROP TABLE t; -- 🦊 \\";

/** The text that the server takes a value for, in each place where it can stand. */
async function echoed(database, places) {
  const insert = { source: '{pipeline:v}', value: { type: 'string', text: HOSTILE } };
  const parts = `SELECT ${places.map((place, at) => `${place} AS [c${at}]`)} # it's ?\n`
    .split('?')
    .flatMap((text) => [insert, text]);
  const { outputs } = await sqlTask.run(
    { connection: 'database', query: { $syntax: 'sql', parts: parts.slice(1) } },
    contextFor({ database }),
  );
  return outputs.map(([, { text }]) => text);
}

async function userWith(database, privileges) {
  const name = databaseName(database);
  await database.rows(`CREATE USER ${name} IDENTIFIED BY 'p#w'; GRANT ${privileges} TO ${name}`);
  onTestFinished(() => database.rows(`DROP USER ${name}`));
  return { url: database.url.replace(/\/\/.*@/, `//${name}:p%23w@`) };
}

describe.skipIf(!hasMariadb)('on MySQL', () => {
  test('pitfalls 35 and 36: a reload leaves indexes, triggers, views and grants, and readers see the old rows until it commits', async () => {
    const target = await store(
      'mariadb',
      `CREATE TABLE t (id int PRIMARY KEY, v int, KEY by_v (v)); INSERT INTO t VALUES (1, 1); CREATE VIEW shown AS SELECT * FROM t;
       CREATE TRIGGER doubled BEFORE INSERT ON t FOR EACH ROW SET NEW.v = NEW.v * 2`,
    );
    const reader = await userWith(target, 'SELECT ON t');
    const seen = await opened(files({ 't.csv': 'id,v\n2,5\n' }), async (source) => {
      const load = { table: { name: 't' }, rows: await source.rowsOf(await entryOf(source, 't')), mode: 'replace' };
      return opened(target, (to) =>
        to.transaction((one) => one.load(load).then(() => target.rows('SELECT * FROM t')), load),
      );
    });
    expect(seen).toEqual([['1', '1']]);
    expect(await target.rows('SELECT * FROM shown')).toEqual([['2', '10']]);
    expect(await queryMariadb(reader.url, 'SELECT v FROM t FORCE INDEX (by_v)')).toEqual([['10']]);
  });

  test('a first load that is killed leaves no table, and the next leaves no draft', async () => {
    const [source, target] = [
      files({ 't.csv': `id\n${'1\n'.repeat(3_000_000)}`, 'small.csv': 'id\n1\n' }),
      await store('mariadb'),
    ];
    const { child, ended } = source.start(['copy', 't.csv', target.url]);
    await eventually(async () => expect(await target.rows('SHOW TABLES')).toHaveLength(1));
    child.kill('SIGKILL');
    await ended;
    expect(await opened(target, (database) => entryOf(database, 't'))).toBeUndefined();
    await replicate(source, target, { tables: { small: { as: 't' } } });
    expect(await target.rows('SHOW TABLES')).toEqual([['t']]);
  });

  test("an attempt after a crash ends the earlier attempt's session first", async () => {
    const database = await store('mariadb');
    database.write(
      'w.yaml',
      `workflow: w\nconnections: {db: "${database.url}"}\ntasks:\n  t: {sql: {connection: db, query: "SELECT BENCHMARK(IF(COUNT(*) = 0, 1e11, 1), MD5(1)) FROM go"}}`,
    );
    await database.rows('CREATE TABLE go (n int)');
    const running = () =>
      database.rows(
        "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'SELECT BENCH%'",
      );
    const { child, ended } = database.start(['run', 'w.yaml']);
    await eventually(async () => expect(await running()).toHaveLength(1));
    child.kill('SIGKILL');
    await ended;
    await database.rows('INSERT INTO go VALUES (1)');
    const [{ id }] = (await database.millrace('runs', '--json')).json();
    expect((await database.millrace('resume', id)).code).toBe(0);
    expect(await running()).toEqual([]);
  });

  test('waiting for a locked row can be cancelled', async () => {
    const target = await store('mariadb', 'CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)');
    const holder = await connectMariadb(target.url);
    await holder.query('BEGIN; SELECT * FROM t FOR UPDATE');
    const signal = AbortSignal.timeout(500);
    expect(await failureOf(replicate(files({ 't.csv': 'id\n2\n' }), target, all, { signal }))).toBe(
      signal.reason?.message,
    );
    await holder.end();
    expect(await target.rows('SELECT * FROM t')).toEqual([['1']]);
  });

  test('pitfall 32: a cursor is not settled while a lower value waits for its commit', async () => {
    const source = await store('mariadb', 'CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (3)');
    const writer = await connectMariadb(source.url);
    await opened(source, async (database) => {
      const rows = await database.rowsOf(await entryOf(database, 't'));
      await writer.query('BEGIN; INSERT INTO t VALUES (9)');
      expect(await rows.settled('id')).toBe('3');
      await writer.query('INSERT INTO t VALUES (2)');
      expect(await rows.settled('id', '1')).toBeUndefined();
      await writer.query('COMMIT');
      expect(await rows.settled('id', '1')).toBe('9');
    });
    await writer.end();
  });

  test('a table that cannot roll back is refused', async () => {
    const target = await store('mariadb', 'CREATE TABLE t (id int) ENGINE = MyISAM');
    expect(await failureOf(replicate(files({ 't.csv': 'id\n2\n' }), target, all))).toContain('ENGINE = InnoDB');
  });

  test("the server's other databases are schemas, which only a name or a pattern reaches", async () => {
    const [one, other] = [await store('mariadb', 'CREATE TABLE a (n int)'), await store('mariadb')];
    await replicate(one, one, { tables: ['a'], to_schema: databaseName(other), prefix: 'x' });
    const target = await store('sqlite');
    await replicate(one, target, 'REPLICATE ALL');
    await replicate(one, target, { tables: [`${databaseName(other)}.*`] });
    expect(
      await target.rows("SELECT name FROM sqlite_schema WHERE name IN ('a', 'xa') OR name LIKE 'db%' ORDER BY 1"),
    ).toEqual([['a'], ['xa']]);
  });

  test('missing privileges are named before anything is written', async () => {
    const database = await store('mariadb', 'CREATE TABLE t (id int PRIMARY KEY)');
    await opened(await userWith(database, `SELECT, INSERT ON ${databaseName(database)}.*`), async (limited) => {
      expect(await failureOf(limited.checkWritable({ name: 't' }))).toMatch(/DELETE command denied.*Grant/);
      expect(await failureOf(limited.checkWritable({ name: 'u' }))).toContain('CREATE command denied');
      expect(await failureOf(limited.changes.describe(await entryOf(limited, 't')))).toContain(
        'GRANT REPLICATION SLAVE',
      );
    });
    await opened(database, (allowed) =>
      allowed.checkWritable({ name: 't' }).then(() => allowed.checkWritable({ name: 'u' })),
    );
    expect(await database.rows('SHOW TABLES')).toEqual([['t']]);
  });

  test('a value stays a value, bare and in either kind of quotes', async () => {
    expect(await echoed(await store('mariadb'), ['?', "'\\'?'", '"?"', '1--1'])).toEqual([
      HOSTILE,
      `'${HOSTILE}`,
      HOSTILE,
      '2',
    ]);
  });

  test('a script may define routines, with or without DELIMITER, and stays a transaction after them', async () => {
    const database = await store('mariadb', 'CREATE TABLE t (n int)');
    const script = `
      /*!40101 SET @one = 1 */;
      CREATE PROCEDURE a() BEGIN IF 1 THEN BEGIN INSERT INTO t VALUES (CASE WHEN 1 THEN @one END); END; END IF; END;
      DELIMITER $$
      CREATE PROCEDURE b() BEGIN CALL a(); SELECT COUNT(*) AS n FROM t; END$$
      DELIMITER ;
      CALL a(); SELEC`;
    expect(await failureOf(runSql(database, script))).toContain('Statement 5, at line 7');
    expect((await runSql(database, 'CALL b()')).outputs).toEqual([['n', { type: 'bigint', text: '1' }]]);
  });

  test('the server gets no local file, whoever asks for it', async () => {
    const database = await store('mariadb', 'CREATE TABLE t (v text)');
    database.write('private.txt', 'private\n');
    const load = `LOAD DATA LOCAL INFILE '${database.path('private.txt')}' INTO TABLE t`;
    expect(await failureOf(runSql(database, load))).toContain('millrace copy');
    expect(await failureOf(runSql(database, `/*! ${load} */`))).toContain('millrace copy');
    expect(await database.rows('SELECT * FROM t')).toEqual([]);
  });

  test.each([
    [(url) => url.replace(/:\w+@/, ':wrong@'), 'Check the user name and the password'],
    [(url) => `${url}x`, 'Check the name of the database'],
    [(url) => `${url}?tsl=true`, 'unknown parameter "tsl"'],
  ])('a connection that fails says how to mend it (%#)', async (spoil, fix) => {
    const message = await failureOf(runSql({ url: spoil((await store('mariadb')).url) }, 'SELECT 1'));
    expect(message).toContain(fix);
    expect(message).not.toContain('wrong');
  });
});

describe.skipIf(!mariadbProgram())('a MariaDB with odd settings', () => {
  let [server, folder] = [];
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'millrace-test-'));
    const request =
      'req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', request.split(' '), { cwd: folder, stdio: 'pipe' });
    server = await startMariadb({
      ...{ ssl_cert: join(folder, 'cert.pem'), ssl_key: join(folder, 'key.pem'), local_infile: 0, autocommit: 0 },
      sql_mode: 'ANSI,NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL,PAD_CHAR_TO_FULL_LENGTH',
      ...{ character_set_server: 'latin1', default_storage_engine: 'MyISAM', default_time_zone: '-11:00' },
      ...{ lower_case_table_names: 1, skip_character_set_client_handshake: 1 },
    });
    await queryMariadb(server.url, 'SET GLOBAL sql_select_limit = 2, GLOBAL sql_safe_updates = 1');
  });
  afterAll(async () => {
    await server?.stop();
    rmSync(folder, { recursive: true, force: true });
  });
  const odd = async () => ({ url: await createMariadbDatabase(server.url) });

  test('takes and gives every value without LOAD DATA, and pitfall 34: any number of them', async () => {
    const [home, middle] = [
      await store('mariadb', `${EVERY_TYPE}; ${EVERY_VALUE}; CREATE TABLE back LIKE t`),
      await odd(),
    ];
    for (const body of [all, all, 'REPLICATE t']) await replicate(home, middle, body);
    await replicate(middle, home, { tables: { t: { as: 'back' } } });
    expect(await home.rows(differing('t', 'back'))).toEqual([]);
    const many = files({ 'many.csv': `a,b,c,d,e,f,g,h,i,j\n${'1,2,3,4,5,6,7,8,9,10\n'.repeat(30_000)}` });
    expect(await replicate(many, middle, { tables: ['many'] })).toMatchObject({ rowsWritten: 30_000 });
    expect(await queryMariadb(middle.url, 'SELECT SUM(j) FROM many')).toEqual([['300000']]);
  });

  test('reads a value as it was escaped', async () => {
    expect(await echoed(await odd(), ['?', "'\\?'"])).toEqual([HOSTILE, `\\${HOSTILE}`]);
  });

  test('says what cdc needs', async () => {
    const database = await odd();
    await queryMariadb(database.url, 'CREATE TABLE t (id int PRIMARY KEY)');
    const described = opened(database, async (source) => source.changes.describe(await entryOf(source, 't')));
    expect(await failureOf(described)).toMatch(/Put .*binlog_format = ROW and log_bin in its configuration/);
  });

  test('has its certificate and its name checked, unless that is turned off', async () => {
    const { url } = await odd();
    const cipher = "SHOW SESSION STATUS LIKE 'Ssl_cipher'";
    const options = { ca: join(folder, 'cert.pem') };
    expect(await failureOf(runSql({ url: `${url}?tls=true` }, cipher))).toMatch(/self-signed certificate.*"ca"/);
    expect(await failureOf(runSql({ url: url.replace('127.0.0.1', 'localhost'), options }, cipher))).toContain(
      'does not match',
    );
    for (const database of [{ url, options }, { url: `${url}?tls=no-verify` }]) {
      expect((await runSql(database, cipher)).outputs[1][1].text).toMatch(/^TLS/);
    }
  });
});
