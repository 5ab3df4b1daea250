import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Charset } from '../../src/flow/charset.ts';
import { Content } from '../../src/flow/content.ts';
import { runProcessor } from '../flow/support.ts';

const texts = (items) => items?.map(({ text }) => text);
const cause = (items) => items[0].attributes['error.message'];
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');

test.each([
  [{}, 'a\r\nb', 'a\r\nb'],
  [{ replacement_value: '[$1]' }, 'a\nb', '[a\n][b]'],
  [{ search_value: '(\\w)-(\\w)', replacement_value: "$2${'$1':toUpper()} \\$1 $9 ${v}" }, 'a-b', 'bA $1 $9 $1\\.'],
  [{ search_value: '^${v}$', replacement_value: 'hit' }, '$1\\.\n$1\\x\n', 'hit\n$1\\x\n'],
  [{ replacement_strategy: 'Literal Replace', search_value: '(', replacement_value: '$1' }, '((', '$1$1'],
  [
    {
      replacement_strategy: 'Always Replace',
      replacement_value: 'x',
      'line-by-line_evaluation_mode': 'Except-First-Line',
    },
    'a\rb\r\nc',
    'a\rx\r\nx',
  ],
  [{ replacement_strategy: 'Always Replace', replacement_value: 'x' }, '', ''],
  [{ replacement_strategy: 'Always Replace', replacement_value: 'x', evaluation_mode: 'Entire text' }, '', 'x'],
  [
    { replacement_strategy: 'Append', replacement_value: ';', 'line-by-line_evaluation_mode': 'Last-Line' },
    'a\nb\n',
    'a\nb;\n',
  ],
  [
    { replacement_strategy: 'Surround', text_to_prepend: '[', text_to_append: ']', evaluation_mode: 'Entire text' },
    'a\nb',
    '[a\nb]',
  ],
  [{ replacement_strategy: 'Substitute Variables' }, '${v} ${gone} $${v}', '$1\\. ${gone} ${v}'],
])('replace_text %j', async (replace_text, content, expected) => {
  const { success } = await runProcessor({ replace_text }, [{ content, attributes: { v: '$1\\.' } }]);
  expect(texts(success)).toEqual([expected]);
});

test('replace_text streams, wherever a character or a CRLF meets the edge of a chunk', async () => {
  const content = 'é€\r\n'.repeat(300_000);
  const { success } = await runProcessor(
    { replace_text: { replacement_strategy: 'Prepend', replacement_value: '>' } },
    [content],
  );
  expect(digest(success[0].bytes)).toBe(digest(content.replaceAll('é', '>é')));
});

test('replace_text fails what it would alter or could not hold', async () => {
  const latin = { content: Buffer.from('café', 'latin1') };
  const replace_text = { search_value: 'f', replacement_value: '${v}', maximum_buffer_size: '10 B' };
  const out = await runProcessor({ replace_text }, [latin, 'a line that is too long']);
  expect(out.failure.map((each) => cause([each]))).toEqual([
    expect.stringContaining('not UTF-8'),
    expect.stringContaining('longer than'),
  ]);
  const western = await runProcessor(
    { replace_text: { ...replace_text, character_set: 'ISO-8859-1' } },
    ['ß', '€'].map((v) => ({ ...latin, attributes: { v } })),
  );
  expect(western.success[0].bytes.toString('latin1')).toBe('caßé');
  expect(cause(western.failure)).toContain('ISO-8859-1 lacks');
});

test.each([
  [{ properties: { p: '(\\w)=(\\d)(x?)' } }, { p: 'a', 'p.0': 'a=1', 'p.1': 'a', 'p.2': '1' }],
  [
    { properties: { p: '(\\d)' }, enable_repeating_capture_group: true, include_capture_group_0: false },
    { p: '1', 'p.1': '1', 'p.2': '2' },
  ],
  [
    { properties: { p: '(?<key>B)' }, enable_named_group_support: true, 'enable_case-insensitive_matching': true },
    { 'p.0': 'b', 'p.key': 'b' },
  ],
  [
    { properties: { p: '.+' }, maximum_capture_group_length: 2 },
    { p: 'a=', 'p.0': 'a=' },
  ],
])('extract_text %j', async (extract_text, expected) => {
  const { matched, unmatched } = await runProcessor({ extract_text }, ['a=1 b=2', '']);
  expect(Object.fromEntries(Object.entries(matched[0].attributes).filter(([name]) => /^p\b/.test(name)))).toEqual(
    expected,
  );
  expect(texts(unmatched)).toEqual(['']);
});

