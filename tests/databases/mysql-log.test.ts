import { describe, expect, test } from 'vitest';
import { bytesOf, MustCopyAgain } from '../../src/connectors/changes.ts';
import { decodeRows } from '../../src/connectors/formats/wire.ts';
import { hasMariadb } from '../support/mariadb.ts';
import { failureOf, store } from '../support/stores.ts';
import { databaseName, EVERY_TYPE, EVERY_VALUE, entryOf, opened, textsOf } from './support.ts';

const texts = (row) => row && decodeRows({ bytes: bytesOf(row), rows: 1 })[0];

/** Takes a snapshot of `t`, runs `meanwhile` inside it, and then reads the log to its end. */
function followed(source, meanwhile, move = (position) => position) {
  return opened(source, async (database) => {
    const entry = await entryOf(database, 't');
    const logged = await database.changes.describe(entry);
    const result = { logged, events: [] };
    await database.changes.snapshot('test', [entry], async (position) => {
      result.position = move(position);
      await source.rows(meanwhile);
      result.copied = await textsOf(logged.rows);
    });
    const tables = [{ entry, logged, position: result.position }];
    const reader = await database.changes.follow({ stream: 'test', tables, watches: false });
    for await (const { events } of reader) {
      result.events.push(
        ...events.map(({ kind, before, after }) => ({ kind, before: texts(before), after: texts(after) })),
      );
    }
    await reader.close();
    return { ...result, now: await textsOf(logged.rows), losses: database.lossyChanges() };
  });
}

const ONE_ROW = 'CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1)';

describe.skipIf(!hasMariadb)('the binary log', () => {
  test('gives every value as a SELECT does, and the first copy holds none of the changes', async () => {
    const { copied, events, now, logged } = await followed(await store('mariadb', EVERY_TYPE), EVERY_VALUE);
    expect([copied, logged.logsPartly, now.length]).toEqual([[], false, 5]);
    expect(events.map(({ after }) => after)).toEqual(now);
  });

  test('gives spans of time, zero dates and a row larger than a packet', async () => {
    const source = await store(
      'mariadb',
      'CREATE TABLE t (id int PRIMARY KEY, span time(3), day date, a longblob, b longblob)',
    );
    const changes = `SET sql_mode = ''; INSERT INTO t VALUES (1, '-838:00:00.001', '0000-00-00', REPEAT('a', 9e6), REPEAT('b', 9e6)); DELETE FROM t`;
    const { events, losses } = await followed(source, changes);
    const [, span, day, a, b] = events[0].after;
    expect([span, day, a.length, b.slice(-2)]).toEqual(['-838:00:00.001', null, 18_000_002, '62']);
    expect(losses).toMatchObject([{ column: 'day', count: 1 }]);
  });

  test('gives old and new rows in order, across files, and nothing of other tables or of a rollback', async () => {
    const [source, other] = [await store('mariadb', ONE_ROW), await store('mariadb', ONE_ROW)];
    const { events } = await followed(
      source,
      `UPDATE t SET id = 2; FLUSH BINARY LOGS; BEGIN; DELETE FROM t; ROLLBACK; ALTER TABLE ${databaseName(other)}.t ADD x int;
       DELETE FROM ${databaseName(other)}.t; CREATE TABLE u (id int, FOREIGN KEY (id) REFERENCES t (id)); DELETE FROM t`,
    );
    expect(events).toEqual([
      { kind: 'update', before: ['1', '1'], after: ['2', '1'] },
      { kind: 'delete', before: ['2', '1'] },
    ]);
  });

  test('marks a table whose values it cannot show, so that its rows are fetched', async () => {
    const source = await store('mariadb', 'CREATE TABLE t (v varchar(9) CHARACTER SET sjis, id int PRIMARY KEY)');
    const { logged, events } = await followed(source, "INSERT INTO t VALUES ('山', 7)");
    expect([logged.logsPartly, events[0].after]).toEqual([true, [null, '7']]);
  });

  test.each([
    ['a statement logged as text', "SET binlog_format = 'STATEMENT'; UPDATE t SET v = 2", /UPDATE/],
    ['a partial row', "SET binlog_row_image = 'MINIMAL'; UPDATE t SET v = 2", /without all its columns/],
    ['a cascading delete', 'DELETE FROM grandparent', /foreign key/],
    ['a cascading update', 'UPDATE parent SET id = 5', /foreign key/],
    [
      'a prepared transaction that is rolled back',
      "XA START 'x'; UPDATE t SET v = 2; XA END 'x'; XA PREPARE 'x'; XA ROLLBACK 'x'",
      /XA/,
    ],
  ])('asks for a new copy after %s', async (_, changes, reason) => {
    const source = await store(
      'mariadb',
      `CREATE TABLE grandparent (id int PRIMARY KEY); INSERT INTO grandparent VALUES (1);
       CREATE TABLE parent (id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES grandparent (id) ON DELETE CASCADE);
       CREATE TABLE t (id int PRIMARY KEY, v int, up int, FOREIGN KEY (up) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
       INSERT INTO parent VALUES (1, 1); INSERT INTO t VALUES (1, 1, 1)`,
    );
    expect((await followed(source, 'UPDATE parent SET up = NULL; UPDATE parent SET up = 1')).events).toEqual([]);
    const error = await followed(source, changes).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(MustCopyAgain);
    expect([error.tables, error.message]).toEqual([[0], expect.stringMatching(reason)]);
  });

  test.each([
    ['is purged', (position) => position.replace(/\d+$/, '999999')],
    ['was reset', (position) => position.replace(/^\d+/, '1')],
  ])('asks for a new copy when it %s', async (_, move) => {
    expect(await failureOf(followed(await store('mariadb', ONE_ROW), 'DO 0', move))).toContain(
      'no longer holds its position',
    );
  });

  test('is watched until the work is cancelled, and shows a TRUNCATE and then an ALTER', async () => {
    const source = await store('mariadb', ONE_ROW);
    const stop = new AbortController();
    const watch = (whenIdle, seen) => async (database) => {
      const entry = await entryOf(database, 't');
      const table = { entry, logged: await database.changes.describe(entry) };
      await database.changes.snapshot('test', [entry], async (position) => Object.assign(table, { position }));
      const reader = await database.changes.follow({ stream: 'test', tables: [table], watches: true });
      await whenIdle();
      for await (const { events } of reader) for (const { kind } of events) await seen(kind);
    };
    const altered = watch(
      () => source.rows('TRUNCATE t'),
      (kind) => source.rows(`ALTER TABLE t ADD "${kind}" int`),
    );
    expect(await failureOf(opened(source, altered))).toContain('(ALTER)');
    const stopped = watch(
      () => source.rows('INSERT INTO t (id, "truncate") VALUES (1, 1)'),
      (kind) => stop.abort(new Error(kind)),
    );
    expect(await failureOf(opened(source, stopped, { signal: stop.signal }))).toBe('insert');
  });
});
