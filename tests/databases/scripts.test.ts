import { describe, expect, test } from 'vitest';
import { quoteBrackets } from '../../src/language/sql/quote-brackets.ts';
import { renderSql } from '../../src/language/sql/render.ts';
import { splitStatements } from '../../src/language/sql/split.ts';

function render(sql, text, dialect) {
  const insert = { source: '{pipeline:v}', value: { type: 'string', text } };
  const parts = sql.split('?').flatMap((piece) => [insert, piece]);
  return renderSql({ $syntax: 'sql', parts: parts.slice(1) }, dialect).replace(/ +/g, ' ');
}

describe('a script', () => {
  test.each([
    [
      'mysql',
      `SELECT 'a\\';'; # b;\nSELECT "c;" -- d;\n; SELECT 1--1`,
      [`SELECT 'a\\';'`, 'SELECT "c;"', 'SELECT 1--1'],
    ],
    ['mysql+plain', `SELECT 'a\\'; SELECT 2`, [`SELECT 'a\\'`, 'SELECT 2']],
    ['mysql', 'BEGIN; CREATE TABLE event (begin int); COMMIT', ['BEGIN', 'CREATE TABLE event (begin int)', 'COMMIT']],
    ['mysql', 'BEGIN NOT ATOMIC DO 1; END; DO 2', ['BEGIN NOT ATOMIC DO 1; END', 'DO 2']],
    [
      'mysql',
      'CREATE DEFINER=`a`@`b` TRIGGER x AFTER INSERT ON t FOR EACH ROW BEGIN CASE 1 WHEN 1 THEN DO 1; END CASE; END; DO 2',
      [expect.stringMatching(/END CASE; END$/), 'DO 2'],
    ],
    [
      'mssql',
      'DECLARE @go int; SELECT @go AS go;\nGO\nSELECT 1\n go -- end\n',
      ['DECLARE @go int; SELECT @go AS go;', 'SELECT 1'],
    ],
    ['mssql', "SELECT '\nGO\n'", ["SELECT '\nGO\n'"]],
    [
      'oracle',
      "SELECT q'[a;']' FROM dual; SELECT 4\n/ 2 FROM dual;",
      ["SELECT q'[a;']' FROM dual", 'SELECT 4\n/ 2 FROM dual'],
    ],
    [
      'oracle',
      'BEGIN a; b; END;\n/\nCREATE OR REPLACE PROCEDURE p AS BEGIN NULL; END;\n/\nCOMMIT;',
      ['BEGIN a; b; END;', 'CREATE OR REPLACE PROCEDURE p AS BEGIN NULL; END;', 'COMMIT'],
    ],
  ])('of %s is divided as its own tools divide it: %j', (dialect, sql, statements) => {
    expect(splitStatements(sql, dialect).map(({ text }) => text)).toEqual(statements);
  });

  test.each([
    ['mssql', 'BEGIN TRAN;', undefined],
    ['mssql', 'BEGIN TRAN DELETE FROM t COMMIT', true],
    ['mssql', 'COMMIT TRAN DELETE FROM t', true],
    ['mssql', 'COMMIT DELETE FROM t', true],
    ['oracle', 'BEGIN NULL; END;', true],
    ['mysql', 'BEGIN WORK', undefined],
  ])('of %s that starts with a word of transactions may be a block: %s', (dialect, sql, isBlock) => {
    expect(splitStatements(sql, dialect)[0].isBlock).toBe(isBlock);
  });

  test("quotes [names] in the database's way", () => {
    expect(['mysql', 'mssql'].map((dialect) => quoteBrackets('[a`"]]b]', dialect))).toEqual(['`a``"]b`', '"a`""]b"']);
  });
});

describe('a value', () => {
  test.each([
    ['mysql', 'SELECT ?, "?", [?]', '\\\'"`', 'SELECT \'\\\\\'\'"`\', "\\\\\'""`", `\\\'"```'],
    ['mysql+plain', "SELECT '\\?'", "\\'", "SELECT '\\\\'''"],
    ['mssql', "SELECT ?, '?', N'?'", "é'", "SELECT N'é''', N'é''', N'é'''"],
    ['mssql', 'SELECT ?', 'a\\\nb', "SELECT 'a\\\\\n\nb'"],
    ['oracle', "SELECT q'[it's ?]'", "]'", "SELECT 'it''s ]'''"],
  ])('is escaped for %s in %s', (dialect, sql, text, expected) => {
    expect(render(sql, text, dialect)).toBe(expected);
  });

  test('cannot become code in a comment that MySQL runs', () => {
    expect(() => render('SELECT 1 /*! + ? */', '1; DROP TABLE t', 'mysql')).toThrow('a comment that the server runs');
  });
});
