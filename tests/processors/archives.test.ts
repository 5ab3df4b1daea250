import { spawnSync } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import { brotliCompressSync, deflateSync, gunzipSync, gzipSync } from 'node:zlib';
import { TextReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js';
import { pack } from 'tar-stream';
import { describe, expect, test } from 'vitest';
import { runProcessor } from '../flow/support.ts';
import { errorOf, texts } from './record-support.ts';

const CONTENT = Buffer.from(Array.from({ length: 60_000 }, (_, line) => `line ${line}\n`).join(''));
const PROGRAMS = { bzip2: 'bzip2', 'xz-lzma2': 'xz', lzma: 'xz', 'lz4-framed': 'lz4', zstd: 'zstd' };
const named = (content, filename = 'a') => ({ content, attributes: { filename } });

describe('compress_content', () => {
  test.for(['gzip', 'deflate', 'brotli', 'snappy', ...Object.keys(PROGRAMS)])(
    '%s goes there and back, and damage fails',
    async (format, { skip }) => {
      const program = PROGRAMS[format];
      skip(
        !process.env.CI && program !== undefined && !!spawnSync(program, ['--version']).error,
        `${program} is not installed`,
      );
      const { success } = await runProcessor(
        { compress_content: { compression_format: format, update_filename: true } },
        [named(CONTENT), named('')],
      );
      const [packed, empty] = success.map(({ bytes, attributes }) => ({ content: bytes, attributes }));
      expect(packed.attributes.filename).toMatch(/^a\.\w+$/);
      const damaged = [packed.content.subarray(0, -20), 'plain text', ''].map((content) => ({ ...packed, content }));
      const out = await runProcessor({ compress_content: { mode: 'decompress', update_filename: true } }, [
        packed,
        empty,
        ...damaged,
      ]);
      expect(out.success.map(({ bytes }) => bytes.length)).toEqual([CONTENT.length, 0]);
      expect(out.success[0].bytes.equals(CONTENT)).toBe(true);
      expect([out.success[0].attributes.filename, out.success[0].attributes['mime.type']]).toEqual(['a', undefined]);
      expect(out.failure.map(({ attributes }) => attributes['error.message'])).toEqual(
        Array(3).fill(expect.stringContaining('cannot be unpacked')),
      );
    },
  );

  test('goes by mime.type: none fails, and an unknown one passes untouched', async () => {
    const items = [undefined, 'text/plain', 'application/gzip'].map((type) => ({
      content: 'x',
      attributes: { 'mime.type': type },
    }));
    const out = await runProcessor({ compress_content: {} }, items);
    expect([out.success[0].text, String(gunzipSync(out.success[1].bytes)), out.failure.length]).toEqual(['x', 'x', 1]);
  });

  test('stops at its limit', async () => {
    const out = await runProcessor({ compress_content: { mode: 'decompress', compression_format: 'gzip' } }, [
      gzipSync(Buffer.alloc(70 << 20)),
    ]);
    expect(errorOf(out.failure)).toContain('500 times its size');
  });
});

async function zip(files, options = {}) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false, ...options });
  for (const [name, text] of Object.entries(files)) await writer.add(name, new TextReader(text));
  return Buffer.from(await writer.close());
}

function tar(files) {
  const archive = pack();
  archive.entry({ name: 'link', type: 'symlink', linkname: 'top.txt' });
  for (const [name, text] of Object.entries(files)) archive.entry({ name }, text);
  archive.finalize();
  return buffer(archive);
}

describe.each([
  ['zip', zip],
  ['tar', tar],
])('unpack_content, %s', (packaging_format, make) => {
  const unpack = async (archives, options = {}) =>
    runProcessor(
      { unpack_content: { packaging_format, ...options } },
      archives.map((content) => named(content, `all.${packaging_format}`)),
    );

  test('gives each file, numbered from 1', async () => {
    const out = await unpack(
      [await make({ 'top.txt': 'é', 'skip.log': String(CONTENT), 'in/side/large.txt': String(CONTENT) })],
      { file_filter: '\\.txt$' },
    );
    expect(out.success.map(({ attributes }) => attributes)).toMatchObject([
      {
        filename: 'top.txt',
        path: '/',
        'fragment.index': '1',
        'fragment.count': '2',
        'segment.original.filename': 'all',
      },
      { filename: 'large.txt', path: 'in/side', 'file.size': String(CONTENT.length) },
    ]);
    expect([out.success[0].text, out.success[1].bytes.equals(CONTENT), out.original.length]).toEqual(['é', true, 1]);
  });

  test.each([
    [{ a: '1', '../out': '2' }, {}, /lead out of its folder|unsafe/],
    [{ a: '1', b: '2' }, { maximum_file_count: 1 }, 'over 1 files'],
    [{ a: '123', b: '456' }, { maximum_unpacked_size: '5 B' }, 'more than 5 bytes'],
    [{}, {}, 'no file to unpack'],
  ])('gives nothing of %j with %j', async (files, options, message) => {
    const out = await unpack([await make(files)], options);
    expect(Object.keys(out)).toEqual(['failure']);
    expect(errorOf(out.failure)).toMatch(message);
  });

  test('gives nothing of one that is cut short', async () => {
    const out = await unpack([(await make({ a: '1', b: String(CONTENT) })).subarray(0, 20_000)]);
    expect(Object.keys(out)).toEqual(['failure']);
  });
});

test.each([{}, { zipCrypto: true }])('unpack_content opens a ZIP file with its password: %j', async (how) => {
  const archive = await zip({ a: 'hidden' }, { password: 'right', ...how });
  const open = (password) => runProcessor({ unpack_content: { packaging_format: 'zip', password } }, [archive]);
  expect(texts((await open('right')).success)).toEqual(['hidden']);
  for (const password of ['wrong', undefined]) expect(errorOf((await open(password)).failure)).toContain('password');
});

test.each(['TAR', 'ZIP', 'FlowFile Stream, v3', 'FlowFile Stream, v2'])(
  'unpack_content undoes merge_content: %s',
  async (merge_format) => {
    const { merged } = await runProcessor({ merge_content: { merge_format } }, [named('1', 'one'), named('2', 'two')]);
    const { success } = await runProcessor({ unpack_content: {} }, [
      { content: merged[0].bytes, attributes: merged[0].attributes },
    ]);
    expect(success.map(({ text, attributes }) => [attributes.filename, text])).toEqual([
      ['one', '1'],
      ['two', '2'],
    ]);
  },
);

test('a FlowFile stream of version 2 has no mark before its attributes', async () => {
  const packed = Buffer.from('0001' + '00016b' + '000176' + '0000000000000002' + '6869', 'hex');
  const { success } = await runProcessor({ unpack_content: { packaging_format: 'flowfile-stream-v2' } }, [packed]);
  expect(success).toMatchObject([{ text: 'hi', attributes: { k: 'v' } }]);
});

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['brotli', brotliCompressSync],
])('compress_content drops nothing that follows the first member of %s', async (compression_format, pack) => {
  const padded = (zeros) => Buffer.concat([pack('a'), Buffer.alloc(zeros), pack('b'), Buffer.alloc(zeros)]);
  const items = [padded(0), padded(3), padded(300_000), Buffer.concat([pack('a'), Buffer.from('\0more')])];
  const out = await runProcessor({ compress_content: { mode: 'decompress', compression_format } }, items);
  expect(out.success.map(({ text }) => text)).toEqual(['ab', 'ab', 'ab']);
  expect(out.failure[0].attributes['error.message']).toContain('cannot be unpacked');
});
