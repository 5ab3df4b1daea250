import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { chain, command, exported, imported, pairs, port, session, settings, tag, workflow } from './exports.ts';

const FIELDS = { region: 'string', total: 'decimal' };
const loading = exported(workflow('wf', { s: 'Session' }, [['Start', 's']], session('s', 'm')));

test('a session finds its mapping in another file, and a bad row does not fail it', async () => {
  const mapping = chain(
    'm',
    FIELDS,
    [
      [
        'Filter',
        ['region', 'total'],
        [
          port('region', 'string'),
          port('total', 'decimal'),
          settings('TABLEATTRIBUTE', { 'Filter Condition': 'total > 0' }),
        ],
      ],
      [
        'Aggregator',
        ['region', 'total'],
        [
          port('region', 'string', { PORTTYPE: 'INPUT' }),
          port('total', 'decimal', { PORTTYPE: 'INPUT' }),
          port('area', 'string', { PORTTYPE: 'OUTPUT', EXPRESSIONTYPE: 'GROUPBY', EXPRESSION: 'UPPER(region)' }),
          port('origin', 'string', { PORTTYPE: 'OUTPUT', EXPRESSION: '$PMorders@TableName' }),
          port('amount', 'decimal', { PORTTYPE: 'OUTPUT', EXPRESSION: 'SUM(total)' }),
        ],
      ],
    ],
    { area: 'string', origin: 'string', amount: 'decimal' },
    { 'Thousand Separator': ',' },
  );
  const made = await imported(
    { 'w.xml': loading, 'm.xml': exported(mapping), 'data/orders.txt': 'eu;1234567.5\nEU;1\nus;-4\nus;999.999\n' },
    '--map-path',
    'C:\\infa=data',
  );
  expect([made.objects.m.reasons, made.objects.wf.reasons]).toEqual([[], []]);
  expect(made.read('mappings/m.yaml')).toContain('max_errors: any');
  const run = await made.millrace('run', 'wf');
  expect(run.code, run.output).toBe(0);
  expect(made.read('data/result.txt')).toBe('EU;orders;1,234,568.50\nUS;orders;1,000.00\n');
  // The same files again, so nothing is in the way.
  expect((await made.millrace(...made.call)).code).toBe(0);
});

test('an empty link fires after a failure, an unreached task never runs, and a computed command does', async () => {
  const made = await imported({
    'w.xml': exported(
      workflow(
        'wf',
        { fails: 'Command', set: 'Assignment', next: 'Command', guarded: 'Command', island: 'Command' },
        [
          ['Start', 'fails'],
          ['fails', 'set'],
          ['set', 'next'],
          ['fails', 'guarded', '$fails.Status = SUCCEEDED'],
        ],
        tag('WORKFLOWVARIABLE', { NAME: '$$line', DATATYPE: 'nstring', USERDEFINED: 'YES' }),
        tag('TASK', { NAME: 'set', TYPE: 'Assignment' }, pairs({ $$line: "'echo a' || ' > said.txt'" })),
        command('fails', 'exit 1'),
        command('next', '$$line'),
        command('guarded', 'true'),
        command('island', 'true'),
      ),
    ),
  });
  expect(made.objects.wf.notes.join()).toContain('no link leads from Start to island');
  const run = (await made.millrace('run', 'wf', '--json')).json();
  const statuses = Object.fromEntries(Object.entries(run.tasks).map(([name, { status }]) => [name, status]));
  expect([run.status, statuses]).toMatchObject([
    'SUCCEEDED',
    { fails: 'FAILED', next: 'SUCCEEDED', guarded: 'NOTSTARTED', island: 'NOTSTARTED' },
  ]);
  expect(made.read('said.txt')).toBe('a\n');
});

test('what does not carry over is named with its place, and refuses to run', async () => {
  const java = ['Java', ['region', 'total'], [port('region', 'string'), port('total', 'decimal')]];
  const { objects, millrace } = await imported({
    'w.xml': loading,
    'm.xml': exported(chain('m', FIELDS, [java], FIELDS)),
  });
  expect(objects.m).toMatchObject({
    status: 'needs_work',
    reasons: [expect.stringMatching(/^m\.xml:\d+: t1: .*Java/)],
  });
  expect(objects.wf.reasons).toEqual(['It uses mappings/m.yaml, which needs work.']);
  expect((await millrace('run', 'wf')).code).toBe(2);
});

test.each([
  ['a truncated file', loading.slice(0, 300), 'not whole XML'],
  ['a foreign file', '<html></html>', 'PowerCenter'],
  ['an entity', '<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><POWERMART>&e;</POWERMART>', 'undefined entity'],
])('%s is refused', async (_, text, message) => {
  const result = await project({ 'x.xml': text }).millrace('import', 'powercenter', 'x.xml', '--out', 'out');
  expect([result.code, result.output]).toEqual([2, expect.stringContaining(message)]);
});
