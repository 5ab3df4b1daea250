import { expect, test } from 'vitest';
import { runProcessor } from '../flow/support.ts';
import { errorOf, texts } from './record-support.ts';

test('execute_stream_command streams content through a program', async () => {
  const content = 'abc\n'.repeat(300_000);
  const out = await runProcessor({ execute_stream_command: { command_path: 'tr', command_arguments: 'a-z;A-Z' } }, [
    content,
  ]);
  expect(out['output stream'][0].text === content.toUpperCase()).toBe(true);
  expect(out.original[0].attributes).toMatchObject({ 'execution.status': '0', 'execution.command.args': 'a-z;A-Z' });
});

test('an attribute is one argument, whatever it holds', async () => {
  const name = 'a;b "c" $(touch made)';
  const options = {
    command_path: 'printf',
    command_arguments: '[%s];${name};"x;y"',
    properties: { 'command.argument.1': '${name}' },
  };
  const out = await runProcessor({ execute_stream_command: options }, [
    { content: 'x'.repeat(500_000), attributes: { name } },
  ]);
  expect(texts(out['output stream'])).toEqual([`[${name}][x;y][${name}]`]);
  expect(out.folder.has('made')).toBe(false);
});

test('a status other than 0 has its own route, or sets attributes', async () => {
  const options = {
    command_path: 'sh',
    command_arguments: ['-c', 'printf "$WORD"; echo broke >&2; exit 3'],
    properties: { WORD: 'hello' },
  };
  const out = await runProcessor({ execute_stream_command: options }, ['in']);
  expect(out['nonzero status']).toMatchObject([
    { text: 'hello', attributes: { 'execution.status': '3', 'execution.error': 'broke\n' } },
  ]);
  const kept = await runProcessor(
    { execute_stream_command: { ...options, output_destination_attribute: 'said', max_attribute_length: 4 } },
    ['in'],
  );
  expect(kept).toMatchObject({ original: [{ text: 'in', attributes: { said: 'hell', 'execution.status': '3' } }] });
});

test('a program that does not exist loses nothing', async () => {
  const out = await runProcessor({ execute_stream_command: { command_path: './no-such-program' } }, ['in']);
  const failed = out.dead ?? out['nonzero status'];
  expect(texts(failed)).toEqual(['in']);
  expect(errorOf(failed)).toContain('There is no program');
});

test('execute_process makes an item of what a program prints', async () => {
  const run = (script) =>
    runProcessor({
      execute_process: { command: 'sh', command_arguments: `-c "${script}"`, redirect_error_stream: true },
    });
  expect(texts((await run('echo a >&2')).success)).toEqual(['a\n']);
  expect(texts((await run('echo half; exit 1')).failure)).toEqual(['half\n']);
});
