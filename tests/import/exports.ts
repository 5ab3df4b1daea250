// Writes PowerCenter's XML, and imports it.
import { expect } from 'vitest';
import { project } from '../support/project.ts';

const escaped = (text) => String(text).replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export function tag(name, attributes, ...children) {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key} ="${escaped(value)}"`);
  return `<${name}${written.join('')}>\n${children.flat(3).join('')}</${name}>\n`;
}

export const settings = (name, values) => Object.entries(values).map(([NAME, VALUE]) => tag(name, { NAME, VALUE }));

export const exported = (...objects) =>
  `<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE POWERMART SYSTEM "powrmart.dtd">\n${tag('POWERMART', {}, tag('REPOSITORY', { NAME: 'R' }, tag('FOLDER', { NAME: 'Sales' }, objects)))}`;

const typed = (NAME, type) => ({ NAME, DATATYPE: type, PRECISION: 12, SCALE: type === 'string' ? 0 : 2 });

function flatFile(kind, NAME, fields, table = {}) {
  return tag(
    kind,
    { NAME, DATABASETYPE: 'Flat File' },
    tag('FLATFILE', { DELIMITED: 'YES', DELIMITERS: ';', QUOTE_CHARACTER: 'NONE', SKIPROWS: 0, CODEPAGE: 'UTF-8' }),
    Object.entries(fields).map(([name, type]) =>
      tag(`${kind}FIELD`, typed(name, type === 'decimal' ? 'number' : type)),
    ),
    settings('TABLEATTRIBUTE', table),
  );
}

export const port = (name, type, more = {}) =>
  tag('TRANSFORMFIELD', { ...typed(name, type), PORTTYPE: 'INPUT/OUTPUT', ...more });

/** A file, a chain of transformations, and a file. Each step is [type, the ports that it takes, its elements]. */
export function chain(name, fields, steps, written, table) {
  const ports = Object.entries(fields).map(([field, type]) => port(field, type));
  const all = [['Source Qualifier', Object.keys(fields), ports], ...steps];
  const link = (FROMINSTANCE, TOINSTANCE, names) =>
    names.map((field) => tag('CONNECTOR', { FROMINSTANCE, TOINSTANCE, FROMFIELD: field, TOFIELD: field }));
  const instance = (NAME, TYPE, TRANSFORMATION_TYPE, ...children) =>
    tag('INSTANCE', { NAME, TRANSFORMATION_NAME: NAME, TYPE, TRANSFORMATION_TYPE }, children);
  return [
    flatFile('SOURCE', 'orders', fields),
    flatFile('TARGET', 'result', written, table),
    tag(
      'MAPPING',
      { NAME: name },
      instance('orders', 'SOURCE', 'Source Definition'),
      instance('result', 'TARGET', 'Target Definition'),
      all.map(([TYPE, taken, elements], at) => [
        tag('TRANSFORMATION', { NAME: `t${at}`, TYPE }, elements),
        instance(
          `t${at}`,
          'TRANSFORMATION',
          TYPE,
          at === 0 ? tag('ASSOCIATED_SOURCE_INSTANCE', { NAME: 'orders' }) : [],
        ),
        link(at === 0 ? 'orders' : `t${at - 1}`, `t${at}`, taken),
      ]),
      link(`t${steps.length}`, 'result', Object.keys(written)),
    ),
  ];
}

export const session = (NAME, MAPPINGNAME) =>
  tag(
    'SESSION',
    { NAME, MAPPINGNAME },
    tag('SESSIONEXTENSION', { SINSTANCENAME: 't0', TYPE: 'READER', SUBTYPE: 'File Reader' }),
    tag(
      'SESSIONEXTENSION',
      { SINSTANCENAME: 'orders', TYPE: 'READER', SUBTYPE: 'File Reader', DSQINSTNAME: 't0' },
      settings('ATTRIBUTE', { 'Source file directory': 'C:\\infa\\', 'Source filename': 'orders.txt' }),
    ),
    tag(
      'SESSIONEXTENSION',
      { SINSTANCENAME: 'result', TYPE: 'WRITER', SUBTYPE: 'File Writer' },
      settings('ATTRIBUTE', { 'Output file directory': 'C:\\infa', 'Output filename': 'result.txt' }),
    ),
  );

export const pairs = (values) =>
  Object.entries(values).map(([NAME, VALUE], at) => tag('VALUEPAIR', { NAME, VALUE, EXECORDER: at }));

export const command = (NAME, text) =>
  tag(
    'TASK',
    { NAME, TYPE: 'Command' },
    settings('ATTRIBUTE', { 'Fail task if any command fails': 'YES' }),
    pairs({ one: text }),
  );

/** `tasks` maps each name to its type, and a link is [from, to, condition]. */
export const workflow = (NAME, tasks, links, ...elements) =>
  tag(
    'WORKFLOW',
    { NAME },
    elements,
    Object.entries({ Start: 'Start', ...tasks }).map(([name, TASKTYPE]) =>
      tag('TASKINSTANCE', { NAME: name, TASKNAME: name, TASKTYPE, REUSABLE: 'NO' }),
    ),
    links.map(([FROMTASK, TOTASK, CONDITION = '']) => tag('WORKFLOWLINK', { FROMTASK, TOTASK, CONDITION })),
  );

export async function imported(files, ...options) {
  const made = project(files);
  const exports = Object.keys(files).filter((name) => name.endsWith('.xml'));
  const call = ['import', 'powercenter', ...exports, '--out', '.', '--json', ...options];
  const result = await made.millrace(...call);
  expect(result.code, result.output).toBe(0);
  return { ...made, call, objects: Object.fromEntries(result.json().objects.map((each) => [each.name, each])) };
}

/** Ports or fields from `name type [role] [= expression]`, separated by semicolons. */
function fieldsOf(kind, written, more = () => ({})) {
  return written.split(/;\s*/).map((each) => {
    const [head, EXPRESSION = ''] = each.split(/ = (.*)/s);
    const [name, type, PORTTYPE = EXPRESSION ? 'OUTPUT' : 'INPUT/OUTPUT'] = head.split(' ');
    return tag(kind, { ...typed(name, type), PORTTYPE, EXPRESSION, ...more(name) });
  });
}

export const definition = (kind, NAME, DATABASETYPE, fields, ...children) =>
  tag(
    kind,
    { NAME, DATABASETYPE, DBDNAME: 'db' },
    DATABASETYPE === 'Flat File' ? tag('FLATFILE', { DELIMITED: 'YES', DELIMITERS: ',', QUOTE_CHARACTER: 'NONE' }) : [],
    fields ? fieldsOf(`${kind}FIELD`, fields) : [],
    children,
  );

export const instance = (TYPE, NAME, TRANSFORMATION_NAME = NAME) =>
  tag('INSTANCE', { NAME, TYPE, TRANSFORMATION_NAME });

/** A transformation with its instance. `more` gives a port's other attributes. */
export const part = (NAME, TYPE, ports, table = {}, more = undefined) => [
  tag('TRANSFORMATION', { NAME, TYPE }, fieldsOf('TRANSFORMFIELD', ports, more), settings('TABLEATTRIBUTE', table)),
  instance('TRANSFORMATION', NAME),
];

/** Each line reads `from > to: port other>renamed`. */
export const links = (...lines) =>
  lines.flatMap((line) => {
    const [FROMINSTANCE, TOINSTANCE, ports] = line.split(/ > |: /);
    return ports.split(' ').map((port) => {
      const [FROMFIELD, TOFIELD = FROMFIELD] = port.split('>');
      return tag('CONNECTOR', { FROMINSTANCE, TOINSTANCE, FROMFIELD, TOFIELD });
    });
  });

/** A source's instance and its qualifier, which is called sq_ and its name. */
export const reading = (name, ports, table = {}) => [
  instance('SOURCE', name),
  part(`sq_${name}`, 'Source Qualifier', ports, table),
  links(
    `${name} > sq_${name}: ${ports
      .split('; ')
      .map((each) => each.split(' ')[0])
      .join(' ')}`,
  ),
];

export const mapplet = (NAME, face, ...parts) =>
  tag(
    'MAPPLET',
    { NAME },
    part(NAME, 'Mapplet', face, {}, (name) => ({
      REF_FIELD: name,
      MAPPLETGROUP: new RegExp(`\\b${name} \\w+ INPUT`).test(face) ? 'in' : 'out',
    })),
    parts,
  );

/** The workflow wf, whose one session runs the mapping m. */
export const running = (...elements) =>
  workflow('wf', { s: 'Session' }, [['Start', 's']], tag('SESSION', { NAME: 's', MAPPINGNAME: 'm' }, elements));
