import { execFileSync } from 'node:child_process';
import avsc from 'avsc';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { runFlow, runProcessor } from './support.ts';

const texts = (items = []) => items.map(({ text }) => text);
const fragment = (content, index, count?) => ({
  content,
  attributes: { 'fragment.identifier': 'f', 'fragment.index': String(index), 'fragment.count': count },
});

describe('split_text', () => {
  test.each([
    ['line_split_count: 2', 'a\r\nb\rc\nd\ne', ['a\r\nb', 'c\nd', 'e']],
    ['line_split_count: 1, remove_trailing_newlines: false', 'a\n\nb\r\n', ['a\n', '\n', 'b\r\n']],
    ['line_split_count: 1, header_line_count: 1', 'h\na\nb\n', ['h\na', 'h\nb']],
    ['line_split_count: 1, header_line_count: 1', 'h\n', ['h']],
    ['line_split_count: 1, header_line_marker_characters: "#"', '#1\n#2\na\nb', ['#1\n#2\na', '#1\n#2\nb']],
    ['line_split_count: 0, maximum_fragment_size: 4 B', 'a\nb\nlonger\nc', ['a\nb', 'longer', 'c']],
    ['line_split_count: 1', '', []],
  ])('%s on %j', async (options, content, splits) => {
    const out = await runProcessor(`split_text: {${options}}`, [content]);
    expect(texts(out.splits)).toEqual(splits);
    expect(texts(out.original)).toEqual([content]);
  });

  test('does not count the empty splits that it drops (NIFI-4156)', async () => {
    const { splits } = await runProcessor('split_text: {line_split_count: 1}', ['1\n2\n\n\n\n']);
    expect(splits.map(({ text, attributes: a }) => [text, a['fragment.index'], a['fragment.count']])).toEqual([
      ['1', '1', '2'],
      ['2', '2', '2'],
    ]);
  });

  test('fails an item with fewer lines than its header', async () => {
    const out = await runProcessor('split_text: {line_split_count: 1, header_line_count: 3}', ['a\nb']);
    expect(Object.keys(out)).toEqual(['failure']);
    expect(out.failure[0].attributes).toMatchObject({ 'error.processor': 'it', 'error.message': /2 of the 3/ });
  });
});

