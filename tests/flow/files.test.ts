import {
  appendFileSync,
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeSync,
} from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { project } from '../support/project.ts';
import { runProcessor } from './support.ts';

const names = (items = []) => items.map(({ attributes }) => attributes.filename).sort();
const named = (filename, content = 'new') => ({ content, attributes: { filename } });
const IN = 'input_directory: in, settle_time: 0s';
const TREE = { 'in/a.txt': 'a', 'in/.hidden': 'h', 'in/AAA/b.txt': 'bb', 'in/LOG/c.log': 'ccc' };
const HOUR_AGO = new Date(Date.now() - 3_600_000);

describe('get_file', () => {
  test("takes files with NiFi's attributes, and deletes them", async () => {
    const { success, folder } = await runProcessor(`get_file: {${IN}}`, [], { files: TREE });
    const byName = Object.fromEntries(
      success.map(({ attributes, text }) => [attributes.filename, { ...attributes, text }]),
    );
    expect(byName['a.txt']).toMatchObject({ path: '/', 'absolute.path': `${folder.path('in')}/`, text: 'a' });
    expect(byName['b.txt']).toMatchObject({ path: 'AAA/', 'file.permissions': expect.stringMatching(/^rw-/) });
    expect(byName['c.log']['file.lastModifiedTime']).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d{4}$/);
    expect(readdirSync(folder.path('in'), { recursive: true }).sort()).toEqual(['.hidden', 'AAA', 'LOG']);
  });

  test.each([
    ['file_filter: ".*\\\\.txt"', ['a.txt', 'b.txt']],
    ['recurse_subdirectories: false', ['a.txt']],
    ['path_filter: ".*A"', ['b.txt']],
    ['file_filter: ".*", ignore_hidden_files: false, maximum_file_size: 1 B', ['.hidden', 'a.txt']],
    ['minimum_file_size: 2 B, batch_size: 1', ['b.txt', 'c.log']],
    ['minimum_file_age: 1 hr', []],
  ])('%s', async (options, taken) => {
    expect(names((await runProcessor(`get_file: {${IN}, ${options}}`, [], { files: TREE })).success)).toEqual(taken);
  });

  test('reads through a link, deletes only the link, and is not trapped by a loop of folders', async () => {
    const folder = project({ 'real.txt': 'real', 'in/a': 'a' });
    symlinkSync('../real.txt', folder.path('in/link.txt'));
    symlinkSync('.', folder.path('in/loop'));
    const { success } = await runProcessor(`get_file: {${IN}}`, [], { folder });
    expect(success.map(({ text }) => text).sort()).toEqual(['a', 'real']);
    expect([folder.has('real.txt'), folder.has('in/link.txt')]).toEqual([true, false]);
  });

  test('leaves a file that is open for writing until it is closed', async () => {
    const folder = project({ 'in/closed': '' });
    const file = openSync(folder.path('in/open'), 'w');
    writeSync(file, 'half');
    const first = await runProcessor(`get_file: {${IN}}`, [], { folder });
    expect(names(first.success)).toEqual(['closed']);
    expect(first.log.join()).toContain('still being written');
    writeSync(file, ' and half');
    closeSync(file);
    const watch = ({ ended }) => vi.waitUntil(() => ended['it.success'], 20_000);
    expect((await runProcessor(`get_file: {${IN}}`, [], { folder, watch })).success[0].text).toBe('half and half');
  });

  test('waits for a growing file', async () => {
    const folder = project({ 'in/grows': '' });
    let left = 5;
    const timer = setInterval(
      () => (left-- > 0 ? appendFileSync(folder.path('in/grows'), 'x') : clearInterval(timer)),
      40,
    );
    const { success } = await runProcessor('get_file: {input_directory: in, settle_time: 1s}', [], { folder });
    expect(success.map(({ text }) => text)).toEqual(['xxxxx']);
  });

  test('refuses to start without its folder', async () => {
    await expect(runProcessor(`get_file: {${IN}}`)).rejects.toThrow(/"it" cannot start: There is no folder/);
  });
});

