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

test('passwords become secrets, and what is typed on Windows keeps its letters', async () => {
  const lines = [
    'sqlplus -S scott/hunter2@db @a.sql',
    'pmcmd startworkflow -u me -p hunter2 wf',
    'sqlcmd -U me -P "hunter 2" -p',
    'curl -u me:hunter2 https://you:hunter2@example.invalid',
    'mkdir -p kept && tool --password=hunter2 DB_PWD=$$DB_PWD',
  ];
  const xml = exported(
    workflow(
      'wf',
      { c: 'Command' },
      [['Start', 'c']],
      settings('ATTRIBUTE', { 'Allow concurrent run with same run instance name': 'YES' }),
      tag('WORKFLOWVARIABLE', {
        NAME: '$$DB_PWD',
        DATATYPE: 'nstring',
        DEFAULTVALUE: 'hunter2',
        DESCRIPTION: '\x80 é',
      }),
      tag('TASK', { NAME: 'c', TYPE: 'Command' }, pairs({ ...lines })),
    ),
  ).replace('UTF-8', 'Windows-1252');
  const texts = [];
  for (const bytes of [Buffer.from(xml, 'latin1'), Buffer.from(`\uFEFF${xml.replace('\x80', '€')}`, 'utf16le')]) {
    const { read, objects } = await imported({ 'w.xml': bytes });
    expect(objects.wf.reasons).toEqual([]);
    texts.push(read('workflows/wf.yaml') + read('IMPORT.md'));
  }
  expect(texts[0]).toBe(texts[1]);
  expect(texts[0]).not.toContain('hunter');
  for (const part of ['€ é', 'overlap: allow', 'scott/{secret:SCOTT_PASSWORD}@db', '-p kept', 'DB_PWD=$$DB_PWD'])
    expect(texts[0]).toContain(part);
});

test('a raised event ends a wait, and a variable may be assigned twice', async () => {
  const event = { 'User Defined Event': 'YES', 'Event Name': 'ready', 'Enable Past Events': 'YES' };
  const { millrace } = await imported({
    'w.xml': exported(
      workflow(
        'wf',
        { raise: 'Event Raise', wait: 'Event Wait', set: 'Assignment' },
        [
          ['Start', 'wait'],
          ['Start', 'raise'],
          ['wait', 'set'],
        ],
        tag('WORKFLOWVARIABLE', { NAME: '$$n', DATATYPE: 'integer' }),
        tag('TASK', { NAME: 'raise', TYPE: 'Event Raise' }, settings('ATTRIBUTE', { 'User Defined Event': 'ready' })),
        tag('TASK', { NAME: 'wait', TYPE: 'Event Wait' }, settings('ATTRIBUTE', event)),
        tag('TASK', { NAME: 'set', TYPE: 'Assignment' }, pairs({ $$n: '2' }), pairs({ $$n: '$$n * 3' })),
      ),
    ),
  });
  expect((await millrace('run', 'wf', '--json')).json()).toMatchObject({ status: 'SUCCEEDED', variables: { n: 6 } });
});

test.each([
  ['a truncated file', loading.slice(0, 300), 'not whole XML'],
  ['a foreign file', '<html></html>', 'PowerCenter'],
  ['an entity', '<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><POWERMART>&e;</POWERMART>', 'undefined entity'],
])('%s is refused', async (_, text, message) => {
  const result = await project({ 'x.xml': text }).millrace('import', 'powercenter', 'x.xml', '--out', 'out');
  expect([result.code, result.output]).toEqual([2, expect.stringContaining(message)]);
});
