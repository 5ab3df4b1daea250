import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { withDatabase } from '../../src/connectors/connect.ts';
import { loadTable } from '../../src/connectors/database.ts';
import { relay } from '../support/relay.ts';
import { contextFor, failureOf, replicate, runSql, select, store } from '../support/stores.ts';
import { EFFORT, eachOnce, moments, onceWhen, onPort, rowsSql, SERVERS, TALLY } from './support.ts';

const ROWS = 5000;
const APPEND = { tables: { t: { mode: 'append', cursor: 'id' } } };
/** The wait for a stalled line is a few of these. */
const IMPATIENT = { connect_timeout: '1s' };

async function behind(server, onAnswer, onRequest, options = IMPATIENT) {
  return { url: onPort(server.url, await relay(new URL(server.url).port, onAnswer, onRequest)), options };
}

const pass = () => true;
const afterBytes = (left) => (chunk) => {
  left -= chunk.length;
  return left < 0;
};
const answers = (text) => (_, request) => request.includes(text);
const asks = (text) => (request) => request.includes(text);

describe.each(SERVERS)('%s', (kind) => {
  test('a line that is cut at any moment gives a message, and the next run loses and doubles nothing', {
    timeout: 60_000 * EFFORT,
  }, async () => {
    const source = await store(kind, rowsSql(kind, ROWS));
    const target = await store(kind);
    let [chunks, cutAt] = [0, 0];
    const count = () => ++chunks !== cutAt;
    const [from, to] = [await behind(source, count, count, {}), await behind(target, count, count, {})];
    await replicate(from, to, APPEND);
    for (const moment of moments(12, chunks)) {
      await target.rows('DROP TABLE t; DROP TABLE _millrace_state');
      [chunks, cutAt] = [0, moment];
      const said = await failureOf(replicate(from, to, APPEND));
      expect.soft(said, `cut at ${moment}`).toMatch(/connection was lost|^Cannot connect to|did not fail/);
      await replicate(source, target, APPEND);
      expect(await target.rows(TALLY), `cut at ${moment}`).toEqual(eachOnce(ROWS));
    }
  });

  test('a line that stalls ends in a message, and holds no lock against the next run', async () => {
    const source = await store(kind, rowsSql(kind, ROWS));
    const stalls = {
      reading: async (target) => [await behind(source, onceWhen(afterBytes(200_000), 'stall')), target],
      writing: async (target) => [source, await behind(target, pass, onceWhen(afterBytes(200_000), 'stall'))],
      'before a commit': async (target) => [source, await behind(target, pass, onceWhen(asks('COMMIT'), 'stall'))],
      'after a commit': async (target) => [source, await behind(target, onceWhen(answers('COMMIT'), 'stall'))],
    };
    const cases = [];
    for (const [name, ends] of Object.entries(stalls)) {
      const target = await store(kind);
      cases.push({ name, target, ends: await ends(target) });
    }
    await Promise.all(
      cases.map(async ({ name, target, ends }) => {
        expect(await failureOf(replicate(...ends, APPEND)), name).toMatch(
          /connection was lost.*it stalled: nothing came/,
        );
        await replicate(source, target, APPEND);
        expect(await target.rows(TALLY), name).toEqual(eachOnce(ROWS));
      }),
    );
  });

  test('silence is waited out while the server works, the source is slow or the reader is, and not when all lines stall', async () => {
    const server = await store(kind, rowsSql(kind, 60_000));
    const direct = { url: server.url, options: IMPATIENT };
    let isDown = false;
    const down = await behind(server, pass, (request) => {
      isDown ||= request.includes('the_end');
      return isDown ? 'stall' : true;
    });
    const using = (access, work) => {
      const context = contextFor({ direct });
      return withDatabase(context.connection('direct'), access, context, work);
    };
    async function* slowly() {
      yield { bytes: Buffer.from('1\n'), rows: 1 };
      await delay(6000);
      yield { bytes: Buffer.from('2\n'), rows: 1 };
    }
    const columns = [{ name: 'n', type: { kind: 'text' }, nullable: true }];
    const [, loaded, read, said] = await Promise.all([
      select(direct, kind === 'postgres' ? 'SELECT pg_sleep(6)' : 'SELECT SLEEP(6)'),
      using('write', (database) =>
        loadTable(database, {
          table: { name: 'slow' },
          mode: 'insert',
          rows: { label: 'slow', columns, key: [], read: slowly },
        }),
      ),
      using('read', async (database) => {
        let count = 0;
        for await (const { rows } of (await database.rowsOf({ name: 't', inDefaultSchema: true })).read()) {
          if (count === 0) await delay(6000);
          count += rows;
        }
        return count;
      }),
      failureOf(runSql(down, 'SELECT 1 AS the_end')),
    ]);
    expect([loaded, read]).toEqual([2, 60_000]);
    expect(said).toMatch(/stalled: .* a new connection gets no answer either/);
  });

  test('a commit whose answer is lost is not reported as one that failed', async () => {
    const server = await store(kind, 'CREATE TABLE t (id int)');
    const cut = await behind(server, onceWhen(answers('COMMIT'), false), pass, {});
    expect(await failureOf(runSql(cut, 'INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)'))).toContain(
      'may have taken effect',
    );
    expect(await server.rows(TALLY)).toEqual(eachOnce(2));
  });
});
