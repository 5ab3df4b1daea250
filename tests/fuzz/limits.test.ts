// Input far past each limit is refused by a process that has little memory and little time.
import { truncateSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { serve } from '../support/server.ts';

/** Processor time, unlike the clock's, does not depend on what else the machine is doing. */
const CAPPED = {
  through: ['sh', '-c', 'ulimit -t 15; exec "$@"', 'sh'],
  env: { NODE_OPTIONS: '--max-old-space-size=200' },
};

const nested = (open, inner, close, depth = 100_000) => open.repeat(depth) + inner + close.repeat(depth);
const levels = (count, level) => Array.from({ length: count }, (_, at) => level(at + 1, at)).join('\n');
/** A gigabyte, in members of a megabyte each. */
const bomb = (head, filler) =>
  Buffer.concat([gzipSync(head), ...Array(1024).fill(gzipSync(Buffer.alloc(1 << 20, filler)))]);
const task = (body) => ({ 'w.yaml': `workflow: w\ntasks:\n  t: ${JSON.stringify(body)}` });
const attribute = (text) => ({
  'w.yaml': `flow: f\nprocessors:\n  p: ${JSON.stringify({ generate_flow_file: { custom_text: text }, routes: { success: 'end' } })}`,
});
const ENTITIES = `<!DOCTYPE POWERMART [<!ENTITY e0 "x">${levels(30, (n, below) => `<!ENTITY e${n} "${`&e${below};`.repeat(9)}">`)}]>`;

const VALIDATE = ['validate', 'w.yaml'];
const RUN = ['run', 'w.yaml'];
const importing = (product) => ['import', product, 'export', '--out', 'out'];
const copying = (name) => ['copy', name, 'out.csv'];

// biome-ignore format: a table
const CASES = [
  ['YAML aliases', () => ({ 'w.yaml': `workflow: w\na0: &a0 [x]\n${levels(40, (n, below) => `a${n}: &a${n} [${Array(9).fill(`*a${below}`)}]`)}` }), VALIDATE, /aliases/],
  ['YAML merges', () => ({ 'w.yaml': `workflow: w\na0: &a0 {x: 1}\n${levels(40, (n, below) => `a${n}: &a${n} {<<: [*a${below}, *a${below}], k${n}: *a${below}}`)}` }), VALIDATE, /aliases/],
  ['YAML nesting', () => ({ 'w.yaml': `workflow: w\ntasks: ${nested('[', '', ']')}` }), VALIDATE, /100/],
  ['the size of a definition', () => ({ 'w.yaml': 2 ** 30 }), VALIDATE, /32 MB/],
  ['worklets that multiply', () => ({ 'millrace.yaml': '{}', ...task({ worklet: 'w20' }), 'worklets/w0.yaml': 'worklet: w0\ntasks: {a: {timer: 1s}}', ...Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`worklets/w${n + 1}.yaml`, `worklet: w${n + 1}\ntasks:\n${levels(5, (k) => `  t${k}: {worklet: w${n}}`)}`])) }), VALIDATE, /200000 tasks/],
  ['an expression\'s nesting', () => task({ decision: nested('(', '1', ')') }), VALIDATE, /200/],
  ['an expression\'s result', () => task({ decision: `LENGTH(${nested("REPLACESTR(0, ", "'aaaaaaaaaa'", ", 'a', 'aaaaaaaaaa')", 12)}) > 0` }), RUN, /10,000,000/],
  ['a NiFi expression\'s nesting', () => attribute(nested('${literal(', '1', ')}', 50_000)), VALIDATE, /nested too deeply/],
  ['the nesting of a SELECT', () => ({ 't.csv': 'a\n1\n', ...task({ replicate: { from: 'file:t.csv', to: 'sqlite:t.db', query: `REPLICATE t SELECT ${nested('ABS(', 'a', ')', 2000)} AS b FROM t` } }) }), RUN, /deep|depth|nest/i],
  ['XML entities', () => ({ export: `${ENTITIES}<POWERMART A="&e30;"/>` }), importing('powercenter'), /entit/],
  ['XML nesting', () => ({ export: `<POWERMART>${nested('<a>', '', '</a>')}</POWERMART>` }), importing('powercenter'), /200/],
  ['the nesting of a flow\'s groups', () => ({ export: `{"flowContents":${nested('{"name":"g","processGroups":[', '', ']}', 20_000)}}` }), importing('nifi'), /deep|nest/],
  ['the nesting of a job', () => ({ export: nested('[', '', ']') }), importing('cdata'), /deep|nest/],
  ['a packed export', () => ({ export: bomb('{"flowContents":', ' ') }), importing('nifi'), /500 MB/],
  ['a packed table', () => ({ 't.csv.gz': bomb('a\n', '1\n') }), copying('t.csv.gz'), /500 times/],
  ['the length of a row', () => ({ 't.csv': 2 ** 30 }), copying('t.csv'), /64 MB/],
  ['the number of columns', () => ({ 't.csv': `${levels(200_000, (n) => `c${n}`).replaceAll('\n', ',')}\n1\n` }), copying('t.csv'), /16384/],
  ['JSON nesting', () => ({ 't.json': `[{"a":${nested('[', '', ']')}}]` }), copying('t.json'), /500/],
];

test.each(CASES)('%s', async (_, files, args, refusal) => {
  const folder = project();
  for (const [name, content] of Object.entries(files())) {
    // A number stands for a file of that many zero bytes, which takes no room.
    folder.write(name, typeof content === 'number' ? 'a\n'.repeat(10) : content);
    if (typeof content === 'number') truncateSync(folder.path(name), content);
  }
  const { code, output } = await folder.start(args, CAPPED).ended;
  expect([1, 2], output.slice(0, 500)).toContain(code);
  expect(output.slice(0, 5000)).toMatch(refusal);
  expect(output.length).toBeLessThan(5000);
});

test('a request that is too large or too deep is refused, and the server goes on', async () => {
  const files = { 'workflows/w.yaml': 'workflow: w\nvariables: {v: {type: string}}\ntasks: {t: {timer: 1ms}}' };
  const server = await serve(files, { env: CAPPED.env });
  const start = (body, headers) => server.call('POST', 'workflows/w/runs', body, headers);
  expect((await start('{}', { 'content-length': String(2 ** 30) })).status).toBe(413);
  expect((await start(`{"params":{"v":${nested('[', '', ']', 1_000_000)}}}`)).status).toBe(400);
  expect((await server.ended((await start('{}')).json.id)).status).toBe('SUCCEEDED');
});

test('a log is cut off at its limit, and its task goes on, in flat memory however slow its reader', async () => {
  const folder = project(task({ command: `yes ${'x'.repeat(2000)} | head -c 400000000` }));
  const quiet = ['sh', '-c', 'ulimit -t 40; "$@" 2>&1 | (sleep 4; tail -n 4)', 'sh'];
  const { stdout } = await folder.start(RUN, { ...CAPPED, through: quiet }).ended;
  expect(stdout).toMatch(/The log has reached 256 MB.*w SUCCEEDED/s);
});
