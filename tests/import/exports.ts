// Writes PowerCenter's XML.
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