describe('list_file', () => {
  test.each([
    ['^((?!LOG).)*$', ['a.txt', 'b.txt']],
    ['AAA', ['b.txt']],
  ])('tries the path filter %s on the top folder too (NIFI-9996)', async (filter, listed) => {
    expect(
      names((await runProcessor(`list_file: {${IN}, path_filter: "${filter}"}`, [], { files: TREE })).success),
    ).toEqual(listed);
  });

  test('lists old files at once and only once (NIFI-3213), a late one with an older time, and a changed one', async () => {
    const folder = project({ 'in/a': 'a', 'in/b': 'b' });
    const list = async () => names((await runProcessor(`list_file: {${IN}}`, [], { folder })).success);
    for (const name of ['in/a', 'in/b']) utimesSync(folder.path(name), HOUR_AGO, HOUR_AGO);
    expect([await list(), await list()]).toEqual([['a', 'b'], []]);
    folder.write('in/late', 'late');
    utimesSync(folder.path('in/late'), 1000, 1000);
    folder.write('in/a', 'changed');
    expect(await list()).toEqual(['a', 'late']);
  });
});

describe('fetch_file', () => {
  const fetch = (options, files) =>
    runProcessor(`fetch_file: {file_to_fetch: "in/\${filename}", ${options}}`, [named('a.txt')], { files });

  test.each([
    ['completion_strategy: None', ['done/a.txt', 'in/a.txt'], 'old'],
    ['completion_strategy: Delete File', ['done/a.txt'], 'old'],
    ['completion_strategy: Move File', ['done/a-ID.txt', 'done/a.txt'], 'old'],
    ['completion_strategy: Move File, move_conflict_strategy: Replace File', ['done/a.txt'], 'fetched'],
    ['completion_strategy: Move File, move_conflict_strategy: Keep Existing', ['done/a.txt'], 'old'],
  ])('%s', async (options, left, done) => {
    const { success, folder } = await fetch(`${options}, move_destination_directory: done`, {
      'in/a.txt': 'fetched',
      'done/a.txt': 'old',
    });
    const found = ['done', 'in'].flatMap((each) => readdirSync(folder.path(each)).map((name) => `${each}/${name}`));
    expect(found.map((name) => name.replace(success[0].attributes.uuid, 'ID')).sort()).toEqual(left);
    expect([success[0].text, folder.read('done/a.txt')]).toEqual(['fetched', done]);
  });

  test('routes a missing file to not.found, and a name that leads out to failure', async () => {
    const out = await runProcessor('fetch_file: {file_to_fetch: "in/${filename}"}', [named('a'), named('../secret')], {
      files: { secret: 's' },
    });
    expect([names(out['not.found']), names(out.failure)]).toEqual([['a'], ['../secret']]);
  });
});

describe('put_file', () => {
  const put = (options, items) =>
    runProcessor(`put_file: {directory: out, ${options}}`, items, { files: { 'out/a.txt': 'old' } });

  test.each([
    ['fail', 'failure', 'old'],
    ['ignore', 'success', 'old'],
    ['replace', 'success', 'new'],
  ])('a conflict under %s is a %s', async (strategy, relationship, text) => {
    const out = await put(`conflict_resolution_strategy: ${strategy}`, [named('a.txt')]);
    expect([Object.keys(out), out.folder.read('out/a.txt'), readdirSync(out.folder.path('out'))]).toEqual([
      [relationship],
      text,
      ['a.txt'],
    ]);
  });

  test('the first of two items with one name wins', async () => {
    const out = await put('', [named('b', 'first'), named('b', 'second')]);
    expect([out.folder.read('out/b'), out.failure[0].text]).toEqual(['first', 'second']);
  });

  test('does not count the file that it replaces (NIFI-6361)', async () => {
    const out = await put('conflict_resolution_strategy: replace, maximum_file_count: 1', [
      named('a.txt'),
      named('b.txt'),
    ]);
    expect([names(out.success), names(out.failure), out.folder.read('out/a.txt')]).toEqual([
      ['a.txt'],
      ['b.txt'],
      'new',
    ]);
  });

  test('no name leads out of the folder, and a bad one does not fail the rest', async () => {
    const bad = ['../escaped', '/escaped', 'a/b', '..', '.', '', 'a\0b', 'x'.repeat(300)];
    const items = [
      ...bad.map((name) => named(name)),
      { attributes: { filename: 'x', sub: '../..' } },
      named('y'.repeat(255)),
    ];
    const out = await runProcessor('put_file: {directory: "out/in/${sub}"}', items);
    expect([out.failure.length, out.success.length]).toEqual([bad.length + 1, 1]);
    expect(readdirSync(out.folder.path('out'), { recursive: true })).toEqual(['in', `in/${'y'.repeat(255)}`]);
  });

  test('sets time and permissions, on new folders too', async () => {
    const options = 'directory: out, permissions: rw-r-----, last_modified_time: "2025-06-01T09:30:00+0200"';
    const { folder } = await runProcessor(`put_file: {${options}}`, [named('a')]);
    const { mode, mtime } = statSync(folder.path('out/a'));
    expect([mode & 0o777, mtime.toISOString(), statSync(folder.path('out')).mode & 0o777]).toEqual([
      0o640,
      '2025-06-01T07:30:00.000Z',
      0o750,
    ]);
  });
});