describe('merge_content', () => {
  test('fills bins by count, with delimiters, and keeps what the items agree on', async () => {
    const items = [...'abcde'].map((content) => ({ content, attributes: { same: 'x', own: content } }));
    const out = await runProcessor(
      'merge_content: {maximum_number_of_entries: 3, delimiter_strategy: Text, header: "[", demarcator: ",", footer: "]"}',
      items,
    );
    expect(texts(out.merged)).toEqual(['[a,b,c]', '[d,e]']);
    expect(out.merged[0].attributes).toMatchObject({ same: 'x', 'merge.count': '3' });
    expect(out.merged[0].attributes.own).toBeUndefined();
    expect(out.original[0].attributes['merge.uuid']).toBe(out.merged[0].attributes.uuid);
  });

  test('bins by a correlation attribute, and by size', async () => {
    const items = ['a1', 'b1', 'a2', 'a3'].map((content) => ({ content, attributes: { key: content[0] } }));
    const out = await runProcessor('merge_content: {correlation_attribute_name: key, maximum_group_size: 5 B}', items);
    expect(texts(out.merged).sort()).toEqual(['a1a2', 'a3', 'b1']);
  });

  test('a bin below its minimum stays queued for the next run', async () => {
    const merge = 'merge_content: {minimum_number_of_entries: 3}';
    const first = await runProcessor(merge, ['a', 'b']);
    expect([first.merged, first.document.queued]).toEqual([undefined, 2]);
    const second = await runProcessor(merge, ['c'], { folder: first.folder });
    expect([texts(second.merged), second.document.queued]).toEqual([['abc'], 0]);
  });

  test('a bin with an age limit leaves at the end of a run', async () => {
    const out = await runProcessor('merge_content: {minimum_number_of_entries: 3, max_bin_age: 1h}', ['a', 'b']);
    expect(texts(out.merged)).toEqual(['ab']);
  });

  test.each([
    [[undefined, '3', undefined], ['ABC'], []],
    [[undefined, undefined, '3'], ['ABC'], []],
    [['2', '3', undefined], [], ['A', 'B', 'C']],
  ])('defragments with the counts %j (NIFI-11369)', async (counts, merged, failed) => {
    const items = [...'ABC'].map((content, at) => fragment(content, at + 1, counts[at]));
    const out = await runProcessor('merge_content: {merge_strategy: Defragment}', items);
    expect([texts(out.merged), texts(out.failure)]).toEqual([merged, failed]);
  });

  test('defragments in numeric order', async () => {
    const items = [fragment('c', 10, '3'), fragment('a', 2, '3'), fragment('b', 9, '3')];
    expect(texts((await runProcessor('merge_content: {merge_strategy: defragment}', items)).merged)).toEqual(['abc']);
  });

  test.each([
    ['TAR', 'tarfile', 'a = tarfile.open("packed"); print({m.name: a.extractfile(m).read().decode() for m in a})'],
    ['ZIP', 'zipfile', 'a = zipfile.ZipFile("packed"); print({n: a.read(n).decode() for n in a.namelist()})'],
  ])('packs a %s that another program reads, with no name twice', async (format, module, program) => {
    const long = `${'n'.repeat(120)}.txt`;
    const items = ['a.txt', 'a.txt', long].map((filename, at) => ({ content: `text ${at}`, attributes: { filename } }));
    const { merged, folder } = await runProcessor(`merge_content: {merge_format: ${format}}`, items);
    folder.write('packed', merged[0].bytes);
    const read = execFileSync('python3', ['-c', `import ${module}; ${program}`], {
      cwd: folder.root,
      encoding: 'utf8',
    });
    expect(JSON.parse(read.replaceAll("'", '"'))).toEqual({ 'a.txt': 'text 0', 'a-2.txt': 'text 1', [long]: 'text 2' });
  });

  test('joins Avro files', async () => {
    const file = async (value) => Buffer.concat(await new avsc.streams.BlockEncoder('string').end(value).toArray());
    const { merged } = await runProcessor('merge_content: {merge_format: Avro}', [await file('a'), await file('b')]);
    expect(await new avsc.streams.BlockDecoder().end(merged[0].bytes).toArray()).toEqual(['a', 'b']);
  });
});

describe('a split and its defragment', () => {
  const roundTrip = async (content, lines) => {
    const { ended } = await runFlow(
      `
      flow: round_trip
      processors:
        split:
          split_text: {line_split_count: ${lines}, remove_trailing_newlines: false}
          routes: {splits: merge, original: end}
        merge: {merge_content: {merge_strategy: Defragment}, routes: {merged: end, original: end}}`,
      { feed: { split: [{ content, attributes: { filename: 'whole.txt' } }] } },
    );
    expect(ended['merge.merged'].map(({ attributes }) => attributes.filename)).toEqual(['whole.txt']);
    expect(ended['merge.merged'][0].bytes.equals(content)).toBe(true);
  };

  test('give back any bytes', async () => {
    const bytes = fc.array(fc.constantFrom(10, 13, 0, 65, 255), { minLength: 1, maxLength: 40 });
    const property = fc.asyncProperty(bytes, fc.integer({ min: 1, max: 3 }), (b, lines) =>
      roundTrip(Buffer.from(b), lines),
    );
    await fc.assert(property, { seed: 5, numRuns: 25 });
  });

  test.each([1, 12_000])('give back a file that is past every limit of memory, at %i lines a split', async (lines) => {
    await roundTrip(
      Buffer.from(Array.from({ length: 30_000 }, (_, at) => `${at} ${'é'.repeat(at % 70)}\r\n`).join('')),
      lines,
    );
  });
});