test('extract_text cuts nothing unless told to', async () => {
  const out = await runProcessor({ extract_text: { properties: { all: '(x+)' } } }, [
    'x'.repeat(5000),
    'x'.repeat(1_100_000),
  ]);
  expect(out.matched.map(({ attributes }) => attributes.all.length)).toEqual([5000]);
  expect(cause(out.dead)).toContain('runs past the first 1 MB');
});

test('route_on_content sends a copy to each match', async () => {
  const route_on_content = {
    match_requirement: 'content must contain match',
    properties: { digits: '\\d', word: '${w}' },
  };
  const out = await runProcessor(
    { route_on_content },
    ['1 a.c', 'abc'].map((content) => ({ content, attributes: { w: 'a.c' } })),
  );
  expect([out.digits, out.word, out.unmatched].map(texts)).toEqual([['1 a.c'], ['1 a.c'], ['abc']]);
});

test('route_text sorts and groups lines, and keeps their endings', async () => {
  const route_text = {
    matching_strategy: 'Ends With',
    ignore_case: true,
    grouping_regular_expression: '(\\w),.*',
    properties: { ok: 'OK' },
  };
  const out = await runProcessor({ route_text }, ['a,ok \r\nb,OK\nb,no\na,Ok']);
  expect(out.ok.map(({ text, attributes }) => [attributes['RouteText.Group'], text])).toEqual([
    ['a', 'a,ok \r\na,Ok'],
    ['b', 'b,OK\n'],
  ]);
  expect(texts(out.unmatched)).toEqual(['b,no\n']);
  expect(out.original).toHaveLength(1);
});

test('route_text spills a large item', async () => {
  const line = `${'x'.repeat(999)}\n`;
  const route_text = { matching_strategy: 'Satisfies Expression', properties: { body: '${lineNo:gt(1)}' } };
  const out = await runProcessor({ route_text }, [`head\n${line.repeat(9000)}`]);
  expect([digest(out.body[0].bytes), out.unmatched[0].text]).toEqual([digest(line.repeat(9000)), 'head\n']);
});

test.each([
  [{}, ['a', 'b']],
  [{ keep_byte_sequence: true }, ['a--', '--', 'b--']],
  [{ keep_byte_sequence: true, byte_sequence_location: 'Leading' }, ['a', '--', '--b', '--']],
])('split_content %j', async (options, expected) => {
  const { splits } = await runProcessor({ split_content: { byte_sequence: '2d2d', ...options } }, ['a----b--']);
  expect(texts(splits)).toEqual(expected);
  expect(splits[0].attributes).toMatchObject({ 'fragment.index': '1', 'fragment.count': String(expected.length) });
});

test('split_content finds a sequence across the edge of a chunk', async () => {
  const { splits } = await runProcessor({ split_content: { byte_sequence: '2d2d' } }, [
    `${'a'.repeat(256 * 1024 - 1)}---b`,
  ]);
  expect(splits.map(({ bytes }) => bytes.length)).toEqual([256 * 1024 - 1, 2]);
});

test('cryptographic_hash_content hashes small and large content', async () => {
  const contents = ['abc', 'z'.repeat(600_000)];
  const { success } = await runProcessor({ cryptographic_hash_content: {} }, contents);
  expect(success.map(({ attributes }) => attributes['content_SHA-256'])).toEqual(contents.map(digest));
});

test('identify_mime_type trusts the content before the name', async () => {
  const named = (content) => ({ content, attributes: { filename: 'a.csv' } });
  const { success } = await runProcessor({ identify_mime_type: {} }, [
    named(gzipSync('a')),
    named('a,b'),
    '{"a":1}',
    '<?xml version="1.0"?><a/>',
    'hello',
    '\x02\x03',
  ]);
  expect(success.map(({ attributes }) => attributes['mime.type'])).toEqual([
    'application/gzip',
    'text/csv',
    'application/json',
    'application/xml',
    'text/plain',
    'application/octet-stream',
  ]);
});

test.each([
  ['ISO-8859-1', '80e9', '\x80é'],
  ['windows-1252', '80e9', '€é'],
  ['UTF-16', 'feff00e9', 'é'],
  ['Shift_JIS', '82a0', 'あ'],
  ['US-ASCII', '41', 'A'],
])('%s is read and written as Java does', (name, hex, text) => {
  const charset = new Charset(name);
  const bytes = Buffer.from(hex, 'hex');
  expect([charset.decode(bytes), ...charset.pieces(Content.of(bytes))]).toEqual([text, text]);
  expect(charset.encode(text)).toEqual(bytes);
});

test('ASCII refuses other letters both ways', () => {
  expect(() => new Charset('US-ASCII').decode(Buffer.of(0xe9))).toThrow('not US-ASCII');
  expect(() => new Charset('US-ASCII').encode('é')).toThrow('lacks');
});
