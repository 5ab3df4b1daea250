import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { readProject } from '../../src/definition/project.ts';
import { importProject } from '../../src/import/import.ts';
import { components } from '../../src/runtime/components.ts';
import { problemsOf } from '../../src/runtime/serving/definitions.ts';
import { validateFile } from '../../src/runtime/validate.ts';
import { Workspace } from '../../src/runtime/workspace.ts';
import { chain, command, exported, port, session, settings, tag, workflow } from '../import/exports.ts';
import { project, repository } from '../support/project.ts';
import { mutants, patience, swollen, withstands } from './support.ts';

const textsIn = (folder, pattern) =>
  readdirSync(join(repository, folder), { recursive: true })
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => readFileSync(join(repository, folder, name), 'utf8'));

const SHOWN = [
  ...textsIn('examples', /\.yaml$/),
  ...textsIn('docs', /\.md$/).flatMap((page) => Array.from(page.matchAll(/```yaml\n(.*?)```/gs), ([, block]) => block)),
];
const FLAT_FILES = `mapping: m
steps:
  a: {source: {file: a.dat, fixed_width: {line_end: none}, columns: {k: string(8), n: {picture: S9(7)V99, usage: packed}, b: {offset: 0, width: 3}}}}
  b: {source: {file: b.txt, delimited: {delimiter: "|", skip_rows: 1}, columns: &c {k: integer, day: {format: YYYYMMDD}}}}
  out: {from: a, target: {file: o.txt, delimited: {}, columns: {<<: *c}}}
`;

function validator() {
  const workspace = new Workspace({ project: project().root });
  return async (text) => {
    const said = await problemsOf('it.yaml', (problems) => {
      const read = (path) => (path === 'it.yaml' ? { path, text } : undefined);
      const found = readProject({ isWhole: true, list: () => ['it.yaml'], read }, undefined, components, problems);
      const file = found.catalog.file('it.yaml');
      return file && validateFile(file, found, workspace, undefined, problems);
    });
    return { said: JSON.stringify(said) };
  };
}

describe.each([
  ['workflow', 600],
  ['mapping', 100],
  ['flow', 300],
])("the manual's %ss", (kind, count) => {
  const samples = [...SHOWN, FLAT_FILES].filter((text) => text.startsWith(`${kind}:`));
  test('damaged', patience, () => withstands(validator(), samples, mutants(samples, count)));
  test('swollen', patience, () => withstands(validator(), samples, swollen(samples, 3)));
});

const processor = (name, type, properties, rest) => ({
  identifier: name,
  name,
  type: `a.${type}`,
  properties,
  ...rest,
});
const EXPORTS = {
  powercenter: [
    exported(
      chain(
        'm',
        { id: 'integer', total: 'decimal' },
        [
          [
            'Expression',
            ['id', 'total'],
            [port('id', 'integer'), port('total', 'decimal', { EXPRESSION: 'total * 2' })],
          ],
          [
            'Filter',
            ['id', 'total'],
            [
              port('id', 'integer'),
              port('total', 'decimal'),
              settings('TABLEATTRIBUTE', { 'Filter Condition': 'id > $$n' }),
            ],
          ],
        ],
        { id: 'integer', total: 'decimal' },
      ),
    ),
    exported(
      chain('m', { id: 'integer' }, [], { id: 'integer' }),
      workflow(
        'wf',
        { s: 'Session', c: 'Command' },
        [
          ['Start', 's'],
          ['s', 'c', '$s.Status = SUCCEEDED'],
        ],
        session('s', 'm'),
        command('c', 'echo $$v'),
        tag('WORKFLOWVARIABLE', { NAME: '$$v', DATATYPE: 'integer', DEFAULTVALUE: 1, USERDEFINED: 'YES' }),
        tag(
          'SCHEDULER',
          { NAME: 'S' },
          tag(
            'SCHEDULEINFO',
            { SCHEDULETYPE: 'RECURRING' },
            tag('STARTOPTIONS', { STARTDATE: '1/31/2024', STARTTIME: '02:00' }),
            tag('SCHEDULEOPTIONS', { SCHEDULETYPE: 'RECURRING' }, tag('RECURRING', { DAYS: 1, HOURS: 0, MINUTES: 0 })),
          ),
        ),
      ),
    ),
  ],
  nifi: [
    JSON.stringify({
      parameterContexts: {
        c: { name: 'c', parameters: [{ name: 'p', value: 'in', sensitive: false }], inheritedParameterContexts: [] },
      },
      flowContents: {
        name: 'demo',
        parameterContextName: 'c',
        controllerServices: [processor('r', 'CSVReader', { 'Value Separator': ';' })],
        processors: [
          processor(
            'Get',
            'GetFile',
            { 'Input Directory': '#{p}' },
            { schedulingStrategy: 'CRON_DRIVEN', schedulingPeriod: '0 0 2 * * ?' },
          ),
          processor(
            'Tag',
            'UpdateAttribute',
            { a: '${b:toUpper()}' },
            { autoTerminatedRelationships: ['success'], retryCount: 3 },
          ),
        ],
        processGroups: [
          {
            identifier: 'g',
            name: 'g',
            variables: { b: 'x' },
            inputPorts: [{ identifier: 'i', name: 'i' }],
            funnels: [{ identifier: 'f' }],
          },
        ],
        connections: [
          {
            source: { id: 'Get' },
            destination: { id: 'Tag' },
            selectedRelationships: ['success'],
            backPressureObjectThreshold: 5,
            flowFileExpiration: '1 min',
            prioritizers: ['a.OldestFlowFileFirstPrioritizer'],
          },
        ],
      },
    }),
    `<template><name>Old</name><snippet><processors><id>a</id><name>A</name><type>a.GetFile</type><config><properties>
     <entry><key>Input Directory</key><value>in</value></entry></properties><schedulingPeriod>5 sec</schedulingPeriod></config>
     <relationships><name>success</name><autoTerminate>true</autoTerminate></relationships></processors></snippet></template>`,
  ],
  cdata: [
    JSON.stringify({
      value: [
        {
          ...{
            JobName: 'Daily',
            JobId: 'a',
            Source: 'shop',
            Destination: 'house',
            Scheduled: 'true',
            ScheduledCron: '0 2 * * ?',
          },
          ...{ TableNamePrefix: 'raw_', 'Query#1': 'REPLICATE [t] SELECT a FROM [u]' },
          PreJob: `<api:set attr="out.env:tag" value="a [null | now('yyyy')]" /><api:push item="out" />`,
        },
      ],
    }),
    "REPLICATE [t] WITH DropTable = true SELECT a FROM [u] WHERE b > '{env:tag}';\nREPLICATE v",
  ],
};

describe.each(Object.entries(EXPORTS))('an export of %s', (product, samples) => {
  function importer() {
    const folder = project();
    return async (text) => {
      writeFileSync(folder.path('export'), text);
      const report = await importProject({
        product,
        files: [folder.path('export')],
        out: folder.path('out'),
        movedPaths: [],
        force: true,
      });
      return { said: JSON.stringify(report) };
    };
  }
  test('damaged', patience, () => withstands(importer(), samples, mutants(samples, 150)));
  test('swollen', patience, () => withstands(importer(), samples, swollen(samples, 3)));
});