describe('tail_file', () => {
  const tailing = (options, files) => {
    const folder = project(files);
    const tail = async () =>
      ((await runProcessor(`tail_file: {${options}}`, [], { folder })).success ?? []).map(({ text }) => text);
    return { folder, tail, add: (text) => appendFileSync(folder.path('app.log'), text) };
  };

  test('gives complete lines once, finishes a rolled file, and starts a cut one again', async () => {
    const { folder, tail, add } = tailing('files_to_tail: app.log', { 'app.log': 'one\ntw' });
    expect([await tail(), await tail()]).toEqual([['one\n'], []]);
    add('o\nlast');
    renameSync(folder.path('app.log'), folder.path('app.log.1'));
    add('a new file that is longer\n');
    expect(await tail()).toEqual(['two\nlast', 'a new file that is longer\n']);
    folder.write('app.log', 'cut\n');
    expect(await tail()).toEqual(['cut\n']);
  });

  test('finds the rest of a file that was copied and then cut', async () => {
    const { folder, tail } = tailing('files_to_tail: app.log, rolling_filename_pattern: "${filename}.*.old"', {
      'app.log': 'one\n',
    });
    await tail();
    folder.write('app.1.old', 'one\ntwo\n');
    folder.write('app.log', 'three\n');
    expect(await tail()).toEqual(['two\n', 'three\n']);
  });

  test('can start at the end, and keep the lines of a message together', async () => {
    const { tail, add } = tailing(
      'files_to_tail: app.log, initial_start_position: Current Time, line_start_pattern: "\\\\d"',
      { 'app.log': '0\n' },
    );
    expect(await tail()).toEqual([]);
    add('1\n more\n2\n more\n');
    expect(await tail()).toEqual(['1\n more\n']);
  });

  test('follows several files', async () => {
    const { folder, tail } = tailing(
      'tailing_mode: Multiple files, base_directory: logs, files_to_tail: ".*\\\\.log"',
      { 'logs/a.log': 'a\n', 'logs/no': 'x\n' },
    );
    mkdirSync(folder.path('logs/deep'));
    folder.write('logs/deep/b.log', 'b\n');
    expect((await tail()).sort()).toEqual(['a\n', 'b\n']);
  });
});

test('list_file with a record writer gives one item for a listing, and none when nothing is new', async () => {
  const list = (options) =>
    runProcessor(`list_file: {${IN}, record_writer: json}`, [], {
      services: 'json: {json_record_set_writer: {}}',
      ...options,
    });
  const { success, folder } = await list({ files: TREE });
  expect(success.map(({ attributes }) => attributes['record.count'])).toEqual(['3']);
  expect(JSON.parse(success[0].text)).toContainEqual(
    expect.objectContaining({ filename: 'b.txt', path: folder.path('in/AAA'), directory: false, size: 2 }),
  );
  expect(await list({ folder })).toEqual({});
});
