import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { bytesOf } from '../../src/connectors/changes.ts';
import { delimitedOptions, readDelimited } from '../../src/connectors/formats/delimited/delimited.ts';
import { parsePicture } from '../../src/connectors/formats/fixed-width/cobol.ts';
import { fixedWidthOptions, readFixedWidth } from '../../src/connectors/formats/fixed-width/fixed-width.ts';
import { ROWS_EVENTS, RowsReader, readTableMap } from '../../src/connectors/mysql/log/rows.ts';
import { mysqlColumn } from '../../src/connectors/mysql/types.ts';
import { PgoutputDecoder } from '../../src/connectors/postgres/log/pgoutput.ts';
import { withRecords } from '../processors/record-support.ts';
import { files, tableOf } from '../support/stores.ts';
import { INTERNAL, mutants, patience, swollen, withstands } from './support.ts';

const CSV = [
  'id,name,price,day,ok\r\n1,"a, ""b""\nc",1.50,2024-01-31,true\r\n2,,-2e3,2024-02-29 10:00:00+01:00,false\r\n',
  'Report\n\nid;total;day\n007;1.234,50;31.01.2024\n8;2,00;01.02.2024\n',
];
const JSON_TEXTS = [
  '{"meta":{"n":2},"items":[{"id":9007199254740993,"t":"a\\u00e9\\n","o":{"k":[1,null]}},{"id":1.5e3,"t":null}]}',
  '[{"a":1,"b":"2024-01-31"},\n{"a":true}]',
];
const JSON_LINES = ['{"id":1,"t":"a\\"\\ud83d\\ude00","o":[{}]}\n{"t":null,"id":-0.10}\n'];
const link = (id, kind, target) => `<Relationship Id="${id}" Type="http://x/${kind}" Target="${target}"/>`;
const WORKBOOK = {
  '_rels/.rels': `<Relationships>${link('a', 'officeDocument', 'xl/book.xml')}</Relationships>`,
  'xl/book.xml':
    '<workbook><workbookPr date1904="0"/><sheets><sheet name="S" sheetId="1" r:id="s"/></sheets></workbook>',
  'xl/_rels/book.xml.rels': `<Relationships>${link('s', 'worksheet', 's.xml')}${link('t', 'styles', 't.xml')}${link('u', 'sharedStrings', 'u.xml')}</Relationships>`,
  'xl/t.xml':
    '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[Red]00000;&quot;x&quot;"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="164"/></cellXfs></styleSheet>',
  'xl/u.xml': '<sst count="2"><si><t>a&amp;_x000D_</t></si><si><r><t>b&#233;</t></r><rPh><t>c</t></rPh></si></sst>',
  'xl/s.xml': `<?xml version="1.0"?><worksheet><dimension ref="A1:C3"/><sheetData><!-- note -->
    <row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c><c r="C1" t="inlineStr"><is><t><![CDATA[c]]></t></is></c></row>
    <row r="2"><c r="A2" s="1"><v>45000.5</v></c><c r="B2" s="2"><f>1+1</f><v>2</v></c><c r="C2" t="b"><v>1</v></c></row>
    <row><c t="d"><v>2024-01-31T10:00:00</v></c><c><v>1.1E-3</v></c><c t="e"><v>#N/A</v></c></row></sheetData><mergeCells><mergeCell ref="A2:B2"/></mergeCells></worksheet>`,
};
const zipped = (parts) =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries(parts).map(([name, text]) => [name, strToU8(text)])), {
      level: 0,
      mtime: 1e12,
    }),
  );
/** The parts stand in one text, so that any of them may be damaged. */
const PARTS = Object.values(WORKBOOK).join('\f');
const workbookOf = (text) =>
  zipped(Object.fromEntries(Object.keys(WORKBOOK).map((name, at) => [name, text.split('\f')[at] ?? ''])));

const TABLES = {
  CSV: ['t.csv', CSV],
  JSON: ['t.json', JSON_TEXTS],
  'JSON Lines': ['t.jsonl', JSON_LINES],
  "a workbook's parts": ['t.xlsx', [PARTS], workbookOf],
  'a workbook': ['t.xlsx', [zipped(WORKBOOK)]],
  'UTF-16': ['t.csv', [Buffer.from(`\ufeff${CSV[0]}`, 'utf16le')]],
  gzip: ['t.csv.gz', [gzipSync(CSV[0])]],
  zip: ['t.zip', [zipped({ 't.csv': CSV[0] })]],
};

describe.each(Object.entries(TABLES))('%s', (_, [name, samples, pack = (content) => content]) => {
  function reader() {
    const folder = files({});
    return async (content) => {
      writeFileSync(folder.path(name), pack(content));
      const { names, rows } = await tableOf({ url: `file:${folder.path(name)}` }).catch((error) =>
        // An archive may have lost its only table.
        error.message.includes("property 'name' of 'undefined'") ? { names: [], rows: [] } : Promise.reject(error),
      );
      expect(rows.filter((row) => row.length !== names.length)).toEqual([]);
    };
  }
  test('damaged', patience, () => withstands(reader(), samples, mutants(samples, 100)));
  if (typeof samples[0] === 'string')
    test('swollen', patience, () => withstands(reader(), samples, swollen(samples, 3)));
});

