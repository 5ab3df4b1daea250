import { readFileSync } from 'node:fs';
import { strFromU8, unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { failureOf, files, replicate, select, store, tableOf } from '../support/stores.ts';
import { workbook } from '../support/workbook.ts';

const read = (rows, more = {}, options = {}) =>
  tableOf({ ...files({ 't.xlsx': workbook({ S: rows }, more) }), options });
const column = async (cells, more, options) => {
  const { types, rows } = await read([['v'], ...cells.map((cell) => [cell])], more, options);
  return [types[0], ...rows.flat()];
};

test('gives a cell with a date format as a date, in both date systems', async () => {
  expect(
    await column([
      ['date', 37349],
      ['date', 59],
      ['date', 61],
    ]),
  ).toEqual(['date', '2002-04-03', '1900-02-28', '1900-03-01']);
  expect(
    await column(
      [
        ['date', 37349],
        ['date', 0],
      ],
      { settings: '<workbookPr date1904="1"/>' },
    ),
  ).toEqual(['date', '2006-04-04', '1904-01-01']);
  expect(
    await column([
      ['date', 60],
      ['date', 61],
    ]),
  ).toEqual(['text', '1900-02-29', '1900-03-01']);
});

test('rounds a time to the millisecond, and does not truncate it', async () => {
  expect(
    await column([
      ['time', '4.1666666666666602E-2'],
      ['time', 0],
    ]),
  ).toEqual(['time', '01:00:00', '00:00:00']);
  expect(
    await column([
      ['stamp', '42488.479166666657'],
      ['stamp', '45000.999999999'],
    ]),
  ).toEqual(['timestamp', '2016-04-28 11:30:00', '2023-03-16 00:00:00']);
  expect(
    await column([
      ['hours', 1.5],
      ['hours', 0.25],
    ]),
  ).toEqual(['text', '36:00:00', '06:00:00']);
});

test('keeps a time that the format hides, however late it comes', async () => {
  const [type, first, ...rest] = await column([...Array(9000).fill(['date', 45000]), ['date', 45000.5]]);
  expect([type, first, rest.at(-1)]).toEqual(['timestamp', '2023-03-15 00:00:00', '2023-03-15 12:00:00']);
});

test('gives numbers as they were typed, and keeps leading zeros', async () => {
  expect(await column(['1.1000000000000001', '1.5E-7', '-3'].map((number) => ['money', number]))).toEqual([
    'decimal(15,8)',
    '1.1',
    '0.00000015',
    '-3',
  ]);
  expect(await column([['', '9007199254740993']])).toEqual(['integer', '9007199254740993']);
  expect(
    await column([
      ['zip', 870],
      ['zip', 12000],
    ]),
  ).toEqual(['text', '00870', '12000']);
  expect(await column(['0870', 1200])).toEqual(['text', '0870', '1200']);
});

test("never reads a number's point as thousands, whatever the text cells use", async () => {
  const rows = [
    ['typed', 'number'],
    ['1,5', 1.234],
    ['2,25', 5.678],
  ];
  expect((await read(rows)).rows.flat()).toEqual(['1.5', '1.234', '2.25', '5.678']);
  expect(await failureOf(read([rows[0], ['1,234', 0.5]]))).toContain('Set "decimal"');
});

test('reads shared, rich and escaped text, booleans, errors and the results of formulas', async () => {
  const strings =
    '<si><t/></si><si><r><t>a &amp; </t></r><r><t xml:space="preserve">b_x000D_&#10;_x005F_x0041_</t></r><rPh><t>no</t></rPh></si>';
  const cells = [
    't="s"><v>1</v>',
    't="s"><v>0</v>',
    't="b"><v>1</v>',
    't="e"><f>1/0</f><v>#DIV/0!</v>',
    't="str"><f>A1</f><v><![CDATA[<&]]></v>',
    '><f>1+1</f><v>2</v>',
  ];
  expect(
    await column(
      cells.map((xml) => ({ xml })),
      { strings },
    ),
  ).toEqual(['text', 'a & b\r\n_x0041_', null, 'true', '#DIV/0!', '<&', '2']);
  expect(await failureOf(column([{ xml: '><f>1+1</f><v/>' }]))).toContain('cell A2: the formula has no saved result');
});

test('reads XML with prefixes, comments, line breaks and no addresses', async () => {
  const edit = (xml) =>
    xml
      .replace(/ r="\w+"/g, '')
      .replace(/<(\/?)/g, '<$1x:')
      .replaceAll('<x:c', '\n <!-- <c> --><x:c')
      .replaceAll('"', "'");
  expect(
    (
      await read(
        [
          ['a', 'b'],
          [1, 'x'],
        ],
        { edit },
      )
    ).rows,
  ).toEqual([['1', 'x']]);
});

test('finds a table below titles and beside empty columns, with a late extra cell', async () => {
  const data = Array.from({ length: 5000 }, (_, index) => [undefined, index, 'x', 'y']);
  const table = await read([
    [undefined, 'Report'],
    [],
    [undefined, 'id', 'a', 'b'],
    ...data,
    [],
    [undefined, 7, 'x', 'y', 'note'],
  ]);
  expect([table.names, table.rows.length, table.rows.at(-1)]).toEqual([
    ['id', 'a', 'b', 'column4'],
    5001,
    ['7', 'x', 'y', 'note'],
  ]);
});

test("names the sheet's row in a message", async () => {
  const rows = [
    ['a', 'day'],
    ['two\nlines', undefined],
    ['x', '03/04/2024'],
  ];
  expect(await failureOf(read(rows))).toMatch(/^t\.xlsx, sheet "S", row 3: .*"date_format"/);
  expect((await read(rows, {}, { date_format: 'DD/MM/YYYY' })).rows[1]).toEqual(['x', '2024-04-03']);
});

test('takes the first sheet unless one is named, and never overwrites the others', async () => {
  const bytes = workbook({ Orders: [['a'], [1]], Prices: [['b'], [2]] });
  const folder = files({ 'book.xlsx': bytes });
  expect((await tableOf(folder)).names).toEqual(['a']);
  expect((await tableOf({ url: `${folder.url}?sheet=prices` })).names).toEqual(['b']);
  expect(await select({ url: `${folder.url}/book.xlsx` }, 'SELECT a, b FROM book, Prices')).toEqual([
    ['a', 'b'],
    ['1', '2'],
  ]);
  expect(await failureOf(tableOf({ ...folder, options: { sheet: 'Price' } }))).toContain('Did you mean "Prices"');
  expect(await failureOf(replicate(files({ 'book.csv': 'a\n1\n' }), folder, { tables: ['book'] }))).toContain(
    'would lose its sheet "Prices"',
  );
  expect(readFileSync(folder.path('book.xlsx')).equals(bytes)).toBe(true);
});

test('a hidden sheet is not the first', async () => {
  const folder = files({ 'book.xlsx': workbook({ Lists: [['a'], [1]], Prices: [['b'], [2]] }, { hidden: 'Lists' }) });
  expect((await tableOf(folder)).names).toEqual(['b']);
  expect((await tableOf({ url: `${folder.url}?sheet=Lists` })).names).toEqual(['a']);
});

test('refuses what is damaged, is no workbook, or unpacks past the limit', async () => {
  const refusal = (bytes) => failureOf(tableOf(files({ 't.xlsx': bytes })));
  const sound = workbook({ S: [['a'], [12345]] }, { level: 0 });
  expect(await refusal(sound.subarray(0, -30))).toContain('not a whole XLSX workbook');
  expect(await refusal('a,b\n')).toContain('not a whole XLSX workbook');
  expect(await refusal(Buffer.from(sound.toString('latin1').replace('12345', '12346'), 'latin1'))).toContain(
    'checksum',
  );
  expect(await refusal(workbook({ S: [['a']] }, { edit: (xml) => `<!DOCTYPE a [<!ENTITY b "c">]>${xml}` }))).toContain(
    'DOCTYPE',
  );
  expect(await refusal(workbook({ S: [['a'], [1]] }, { edit: (xml) => xml.slice(0, -24) }))).toContain('cut short');
  const claimed = Buffer.from(sound);
  claimed.writeUInt32LE(2 ** 31, claimed.lastIndexOf('PK\x01\x02') + 24);
  expect(await refusal(claimed)).toContain('limit of 500 times');
});

test('writes formulas as text, and as text whatever Excel cannot hold exactly', async () => {
  const rows = [
    '=1+1,999999999999999,1.50,2024-01-31,2024-01-31 12:00:00',
    '@x,1000000000000001,0.1234567890123456,1899-12-31,2024-01-31 12:00:00.000001',
  ];
  const [source, target] = [files({ 't.csv': `a,b,c,d,e\n${rows.join('\n')}\n` }), await store('xlsx')];
  await replicate(source, target, { tables: ['t'] });
  const xml = strFromU8(unzipSync(readFileSync(target.path('t.xlsx')))['xl/worksheets/sheet1.xml']);
  const contents = (tag) => [...xml.matchAll(new RegExp(`<${tag}>([^<]*)`, 'g'))].map((match) => match[1]);
  expect([contents('f'), contents('v')]).toEqual([[], ['999999999999999', '1.50', '45322', '45322.5']]);
  expect(contents('t')).toEqual(['=1+1', ...rows[1].split(',')]);
  expect(await tableOf(target)).toEqual(await tableOf(source));
});

test('refuses a text that is too long for a cell, and leaves no file', async () => {
  const target = await store('xlsx');
  expect(
    await failureOf(replicate(files({ 't.csv': `a\nx\n${'y'.repeat(32_768)}\n` }), target, { tables: ['t'] })),
  ).toMatch(/Row 2 of "t", column "a"/);
  expect(target.has('t.xlsx')).toBe(false);
});
