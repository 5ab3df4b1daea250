import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasPostgres } from '../support/postgres.ts';
import { createDatabase, queryPostgres, startPostgres } from '../support/postgres-server.ts';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { idsCsv, rowsSql, TALLY } from './support.ts';

const ROWS = 200;

let server;
beforeAll(async () => {
  if (hasPostgres) server = await startPostgres({ fsync: 'off' });
});
afterAll(() => server?.stop());

/** Whoever writes to these tables waits at the gate until it is opened. */
const gated = (tables) => `
  CREATE TABLE opened ();
  CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN WHILE NOT EXISTS (SELECT FROM opened) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN NULL; END';
  ${tables.map((table) => `CREATE TABLE ${table} (id int, v text); CREATE TRIGGER gate AFTER INSERT ON ${table} EXECUTE FUNCTION gate()`).join(';')}`;

describe.skipIf(!hasPostgres)('a database that restarts', () => {
  test.each(['fast', 'immediate'])(
    '(%s) under loads, a session, SQL and a flow costs each a retry and no row',
    async (mode) => {
      const url = await createDatabase(server.url);
      const query = (sql) => queryPostgres(url, sql);
      const tables = ['appended', 'mapped', 'inserted', 'flowed'];
      await query(`${rowsSql('postgres', ROWS)}; ${gated(tables)}`);
      const retry = 'retry: {attempts: 60, delay: 200ms, backoff: 1}';
      const folder = project({
        'millrace.yaml': `connections: {pg: "${url}"}`,
        'in/rows.csv': idsCsv(ROWS),
        'mappings/m.yaml':
          'mapping: m\nsteps: {a: {source: {connection: pg, table: t}}, b: {from: a, target: {connection: pg, table: mapped}}}',
        'flows/f.yaml': `
        flow: f
        services: {csv: {csv_reader: {}}}
        processors:
          get: {get_file: {input_directory: in}, routes: {success: put}}
          put:
            put_database_record: {record_reader: csv, database_connection_pooling_service: pg, table_name: flowed, statement_type: INSERT}
            ${retry}
            routes: {success: end}`,
        'workflows/w.yaml': `
        workflow: w
        tasks:
          append: {${retry}, replicate: {from: pg, to: pg, tables: {t: {as: appended, mode: append, cursor: id}}}}
          session: {${retry}, session: m}
          sql: {${retry}, sql: {connection: pg, query: INSERT INTO inserted SELECT * FROM t}}
          flow: {flow: f}`,
      });
      const running = folder.start(['run', 'w']);
      const atTheGate = async () =>
        (await query("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")).length >= 4;
      await eventually(atTheGate).catch(() => expect.fail(running.output()));
      await server.restart(undefined, mode);
      await query('INSERT INTO opened DEFAULT VALUES');
      const { code, output } = await running.ended;
      expect(code, output).toBe(0);
      for (const task of ['append', 'session', 'sql'])
        expect(output).toMatch(new RegExp(`\\[${task}\\].*connection was lost`));
      for (const table of tables)
        expect(await query(TALLY.replace(/t$/, table)), table).toEqual([{ n: String(ROWS), ids: String(ROWS) }]);
    },
  );
});