describe("a mapping's flat files", () => {
  const picture = parsePicture('S9(3)V99');
  const placed = [
    { name: 'text', offset: 0, width: 3 },
    { name: 'zoned', offset: 3, width: 5, picture, isNumber: true },
    { name: 'packed', offset: 8, width: 3, picture, usage: 'packed', isNumber: true },
    { name: 'binary', offset: 11, width: 4, picture, usage: 'binary', isNumber: true },
  ];
  test.each([
    ['delimited', readDelimited, delimitedOptions.parse({ escape: '\\', header: true }), Buffer.from(CSV[0])],
    [
      'fixed width',
      readFixedWidth,
      fixedWidthOptions.parse({}),
      Buffer.from('abc1234}\x12\x34\x5d\0\0\x30\x39\n'.repeat(2), 'latin1'),
    ],
  ])('%s', patience, (_, read, options, sample) => {
    const path = files({}).path('t.txt');
    async function readAll(content) {
      writeFileSync(path, content);
      for await (const records of read(path, placed, options, new AbortController().signal))
        expect(records.filter(([, values]) => values.length !== placed.length)).toEqual([]);
    }
    return withstands(readAll, [sample], mutants([sample], 200));
  });
});

// A server's own log is not expected to be damaged, so any error will do. It ends the load.
describe('change logs', () => {
  const bytes = (hex) => Buffer.from(hex.replaceAll(' ', ''), 'hex');
  const anyError = (error) =>
    error.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT' && !/allocation|Invalid .* length/.test(error.message);

  test('PostgreSQL', patience, () => {
    const samples = [
      '52 00000001 7300 7400 64 0002 01 6100 00000017 ffffffff 00 6200 00000019 ffffffff',
      '49 00000001 4e 0002 74 00000001 31 74 00000003 612c62',
      '55 00000001 4f 0002 74 00000001 31 74 00000001 61 4e 0002 74 00000001 32 75',
      '44 00000001 4b 0002 74 00000001 31 6e',
      '54 00000001 00 00000001',
    ].map(bytes);
    const logged = { oid: 1, shape: ['a 23 -1', 'b 25 -1'], isGenerated: [false, false] };
    function read(message) {
      const decoder = new PgoutputDecoder([{ logged, position: 0n }]);
      decoder.add(message, 0);
      if (decoder.size > 4 * message.length) throw new Error('allocation past the message');
    }
    return withstands(read, samples, mutants(samples, 1000), anyError);
  });

  test('MySQL', patience, () => {
    const columns = ['int(11)', 'varchar(20)', 'decimal(5,2)', 'datetime(3)', 'blob'].map((typeName, at) =>
      mysqlColumn({ name: `c${at}`, typeName, nullable: true, comment: '' }),
    );
    const map = '010000000000 0100 01 7300 01 7400 05 03 0f f6 12 fc 06 5000 0502 03 02 1f';
    const row = '00 01000000 0161 800c22 99b27ea000 04d2 0200 0102';
    const samples = [bytes(`${map} 010000000000 0100 05 1f 1f ${row} ${row}`)];
    function read(events) {
      const split = bytes(map).length;
      const reader = new RowsReader(readTableMap(events.subarray(0, split)).layouts(), columns, () => {});
      const rows = reader.read(events.subarray(split), ROWS_EVENTS.get(24))?.map(bytesOf) ?? [];
      if (Buffer.concat(rows).length > 100 * events.length) throw new Error('allocation past the event');
      return String(rows[0]);
    }
    expect(read(samples[0])).toBe('1,a,12.34,2024-01-31 10:00:00.123,\\x0102\n');
    return withstands(read, samples, mutants(samples, 1000), anyError);
  });
});

describe("a flow's readers give each damaged item to one relationship, with a cause and no trace of the code", () => {
  const convert = (record_reader, record_writer = 'to_json') => ({ convert_record: { record_reader, record_writer } });
  const made = async (processor, items, relationship = 'success') =>
    (await withRecords(processor, items))[relationship][0].bytes;
  const merged = (merge_format) =>
    made({ merge_content: { merge_format, minimum_number_of_entries: 2 } }, ['a', 'bc'], 'merged');

  test.each([
    ['CSV', convert('csv'), async () => CSV],
    ['JSON', convert('json', 'to_avro'), async () => [...JSON_TEXTS, ...JSON_LINES]],
    ['Avro', convert('avro'), async () => [await made(convert('json', 'to_avro'), [JSON_TEXTS[0]])]],
    ['tar', { unpack_content: { packaging_format: 'tar' } }, async () => [await merged('TAR')]],
    ['zip', { unpack_content: { packaging_format: 'zip' } }, async () => [zipped({ a: 'a', 'b/c': 'bc' })]],
    [
      'packages',
      { unpack_content: { packaging_format: 'flowfile-stream-v3' } },
      async () => [await merged('FlowFile Stream, v3')],
    ],
    [
      'XML',
      { evaluate_xpath: { properties: { a: '//b/@c' } } },
      async () => ['<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "x">]><a><b c="1&amp;">t</b></a>'],
    ],
  ])('%s', patience, async (_, processor, samples) => {
    const items = [...mutants(await samples(), 100)];
    const out = await withRecords(processor, items);
    const errors = (out.failure ?? []).map(({ attributes }) => attributes['error.message']);
    expect([...new Set(errors.filter((error) => INTERNAL.test(error)))].join('\n')).toBe('');
    expect(Object.values(out.document.processors.it)[0]).toBe(items.length);
    expect([out.dead, out.document.queued, errors.length > 0]).toEqual([undefined, 0, true]);
  });
});
