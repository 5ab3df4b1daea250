import { expect } from 'vitest';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { csv, mappingProject } from './support.ts';

postgresTest('an expression calls a procedure once, and only where it reaches the call', async () => {
  const { url, query } = await postgresDatabase(`
    CREATE TABLE calls (n serial, note text CHECK (note <> 'bad'));
    CREATE FUNCTION next_code(region text) RETURNS int LANGUAGE sql AS 'INSERT INTO calls (note) VALUES (region) RETURNING n'`);
  const made = mappingProject(
    `
    steps:
      rows: {source: {file: in.csv}}
      coded:
        from: rows
        expression:
          seen: {variable: seen + 1}
          code: IIF(ISNULL(code), :SP.next_code(region || seen, PROC_RESULT) * 100 + :SP.NEXT_CODE(region), code)
          half: :SP.half(:SP.half(seen))
      out: {from: coded, target: {file: out.csv}}
      next_code: {procedure: {connection: db, query: "SELECT next_code(?region?)", arguments: {region: string}, returns: bigint}}
      half: {procedure: {connection: db, query: "SELECT ?n? * 0.5", arguments: {n: decimal}, returns: decimal}}`,
    { 'millrace.yaml': `connections: {db: "${url}"}`, 'in.csv': csv('region,code', "o'eu,", 'us,7', 'asia,') },
  );
  expect((await made.millrace('preview', 'm', 'coded')).output).toContain('a preview does not run it');
  await made.run();
  const written = ['region,code,half', "o'eu,102,0.25", 'us,7,0.5', 'asia,304,0.75'];
  expect(made.lines('out.csv')).toEqual(written);
  const notes = async () => (await query('SELECT note FROM calls ORDER BY n')).map(({ note }) => note);
  expect(await notes()).toEqual(["o'eu1", "o'eu", 'asia3', 'asia']);

  made.write('in.csv', csv('region,code', 'bad,', 'later,', 'us,7'));
  expect((await made.attempt()).error).toMatch(/:SP.next_code failed.*check constraint/s);
  expect((await notes()).slice(4)).toEqual(['bad1']);
  expect(made.lines('out.csv')).toEqual(written);

  made.write('mappings/m.yaml', made.read('mappings/m.yaml').replace(':SP.half(seen)', 'CUME(seen)'));
  expect((await made.millrace('validate')).output).toContain(':SP cannot be called beside CUME');
});
